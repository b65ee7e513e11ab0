"""What can come next in a console command: from the catalog, the draft and the instance."""

from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

import catalog
from catalog.files import entries
from engine.authoring.surface.graphs import find
from engine.authoring.surface.sessions import WORD_ALIASES, Session
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import ids_in

Choices = dict[str, str]  # each with a few words about it

_SOCKET_ONLY = "session "


class ConsoleCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.current_line_before_cursor
        try:
            typed, choices = self._in_block(line, document) if document.cursor_position_row else self._in_command(line)
        except Problem:
            return
        for text, about in choices.items():
            if text.lower().startswith(typed.lower()):
                yield Completion(text, -len(typed), display_meta=about)

    def _in_command(self, line: str) -> tuple[str, Choices]:
        *words, typed = (line + "|").split()
        typed, words = typed[:-1], [word.lower() for word in words]
        words[:1] = [WORD_ALIASES.get(word, word) for word in words[:1]]
        choices: Choices = {}
        for command in entries("commands"):
            for spelling in command["forms"]:
                form = spelling.partition("\n")[0].split()
                if spelling.startswith(_SOCKET_ONLY) or len(form) <= len(words) or not _fits(words, form):
                    continue
                if form[len(words)].isupper():
                    choices |= dict.fromkeys(self._arguments(form[: len(words) + 1], typed), "")
                else:
                    choices[form[len(words)]] = "" if words else command["summary"]
        return typed, choices

    def _arguments(self, form: list[str], typed: str) -> Iterable[str]:
        graphs, graph = self._session.workspace.graphs, self._session.graph
        match form:
            case ["create", *_]:
                return ()
            case ["help", _]:
                return catalog.topics()
            case ["inspect", _]:
                return self._keys(typed)
            case [*_, "SKILL"]:
                return (skill["name"] for skill in entries("skills"))
            case [*_, "RELATION"]:
                return sorted({relation.type for link in graph.connections.values() for relation in link.relations})
            case ["export", *_]:
                return ids_in(graphs.exports)
            case [*_, "from", _] | ["describe", "graph", _]:
                return sorted({*ids_in(graphs.exports), *graphs.deployed_ids()})
        return sorted(node.alias for node in graph.nodes.values())

    def _keys(self, typed: str) -> list[str]:
        root = self._session.require_instance().state.root
        parent, dot, _ = typed.rpartition(".")
        value = find(root, parent) if parent else root
        keys = [f"{parent}{dot}{key}" for key in value] if type(value) is dict else []
        return [self._session.workspace.masker.text(key) for key in keys]

    def _in_block(self, line: str, document: Document) -> tuple[str, Choices]:
        key, equals, value = line.lstrip().partition("=")
        skills = entries("skills")
        if key == "skill" and equals:
            return value, {skill["name"]: skill["summary"] for skill in skills if skill["kind"] == "skill"}
        _, calls, name = value.rpartition("f:")
        if calls:
            return name, {f"{plugin['name']}(": plugin["summary"] for plugin in entries("plugins")}
        if equals or document.lines[0].lower().split()[1:2] != ["node"]:
            return "", {}
        lines = {line.strip() for line in document.lines}
        properties = [each for skill in skills if f"skill={skill['name']}" in lines for each in skill["properties"]]
        keys = {f"{each['name']}{'[]' if each.get('list') else ''}=": each["summary"] for each in properties}
        return key, keys or {"with type ": "", "with properties": "", "skill=": "What the node does."}


def _fits(words: list[str], form: list[str]) -> bool:
    return all(expected.isupper() or expected == word for word, expected in zip(words, form, strict=False))

"""Console commands. Tools, console text and scripts all become these objects."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import field
from typing import Literal, NamedTuple

from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.records import record
from engine.base.suggest import nearest
from engine.base.text_files import invisible_fix
from engine.base.values import Value, scrub
from engine.language.node_block import NodeBlock
from engine.language.node_rules import check_alias, check_name


@record
class CreateNode:
    name: str
    types: tuple[str, ...]
    properties: dict[str, Value]


@record
class UpdateNode:
    name: str
    types: tuple[str, ...]
    properties: dict[str, Value]


@record
class PatchNode:
    """Only tools make this one. None keeps what is there; the keys of `set` and `unset` are dot-bracket paths."""

    name: str
    types: tuple[str, ...] | None = None
    properties: dict[str, Value] | None = None
    set: dict[str, Value] = field(default_factory=dict)
    unset: tuple[str, ...] = ()
    rename: str | None = None


@record
class DeleteNode:
    name: str


@record
class Connect:
    source: str
    target: str
    relation: str


@record
class Disconnect:
    source: str
    target: str
    relation: str | None = None  # only tools give one


@record
class EditNode:
    name: str


@record
class DeleteCache:
    pass


@record
class Instantiate:
    seeds: tuple[str, ...] = ()  # trimmed, and not yet checked: a bad seed must still drop the old instance


@record
class UploadMock:
    pass


@record
class Run:
    pass


@record
class Execute:
    name: str


@record
class Inspect:
    key: str


@record
class Seen:
    pass


@record
class DescribeNode:
    name: str


@record
class DescribeConnection:
    source: str
    target: str


@record
class DescribeGraph:
    graph_id: str | None = None


@record
class ListThings:
    kind: Literal["nodes", "connections", "graphs", "flows"]


@record
class Export:
    graph_id: str


@record
class ImportGraph:
    graph_id: str


@record
class ImportNode:
    name: str
    graph_id: str


@record
class Help:
    topic: str = ""


@record
class SessionCommand:
    action: Literal["show", "subscribe", "unsubscribe", "reset"]
    session: str | None = None


EditCommand = CreateNode | UpdateNode | PatchNode | DeleteNode | Connect | Disconnect
InstanceCommand = Instantiate | UploadMock | DeleteCache | Run | Execute | Inspect | Seen
ViewCommand = EditNode | DescribeNode | DescribeConnection | DescribeGraph | ListThings | Help
Command = EditCommand | InstanceCommand | ViewCommand | Export | ImportGraph | ImportNode | SessionCommand


class NodeHead(NamedTuple):
    """The first line of a command that takes a node block."""

    make: type[CreateNode] | type[UpdateNode]
    name: str
    type_name: str | None

    def command(self, block: NodeBlock) -> CreateNode | UpdateNode:
        if self.make is UpdateNode and block.is_empty:
            raise Problem(
                "bad-command",
                "'update node' replaces the whole node, and no lines follow it",
                f"Put 'with type TYPE' and the properties on the next lines. 'edit node {self.name}' prints them.",
                node=self.name,
            )
        return self.make(self.name, *block.finish())


def _create(name: str, type_name: str | None = None) -> NodeHead:
    return NodeHead(CreateNode, check_alias(name), type_name and check_name(type_name, "type"))


def _update(name: str, type_name: str | None = None) -> NodeHead:
    return NodeHead(UpdateNode, name, type_name and check_name(type_name, "type"))


# Lower-case words are keywords and capitals are arguments. Messages quote these forms.
_FORMS: dict[str, Callable[..., Command | NodeHead]] = {
    "create node NAME": _create,
    "create node NAME with type TYPE": _create,
    "create node NAME with properties": _create,
    "create node NAME with type TYPE with properties": _create,
    "update node NAME": _update,
    "update node NAME with type TYPE": _update,
    "update node NAME with properties": _update,
    "update node NAME with type TYPE with properties": _update,
    "edit node NAME": EditNode,
    "connect SOURCE to TARGET with RELATION": Connect,
    "delete node NAME": DeleteNode,
    "delete connection A and B": Disconnect,
    "delete cache": DeleteCache,
    "instantiate graph": Instantiate,
    "upload mock data": UploadMock,
    "run": Run,
    "execute NAME": Execute,
    "execute node NAME": Execute,
    "inspect KEY": Inspect,
    "seen": Seen,
    "describe node NAME": DescribeNode,
    "describe connection A and B": DescribeConnection,
    "describe graph": DescribeGraph,
    "describe graph GRAPH": DescribeGraph,
    "describe skill SKILL": lambda skill: Help(skill.lower().replace(".", "-")),
    "list nodes": lambda: ListThings("nodes"),
    "list connections": lambda: ListThings("connections"),
    "list graphs": lambda: ListThings("graphs"),
    "list flows": lambda: ListThings("flows"),
    "export graph as GRAPH": Export,
    "import graph from GRAPH": ImportGraph,
    "import node NAME from GRAPH": ImportNode,
    "help": Help,
    "session": lambda: SessionCommand("show"),
    "session subscribe SESSION": lambda session: SessionCommand("subscribe", session),
    "session unsubscribe": lambda: SessionCommand("unsubscribe"),
    "session reset": lambda: SessionCommand("reset"),
}
WORD_ALIASES = {"start": "instantiate", "clear": "delete"}
COMMAND_WORDS = tuple(sorted({form.split()[0] for form in _FORMS}))

_FORMS_OF = {word: [form.split() for form in _FORMS if form.split()[0] == word] for word in COMMAND_WORDS}
_GAP = re.compile(r"[ \t]+")
_DEFAULT_LIMITS = Limits()


def parse_command(text: str, limits: Limits = _DEFAULT_LIMITS) -> Command:
    if len(text) > limits.script_bytes:
        raise limits.exceeded("script_bytes", "The command is too long")
    first, *rest = scrub(text).lstrip("\ufeff").replace("\r\n", "\n").strip().split("\n")
    head = parse_first_line(first.strip())
    if isinstance(head, NodeHead):
        block = NodeBlock(head.name, head.type_name, limits)
        lines = iter(rest)
        for line in lines:
            if line.strip():
                block.add(0, line.strip(), lines)
        return head.command(block)
    if isinstance(head, Instantiate):
        return Instantiate(tuple(line.strip() for line in rest if line.strip()))
    if rest:
        raise Problem(
            "bad-command",
            f"'{clip(first.strip())}' is a whole command, but more lines follow it",
            "Send one command at a time, or give several edits to the build tool as a script.",
        )
    return head


def command_word(word: str) -> str | None:
    """The command that this first word starts, if any."""
    word = word.lower()
    return word if word in _FORMS_OF else WORD_ALIASES.get(word)


def parse_first_line(line: str) -> Command | NodeHead:
    first, *words = _GAP.split(line)
    verb = command_word(first)
    if verb is None:
        raise _unknown_command(first)
    if verb == "help":  # a topic may be several words: `help tutorial 3`
        return Help(" ".join(words).lower())
    for form in _FORMS_OF[verb]:
        arguments = _arguments(form[1:], words)
        if arguments is not None:
            try:
                return _FORMS[" ".join(form)](*arguments)
            except Problem as problem:
                raise problem.at(Site(arguments[0], line)) from None
    fix = invisible_fix(line) or f"Write {_usage(verb, words[0].lower() if words else '')}."
    raise Problem("bad-command", f"'{clip(line)}' is not a form of the {verb} command", fix)


def _arguments(form: list[str], words: list[str]) -> list[str] | None:
    if len(form) != len(words):
        return None
    arguments = []
    for expected, word in zip(form, words, strict=True):
        if expected.isupper():
            arguments.append(word)
        elif expected != word.lower():
            return None
    if form[-1:] == ["GRAPH"]:
        check_name(arguments[-1], "graph name")
    return arguments


def _usage(verb: str, second_word: str = "") -> str:
    if verb in ("create", "update"):
        return f"'{verb} node NAME', then 'with type TYPE', 'with properties' and each KEY=VALUE on lines of their own"
    forms = [form for form in _FORMS_OF[verb] if form[1:2] == [second_word]] or _FORMS_OF[verb]
    return " or ".join(f"'{' '.join(form)}'" for form in forms)


def _unknown_command(word: str) -> Problem:
    meant = nearest(word, [*COMMAND_WORDS, *WORD_ALIASES])
    verb = "delete" if word.lower() in ("disconnect", "remove") else command_word(meant[0]) if meant else None
    fix = f"Did you mean {_usage(verb)}?" if verb else f"Start with one of: {', '.join(COMMAND_WORDS)}."
    fix = invisible_fix(word) or fix
    return Problem("bad-command", f"'{clip(word)}' is not a command" if word else "The command is empty", fix)

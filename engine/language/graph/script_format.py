"""A graph as the commands that build it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from engine.base.errors import Problem, clip
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.model import Connection, Graph, Node
from engine.language.node_block import QUOTES
from engine.language.node_rules import check_mappings, is_dictionary
from engine.language.paths import parse_path
from engine.language.python_code import CODE_PROPERTY, step_code
from engine.language.python_quotes import with_other_quotes

_LOSSES_NAMED = 8
_UNWRITABLE_KEY = re.compile(r"[=\r\n]")
_GAPS = re.compile(r"\s+")

_TYPED = "Numbers and booleans become text"
_EMPTY = "Empty lists, empty maps and nulls are left out"
_UNWRITABLE = "Keys and values that a command cannot spell are left out"
_NESTED = "Keys that hold a dot or brackets become nested"
_TRIMMED = "Text loses its carriage returns and the white space at its ends"
_REQUOTED = f"Python code does the same, but has other quotes in place of {QUOTES}"
_TYPES = "Nodes keep only one of their types"
_REWRITTEN = "Old type suffixes become plugin calls"
_REFUSED = "The script is refused until the mappings of these nodes are mended"
_UNNAMED = "Connections with no relation get the relation 'then'"
_RENAMED = "Relations become one word"
_RELATION_PROPERTIES = "Relations lose their properties"


class Losses:
    """What commands cannot express, by kind, with the places where each happens."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def note(self, kind: str, place: str) -> None:
        self._places.setdefault(kind, {})[clip(place)] = None

    def sentences(self) -> list[str]:
        sentences = []
        for kind, places in self._places.items():
            more = f" and {len(places) - _LOSSES_NAMED} more" if len(places) > _LOSSES_NAMED else ""
            sentences.append(f"{kind}: {', '.join(list(places)[:_LOSSES_NAMED])}{more}.")
        return sentences


def to_script(graph: Graph) -> tuple[str, list[str]]:
    """A script that builds the graph, and sentences that say what it loses."""
    commands, losses = to_commands(graph)
    blocks, connections = commands[: len(graph.nodes)], commands[len(graph.nodes) :]
    return "\n".join([*(f"{block}\n" for block in blocks), *connections, ""]).rstrip("\n") + "\n", losses


def to_commands(graph: Graph) -> tuple[list[str], list[str]]:
    """The same as single commands: the nodes in the order that a run meets them, then the connections."""
    losses = Losses()
    order = {key: position for position, key in enumerate(_reading_order(graph))}
    commands = [_create_command(graph.nodes[key], losses) for key in order]
    for pair in sorted(graph.connections, key=lambda pair: (order[pair[0]], order[pair[1]])):
        commands += _connect_commands(graph.connections[pair], losses)
    return commands, losses.sentences()


def property_lines(node: Node, losses: Losses) -> list[str]:
    """KEY=VALUE for each leaf, sorted by flattened key with indexes in numeric order."""
    properties, code = node.properties, step_code(node.properties)
    if code is not None and QUOTES in code and (requoted := with_other_quotes(code)):
        properties = properties | {CODE_PROPERTY: requoted}
        losses.note(_REQUOTED, node.alias)
    leaves = _PropertyWriter(node.alias, losses).of_map(properties, "", "", in_list=False)
    return [line for _, line in sorted(leaves, key=lambda leaf: leaf[0])]


def _reading_order(graph: Graph) -> list[str]:
    order = ["root"] if "root" in graph.nodes else []
    met = {"root", "end"}
    for key in order:  # grows as it is read
        onward = sorted(set(graph.successors.get(key, ())) - met)
        met.update(onward)
        order += onward
    return order + sorted(graph.nodes.keys() - met) + (["end"] if "end" in graph.nodes else [])


def _create_command(node: Node, losses: Losses) -> str:
    # Dictionary is the one type that changes what `create node` accepts.
    kept = next((name for name in node.types if is_dictionary([name])), node.types[0])
    if len(node.types) > 1:
        losses.note(_TYPES, node.alias)
    try:
        lists = check_mappings(node.alias, node.types, node.properties)
        if any(entries != node.properties[key] for key, entries in lists.items()):
            losses.note(_REWRITTEN, node.alias)
    except Problem:
        losses.note(_REFUSED, node.alias)
    lines = sorted(property_lines(node, losses), key=lambda line: not line.startswith("skill="))
    return "\n".join(
        [f"create node {node.alias}", f"with type {kept}", *(["with properties", *lines] if lines else [])]
    )


def _connect_commands(connection: Connection, losses: Losses) -> list[str]:
    place = f"{connection.source} -> {connection.target}"
    words = []
    for relation in connection.relations:
        words.append(_GAPS.sub("-", relation.type) or "then")
        if words[-1] != relation.type:
            losses.note(_RENAMED, place)
        if relation.properties:
            losses.note(_RELATION_PROPERTIES, place)
    if not words:
        losses.note(_UNNAMED, place)
    return [f"connect {connection.source} to {connection.target} with {word}" for word in words or ["then"]]


class _PropertyWriter:
    """Yields each leaf's line, after the key that sorts it: its flattened key with padded indexes."""

    def __init__(self, alias: str, losses: Losses) -> None:
        self.alias = alias
        self.losses = losses

    def of_map(self, entries: dict[str, Value], key: str, order: str, in_list: bool) -> Iterator[tuple[str, str]]:
        for name, value in entries.items():
            path = parse_path(name)
            if path is None or _UNWRITABLE_KEY.search(name) or name != name.rstrip():
                self._lose(_UNWRITABLE, key + name)
                continue
            if len(path.steps) > 1:
                self._lose(_NESTED, key + name)
            yield from self._of_value(value, key + name, order + name, in_list)

    def _of_value(self, value: Value, key: str, order: str, in_list: bool) -> Iterator[tuple[str, str]]:
        if value is None or value in ([], {}):
            self._lose(_EMPTY, key)
        elif type(value) is dict:
            yield from self.of_map(value, f"{key}.", f"{order}.", in_list)
        elif type(value) is list:
            appends = not in_list and not any(item is None or type(item) in (dict, list) for item in value)
            for index, item in enumerate(value):
                if item is not None or index == len(value) - 1:  # a later index puts the other nulls back
                    item_key = f"{key}[]" if appends else f"{key}[{index}]"
                    yield from self._of_value(item, item_key, f"{order}[{index:012}]", in_list=True)
        elif (text := self._spelling(value, key)) is not None:
            yield order, f"{key}={text}"

    def _spelling(self, value: Value, key: str) -> str | None:
        if type(value) is not str:
            self._lose(_TYPED, key)
            return text_form(value)
        text = value.replace("\r\n", "\n").replace("\r", "\n").strip()
        if text.startswith(QUOTES) or ("\n" in text and QUOTES in text):
            self._lose(_UNWRITABLE, key)
            return None
        if text != value:
            self._lose(_TRIMMED, key)
        return f"{QUOTES}\n{text}\n{QUOTES}" if "\n" in text else text

    def _lose(self, kind: str, key: str) -> None:
        self.losses.note(kind, f"{self.alias}.{key}")

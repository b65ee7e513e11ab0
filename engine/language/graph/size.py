"""How much there is to compile and check in a graph. Borrowed lines count each time, so a small file can be a lot."""

import re
from typing import NamedTuple

from engine.base.limits import Limits
from engine.language.mappings import MAPPING_LISTS
from engine.language.model import Graph, Node

_FORMULA = re.compile(r"\s*(?:COMPUTE|CONDITION|DECIMAL|IF):", re.I)
_EXECUTE = re.compile(r"\s*EXECUTE:(.*)", re.I | re.S)
_PROPERTY = re.compile(r"\{([\w-]+)\.([\w-]+)\}")
_CHARACTERS_PER_LINE = 40  # of a formula or a query
_LONGEST_PARSED = 20_000  # a longer one is refused unread, unless expression_bytes was raised


class _Size(NamedTuple):
    lines: int
    borrows: list[str]  # the nodes that it executes, and its Dictionaries and Provider
    pastes: list[tuple[str, str]]  # the node and property of each variable that may stand for a formula


def require_size(graph: Graph, limits: Limits) -> Graph:
    total = 0
    for node in graph.nodes.values():
        size: _Size = node.derived.get("size") or _size_of(node)
        lines = size.lines + _borrowed(size, graph, limits.node_lines) if size.borrows or size.pastes else size.lines
        if lines > limits.node_lines:
            problem = limits.exceeded("node_lines", f"{node.alias} has too many mappings and statements")
            problem.node = node.alias
            raise problem
        total += lines
        if total > limits.graph_lines:
            raise limits.exceeded("graph_lines", "The graph has too many mappings and statements")
    return graph


def _borrowed(size: _Size, graph: Graph, most: int, hops: int = 2) -> int:
    """Stops counting once past `most`. Two hops lead from a fetcher to its Providers."""
    lines = 0
    for name, key in size.pastes:
        if (holder := graph.nodes.get(name.lower())) and type(text := holder.properties.get(key)) is str:
            lines += _parsed_lines(text)
    for name in size.borrows if hops else ():
        if lines <= most and (lender := graph.nodes.get(name)):
            lent = _size_of(lender)
            lines += lent.lines + _borrowed(lent, graph, most, hops - 1)
    return lines


def _size_of(node: Node) -> _Size:
    if "size" not in node.derived:
        statements = node.lines("statement")
        formulas = [text for text in statements if _FORMULA.match(text)]
        texts = [*statements, *(text for key in MAPPING_LISTS if key in node.properties for text in node.lines(key))]
        lines = sum(1 + (text.count("{") + text.count(",")) // 2 for text in texts)
        lines += sum(map(_parsed_lines, [*formulas, *(text for text in texts if "$." in text or "$[" in text)]))
        names = [match[1] for text in statements if (match := _EXECUTE.match(text))]
        names += [*node.lines("dictionary"), *filter(None, [node.text("provider")])]
        lines += len(names)
        pastes = [pair for text in formulas for pair in _PROPERTY.findall(text) if pair[0] != "model"]
        node.derived["size"] = _Size(lines, [name.strip().lower() for name in names], pastes)
    size: _Size = node.derived["size"]
    return size


def _parsed_lines(text: str) -> int:
    return min(len(text), _LONGEST_PARSED) // _CHARACTERS_PER_LINE

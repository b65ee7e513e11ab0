"""Nodes, connections and graphs. All are immutable: an edit makes a new graph that shares what did not change."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.base.text_forms import text_form
from engine.base.values import Value

NAME = re.compile(r"[A-Za-z0-9_-]+")
RESERVED_NAMES = frozenset(
    {"input", "output", "model", "response", "result", "parameter", "none", "next", "api", "error"}
)

MAPPER = "graph.data.mapper"
MATH = "graph.math"
FETCHER = "graph.api.fetcher"
TASK = "graph.task"
EXTENSION = "graph.extension"
JOIN = "graph.join"
ISLAND = "graph.island"
SUSPEND = "graph.suspend"
RESUME = "graph.resume"
JS = "graph.js"

HTTP_TASK = "async.http.request"  # the built-in task that sends a request
FLOW_PREFIX = "flow://"


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Node:
    """Compared and hashed by identity, so that what is derived from one version can be kept beside it."""

    alias: str
    types: tuple[str, ...]  # sorted
    properties: dict[str, Value]
    key: str = field(init=False, repr=False)  # the alias in lower case
    skill: str | None = field(init=False, repr=False)
    # Room for what others work out from this version of the node alone, each under a name of their own.
    derived: dict[str, Any] = field(init=False, repr=False, default_factory=dict)

    def __post_init__(self) -> None:
        skill = self.properties.get("skill")
        object.__setattr__(self, "key", self.alias.lower())
        object.__setattr__(self, "skill", None if skill is None else text_form(skill))

    def text(self, key: str) -> str:
        """A property as trimmed text; empty if it is absent."""
        value = self.properties.get(key)
        return "" if value is None else (value if type(value) is str else text_form(value)).strip()

    def lines(self, key: str) -> list[str]:
        """A list property's entries as text. A property that is not a list counts as none."""
        value = self.properties.get(key)
        return [each if type(each) is str else text_form(each) for each in value] if type(value) is list else []

    def all_text(self) -> str:
        """Every key and value, run together: a quick way to see that no property holds some word."""
        text: str | None = self.derived.get("all text")
        if text is None:
            texts: list[Any] = [*self.properties]
            for value in self.properties.values():
                texts += value if type(value) is list else (value,)
            try:
                text = "\n".join(texts)
            except TypeError:  # not all of them are text
                text = repr(self.properties)
            self.derived["all text"] = text
        return text


@dataclass(frozen=True, slots=True)
class Relation:
    type: str
    properties: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Connection:
    source: str  # aliases as their nodes spell them
    target: str
    relations: tuple[Relation, ...]  # sorted by type


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes by lower-case alias, and connections by the pair of those."""

    nodes: dict[str, Node] = field(default_factory=dict)
    connections: dict[tuple[str, str], Connection] = field(default_factory=dict)
    repeated_connections: int = 0  # entries of its file that were merged into an earlier one

    def same_as(self, other: Graph) -> bool:
        """Whether no edit lies between the two. Unchanged nodes are shared, so they compare by identity."""
        return self is other or (self.nodes == other.nodes and self.connections == other.connections)

    def find(self, name: str) -> Node | None:
        return self.nodes.get(name.lower())

    def node(self, name: str) -> Node:
        node = self.find(name)
        if node is None:
            raise unknown_node(name, self.nodes)
        return node

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        """Keys of the nodes that each node links to, unordered; absent if there are none."""
        links: dict[str, list[str]] = {}
        for source, target in self.connections:
            links.setdefault(source, []).append(target)
        return links

    @cached_property
    def predecessors(self) -> dict[str, list[str]]:
        links: dict[str, list[str]] = {}
        for source, target in self.connections:
            links.setdefault(target, []).append(source)
        return links

    def root_text(self, key: str) -> str:
        """The root's `name` or `purpose`, trimmed; empty unless it is text."""
        root = self.nodes.get("root")
        value = root.properties.get(key) if root else None
        return value.strip() if type(value) is str else ""


def unknown_node(name: str, nodes: dict[str, Node]) -> Problem:
    fix = did_you_mean(name, (node.alias for node in nodes.values()), "Create it first, or name an existing node.")
    return Problem("unknown-node", f"There is no node named '{clip(name)}'", fix)

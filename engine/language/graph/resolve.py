"""From a graph as written to the graph that runs, and the state that it starts with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.values import Value, equal, weigh
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.dotted_keys import nest_keys
from engine.language.empty_values import without_empty
from engine.language.mappings import RESERVED_PROPERTIES
from engine.language.model import Graph, Node
from engine.language.node_rules import mapping_lists
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import Context
from engine.language.python_code import without_code
from engine.language.settings import Lookup, fill_settings, setting_keys, settings_budget
from engine.language.suffixes import rewrite_suffix

_DEFAULT_LIMITS = Limits()


def resolve_graph(
    graph: Graph, lookup: Lookup, limits: Limits = _DEFAULT_LIMITS, dialect: Dialect = MERCURY_4_11
) -> Graph:
    """Fill `${…}`, expand dotted keys and sort maps. `dialect` is that of a graph which names none.

    A node resolves to one object while its settings stay the same.
    """
    drops_empty = GraphPlan(graph, Context(limits, lookup, dialect)).dialect.empty_values_dropped
    return _with_each_node(graph, _Resolver(lookup, limits, drops_empty).resolved)


def rewrite_suffixes(graph: Graph) -> Graph:
    """Old `:type` suffixes as plugin calls, as at deployment."""
    return _with_each_node(graph, _rewritten)


def initial_state(graph: Graph) -> dict[str, Value]:
    """What the nodes' properties put in a new instance's state."""
    state = {}
    for node in graph.nodes.values():
        if node.skill is None:
            state[node.alias] = node.properties
        elif not RESERVED_PROPERTIES.issuperset(data := without_code(node.properties)):
            state[node.alias] = {key: item for key, item in data.items() if key not in RESERVED_PROPERTIES}
    return state


def _with_each_node(graph: Graph, change: Callable[[Node], Node]) -> Graph:
    changed = {key: new for key, node in graph.nodes.items() if (new := change(node)) is not node}
    return replace(graph, nodes=graph.nodes | changed) if changed else graph


class _Resolver:
    def __init__(self, lookup: Lookup, limits: Limits, drops_empty: bool) -> None:
        self.drops_empty = drops_empty
        self.cache_key = "resolved without empty values" if drops_empty else "resolved"
        self.lookup = lookup
        self.limits = limits
        self.expanded_weight = 0
        self.budget = settings_budget(limits)

    def resolved(self, node: Node) -> Node:
        # The cache holds None for "the node itself", so that no node refers to itself and outlives its last user.
        cached: tuple[dict[str, Value], Node | None] | None = node.derived.get(self.cache_key)
        if cached and (not cached[0] or all(equal(self.lookup(key), value) for key, value in cached[0].items())):
            return cached[1] or node
        data = without_code(node.properties)
        settings = {key: self.lookup(key) for text in _texts(data) for key in setting_keys(text)}
        try:
            properties = {key: node.properties[key] for key in sorted(node.properties)}
            properties |= {key: self.filled(data[key], settings) for key in sorted(data)}
            for key, value in properties.items():
                if value is None and not self.drops_empty:
                    raise missing_setting(key, node.properties[key])
            properties = self.expanded(properties)
            if self.drops_empty:
                properties = without_empty(properties)
        except Problem as problem:
            raise problem.at(Site(node.alias)) from None
        # repr, unlike ==, sees the order of keys.
        is_same = properties == node.properties and repr(properties) == repr(node.properties)
        resolved = None if is_same else replace(node, properties=properties)
        node.derived[self.cache_key] = (settings, resolved)
        return resolved or node

    def filled(self, value: Value, settings: dict[str, Value]) -> Value:
        kind = type(value)
        if kind is str:
            return (fill_settings(value, settings.get, self.budget) or None) if "${" in value else value
        if kind is list:
            return [self.filled(item, settings) for item in value]
        if kind is not dict:
            return value
        return self.expanded({key: self.filled(value[key], settings) for key in sorted(value)})

    def expanded(self, entries: dict[str, Value]) -> Value:
        nested = nest_keys(entries, self.limits)
        if nested is entries:
            return entries
        # An index pads its list, so a small file can describe a huge graph.
        self.expanded_weight += weigh(nested, self.limits)
        if self.expanded_weight > self.limits.state_bytes:
            raise self.limits.exceeded("state_bytes", "The graph's properties are too large")
        return _sorted(nested)


def missing_setting(key: str, written: str) -> Problem:
    setting = clip(next(setting_keys(written)))
    return Problem(
        "missing-setting",
        f"Property '{key}' has no value, because the setting '{setting}' has none",
        f'Set "{setting}" under [config] in minigraph.toml, or give a default: ${{{setting}:VALUE}}. '
        "A secret must be both listed under [secrets] and set in the server's environment.",
        line=f"{key}={written}",
    )


def _sorted(value: Value) -> Value:
    if type(value) is dict:
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(item) for item in value] if type(value) is list else value


def _texts(value: Value) -> Iterator[str]:
    """The texts that may hold a reference."""
    if type(value) is str:
        if "${" in value:
            yield value
    elif type(value) is dict or type(value) is list:
        for item in value.values() if type(value) is dict else value:
            yield from _texts(item)


def _rewritten(node: Node) -> Node:
    if "rewritten" not in node.derived:
        lists = {
            key: [rewrite_suffix(entry) if type(entry) is str else entry for entry in node.properties[key]]
            for key in mapping_lists(node.types, node.properties)
        }
        changed = any(entries != node.properties[key] for key, entries in lists.items())
        node.derived["rewritten"] = replace(node, properties=node.properties | lists) if changed else None
    rewritten: Node | None = node.derived["rewritten"]
    return rewritten or node

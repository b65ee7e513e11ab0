"""What only 4.12 has, as it looks to 4.11: a line that fails, or a line that does nothing."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

from engine.analysis.dialects.sighting import Feature, Sighting, property_line
from engine.base.limits import Limits
from engine.base.text_forms import text_form
from engine.language.dialects import MERCURY_4_11, MERCURY_4_12
from engine.language.mappings import first_key
from engine.language.model import MATH, Node
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.plugins import plugins_of
from engine.language.precision import PRECISION, parse_places
from engine.language.sources import Constant, PluginCall, Source, invalid_query, parse_source
from engine.language.statements import keyword_of
from engine.language.templates import Scanner, scan_variables

ITERATION_INDEX = ("model", "iteration_index")

_MODIFIERS = ("ignoreCase", "ignoreType")
_NEWER_PATHS: dict[tuple[str, ...], str] = {
    ("input", "cookie"): "caller_in_input",
    ("input", "session"): "caller_in_input",
    ("input", "parent_graph"): "caller_in_input",
    ITERATION_INDEX: "item_positions",
}


def _has_url(plan: NodePlan) -> bool:
    server = plan.properties["server"]
    return bool(plan.calls) and "task" in plan.by_key and type(server) is dict and "url" in server


# For each property, its difference and whether 4.12 would act on it here. Elsewhere it is data, or a mistake.
_NEWER_PROPERTIES: dict[str, tuple[str, Callable[[NodePlan], bool]]] = {
    "async": ("async_children", lambda plan: bool(plan.node.skill) and plan.node.text("async").lower() == "true"),
    "progress": (
        "progress_events",
        lambda plan: type(plan.properties["progress"]) is str and bool(plan.node.text("progress")),
    ),
    "server": ("node_servers", _has_url),
    "schema": ("declared_schemas", lambda plan: plan.key in ("root", "end")),
    PRECISION: (
        "typed_statements",
        lambda plan: plan.role == MATH and parse_places(text_form(plan.properties[PRECISION])) is not None,
    ),
}
_NEWER_KEYS = frozenset(_NEWER_PROPERTIES)
_TELLTALE = re.compile("|".join([*_MODIFIERS, *(re.escape(".".join(keys)) for keys in _NEWER_PATHS)]))


def may_have_ignored_lines(node: Node) -> bool:
    """False for nearly every node. It spares a run the lowering of nodes that it never reaches."""
    known: bool | None = node.derived.get("may have ignored lines")
    if known is None:
        known = not _NEWER_KEYS.isdisjoint(map(first_key, node.properties))
        known = node.derived["may have ignored lines"] = known or bool(_TELLTALE.search(node.all_text()))
    return known


def newer_in_graph(graph_plan: GraphPlan, among: Iterable[NodePlan]) -> list[Sighting]:
    """In these nodes of a 4.11 graph."""
    found = chain.from_iterable(map(newer_lines, among))
    return [sighting for sighting in found if not _is_own_data(sighting, graph_plan)]


def _is_own_data(sighting: Sighting, graph_plan: GraphPlan) -> bool:
    """A model key that the graph writes itself, or the `progress` of a table that it reads."""
    if sighting.difference == "item_positions":
        return any(ITERATION_INDEX in plan.written_heads for plan in graph_plan.nodes.values())
    if sighting.difference == "progress_events" and graph_plan.by_alias[sighting.node].node.skill is None:
        return graph_plan.is_read(sighting.node, "progress")
    return False


def newer_lines(plan: NodePlan) -> tuple[Sighting, ...]:
    """Of a node that was planned in 4.11."""
    found: tuple[Sighting, ...] | None = plan.derived.get("newer lines")
    if found is None:
        found = plan.derived["newer lines"] = tuple(_sightings(plan))
    return found


def newer_in_source(source: Source, scan: Scanner = scan_variables) -> tuple[str, Feature] | None:
    """The difference and the feature, if a source that was parsed in 4.11 was written for 4.12."""
    if type(source) is not PluginCall:
        return None
    if source.plugin is None:
        is_newer = source.name in plugins_of(MERCURY_4_12)
        return ("plugin_sets", Feature(f"f:{source.name}", "fails", ("unknown-plugin",))) if is_newer else None
    if source.name in ("eq", "ne") and (modifier := next(filter(_is_modifier, source.arguments[2:]), None)):
        return "plugin_sets", Feature(f"{modifier.text} in f:{source.name}", "is ignored")
    if "$" in source.text and _query_is_cut(source, scan):
        explained = ("bad-mapping", "bad-source", "bad-constant", "plugin-arguments")
        return "whole_query_arguments", Feature("a comma in a query that is an argument", "fails", explained)
    return None


def _is_modifier(argument: Source) -> bool:
    return type(argument) is Constant and argument.kind == "text" and argument.body.text in _MODIFIERS


def _query_is_cut(call: PluginCall, scan: Scanner) -> bool:
    whole = parse_source(call.text, scan, MERCURY_4_12)
    return (
        type(whole) is PluginCall and len(whole.arguments) < len(call.arguments) and not invalid_query(whole, Limits())
    )


def _sightings(plan: NodePlan) -> list[Sighting]:
    sightings = []
    for entry in plan.entries:
        found = None
        if type(entry.source) is PluginCall:
            found = newer_in_source(entry.source)
        elif entry.problem and not entry.statement:
            found = _newer_statement(entry)
        for read in entry.reads:
            if found is None and read.keys[:2] in _NEWER_PATHS:
                feature = Feature(".".join(read.keys[:2]), "is ignored", ("bad-source", "unwritten-read"))
                found = _NEWER_PATHS[read.keys[:2]], feature
        if found:
            sightings.append(Sighting(found[0], plan.alias, entry.line, found[1]))
    for key in () if _NEWER_KEYS.isdisjoint(plan.properties) else _NEWER_PROPERTIES:
        difference, is_acted_on = _NEWER_PROPERTIES[key]
        if key in plan.properties and is_acted_on(plan):
            feature = Feature(key, "is ignored", ("ignored-property",))
            sightings.append(Sighting(difference, plan.alias, property_line(plan, key), feature))
    return sightings


def _newer_statement(entry: Entry) -> tuple[str, Feature] | None:
    keyword = keyword_of(entry.text, MERCURY_4_12) if entry.key == "statement" else None
    if keyword is None or keyword_of(entry.text, MERCURY_4_11):
        return None
    return "typed_statements", Feature(keyword.upper(), "fails", ("bad-statement",))

"""What only 4.12 has, as it looks to 4.11: a line that fails, or a line that does nothing."""

import re
from collections.abc import Callable, Iterable, Iterator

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
_TELLTALE = re.compile("|".join([*_MODIFIERS, *(re.escape(".".join(keys)) for keys in _NEWER_PATHS)]))


def may_have_ignored_lines(node: Node) -> bool:
    """False for nearly every node. It spares a run the lowering of nodes that it never reaches."""
    known: bool | None = node.derived.get("may have ignored lines")
    if known is None:
        known = not _NEWER_PROPERTIES.keys().isdisjoint(map(first_key, node.properties))
        known = node.derived["may have ignored lines"] = known or bool(_TELLTALE.search(repr(node.properties)))
    return known


def newer_in_graph(graph_plan: GraphPlan, among: Iterable[NodePlan]) -> list[Sighting]:
    """In these nodes of a 4.11 graph."""
    found = [sighting for plan in among for sighting in newer_lines(plan)]
    return [sighting for sighting in found if not _is_own_data(sighting, graph_plan)]


def _is_own_data(sighting: Sighting, graph_plan: GraphPlan) -> bool:
    """A model key that the graph writes itself, or the `progress` of a table that it reads."""
    if sighting.difference == "item_positions":
        return any(ITERATION_INDEX in plan.written_heads for plan in graph_plan.nodes.values())
    if sighting.difference == "progress_events" and graph_plan.by_alias[sighting.node].node.skill is None:
        return not graph_plan.read_heads.isdisjoint([(sighting.node,), (sighting.node, "progress")])
    return False


def newer_lines(plan: NodePlan) -> list[Sighting]:
    """Of a node that was planned in 4.11."""
    found: list[Sighting] | None = plan.derived.get("newer lines")
    if found is None:
        found = plan.derived["newer lines"] = list(_sightings(plan))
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


def _sightings(plan: NodePlan) -> Iterator[Sighting]:
    for entry in plan.entries:
        if entry.source is not None:
            found = newer_in_source(entry.source)
        else:
            found = _newer_statement(entry) if entry.problem and not entry.statement else None
        for read in entry.reads:
            if found is None and (difference := _NEWER_PATHS.get(read.keys[:2])):
                found = difference, Feature(".".join(read.keys[:2]), "is ignored", ("bad-source", "unwritten-read"))
        if found:
            yield Sighting(found[0], plan.alias, entry.line, found[1])
    if not _NEWER_PROPERTIES.keys().isdisjoint(plan.properties):
        for key, (difference, is_acted_on) in _NEWER_PROPERTIES.items():
            if key in plan.properties and is_acted_on(plan):
                feature = Feature(key, "is ignored", ("ignored-property",))
                yield Sighting(difference, plan.alias, property_line(plan, key), feature)


def _newer_statement(entry: Entry) -> tuple[str, Feature] | None:
    keyword = keyword_of(entry.text, MERCURY_4_12) if entry.key == "statement" else None
    if keyword is None or keyword_of(entry.text, MERCURY_4_11):
        return None
    return "typed_statements", Feature(keyword.upper(), "fails", ("bad-statement",))

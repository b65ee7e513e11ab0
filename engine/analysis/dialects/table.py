"""For each field of `Dialect`, how to find the lines that it changes, or why no line shows it.

`newer` finds the lines that work only in 4.12. This table is for those that run in both, with another meaning.
"""

from collections.abc import Callable
from functools import partial

from engine.analysis.dialects import in_expressions, in_nodes, in_sources
from engine.analysis.dialects.in_expressions import Calculation
from engine.analysis.dialects.in_nodes import Lines, refused_with
from engine.analysis.dialects.in_sources import Readings
from engine.analysis.dialects.surroundings import Surroundings
from engine.analysis.shape import Shape
from engine.base.records import record
from engine.language.model import MAPPER, MATH, TASK
from engine.language.plan.node_plan import DICTIONARY, NodePlan
from engine.language.plan.skills import SKILLS
from engine.language.precision import PRECISION


@record
class InExpression:
    find: Callable[[Calculation], bool]
    marks: str = ""  # only an expression with one of these characters is looked at; with none, every one is


@record
class InNode:
    find: Callable[[NodePlan, Surroundings], Lines]
    when: Callable[[Shape], object] | None = None  # which nodes are looked at; without it, every one is
    word: str = ""  # that one of its lines must have


IN_EXPRESSIONS: dict[str, InExpression] = {
    "numeric_ternaries": InExpression(in_expressions.numeric_ternaries, "?"),
    "strict_booleans": InExpression(in_expressions.strict_booleans),
    "finite_arithmetic": InExpression(in_expressions.finite_arithmetic, "/%*("),
    "decimal_text_comparison": InExpression(in_expressions.decimal_text_comparison, "<>="),
    "round_half_away": InExpression(in_expressions.round_half_away, "("),
    "required_variables": InExpression(in_expressions.required_variables, "?&|'\""),
    "bare_text_in_strings": InExpression(in_expressions.bare_text_in_strings, '"'),
    "checked_text_variables": InExpression(in_expressions.checked_text_variables, "{"),
}

IN_SOURCES: dict[str, Callable[[Readings], bool]] = {
    "plugin_sets": in_sources.plugin_sets,
    "bare_source_variables": in_sources.bare_source_variables,
    "indefinite_queries_give_lists": in_sources.indefinite_queries_give_lists,
    "placed_query_variables": in_sources.placed_query_variables,
    "whole_query_arguments": in_sources.whole_query_arguments,
    "queries_checked_first": in_sources.queries_checked_first,
}


def _has(*keys: str) -> Callable[[Shape], bool]:
    return lambda node: not set(keys).isdisjoint(node.properties)


def _has_data(node: Shape) -> bool:
    return node.role not in SKILLS or not {"skill", *node.by_key}.issuperset(node.properties)


IN_NODES: dict[str, InNode] = {
    "typed_statements": InNode(in_nodes.bad_precision, _has(PRECISION)),
    "checked_text_variables": InNode(in_nodes.stored_formulas, lambda node: node.statements and node.reads_nodes),
    "escaped_target_backslashes": InNode(
        in_nodes.escaped_target_backslashes, lambda node: node.statements and node.has_braces
    ),
    "no_query_variables": InNode(in_nodes.no_query_variables, lambda node: node.has_dollar),
    "reserved_iteration_index": InNode(
        in_nodes.reserved_iteration_index, lambda node: node.mappings, word="iteration_index"
    ),
    "absent_source_keeps_target": InNode(
        in_nodes.absent_source_keeps_target, lambda node: node.mappings and node.role in (MAPPER, MATH)
    ),
    "call_output_clears_model": InNode(
        in_nodes.call_output_clears_model, lambda node: node.has_skill and "output" in node.by_key
    ),
    "queries_checked_first": InNode(
        in_nodes.invalid_defaults, lambda node: node.role == DICTIONARY and "provider" in node.properties
    ),
    "failure_ends_node": InNode(
        in_nodes.failure_ends_node, lambda node: node.calls and (node.iterates or "dictionary" in node.by_key)
    ),
    "task_headers": InNode(in_nodes.task_headers, word="header"),
    "item_positions": InNode(in_nodes.item_positions, lambda node: node.iterates),
    "async_children": InNode(partial(refused_with, ("bad-async",)), _has("async")),
    "progress_events": InNode(partial(refused_with, ("bad-progress",)), _has("progress", "input")),
    "node_servers": InNode(in_nodes.node_servers, _has("server")),
    "caller_in_input": InNode(in_nodes.caller_in_input, lambda node: node.mappings, word="input"),
    "task_needs_its_skill": InNode(
        in_nodes.task_needs_its_skill, lambda node: node.role == TASK or "task" in node.properties
    ),
    "empty_values_dropped": InNode(in_nodes.empty_values_dropped, lambda node: node.has_dollar or _has_data(node)),
}

# Found by `newer` or by `in_flows`, and by nothing above.
FOUND_ELSEWHERE = ("declared_schemas", "flow_headers_in_any_case")

_CONSOLE = "It changes what a console command answers, and no line of the graph."
_ROUTE = "It changes what a route of the Playground answers, and no line of the graph."
NO_LINE = {
    "one_line_abort": _CONSOLE,
    "typed_contract": _CONSOLE,
    "disconnect_needs_connection": _CONSOLE,
    "unnamed_export_overwrites": _CONSOLE,
    "absent_model_is_404": _ROUTE,
    "upload_names_namespace": _ROUTE,
}

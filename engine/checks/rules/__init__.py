"""Every rule, by what it needs. Severities, and which of two findings on a line wins, are in catalog/checks.json."""

from collections.abc import Callable, Iterable

from engine.checks.facts import Facts
from engine.checks.finding import Report
from engine.checks.review import Review
from engine.checks.rules import (
    calls,
    constants,
    expressions,
    hints,
    loops,
    mappings,
    nodes,
    order,
    parameters,
    properties,
    reads,
    sources,
    statements,
    walk,
)

# One version of one node is enough for these, so their reports are kept with it.
ON_FACTS: tuple[Callable[[Facts], Iterable[Report]], ...] = (
    properties.unknown_skill,
    properties.missing_property,
    properties.bad_request_line,
    properties.bad_effect,
    properties.ignored_property,
    statements.malformed,
    statements.dead_statement,
    statements.execute_case,
    statements.result_name,
    statements.ignored_target_text,
    expressions.as_written,
    mappings.bad_mapping,
    mappings.braces,
    mappings.plugin_calls,
    mappings.lost_output,
    constants.bad_constant,
    calls.unfilled_placeholder,
    calls.misplaced_input,
    calls.secret_literal,
    hints.line_hints,
)

# One node, and the nodes that it names or is named by.
ON_NODE: tuple[Callable[[Review, Facts], Iterable[Report]], ...] = (
    nodes.unknown_node,
    nodes.not_a_dictionary,
    nodes.unknown_callee,
    nodes.missing_skill,
    statements.bad_execute,
    statements.idle_markers,
    expressions.with_formulas,
    order.reset_order,
    order.accumulator_reset,
    mappings.bad_target,
    sources.bad_source,
    parameters.fetcher_parameters,
    parameters.provider_parameters,
)

ON_GRAPH: tuple[Callable[[Review], Iterable[Report]], ...] = (nodes.gate, hints.graph_hints)

# The last two groups run only while nothing in BREAKING is found.
ON_FLOW: tuple[Callable[[Review], Iterable[Report]], ...] = (
    walk.stalls,
    walk.unreachable_node,
    walk.next_fans_out,
    walk.missing_join,
    walk.parallel_write,
    loops.missing_reset,
    loops.unbounded_loop,
    loops.single_shot_retry,
)

ON_LIVE_NODE: tuple[Callable[[Review, Facts], Iterable[Report]], ...] = (
    reads.absent_values,
    reads.reset_drops_properties,
    reads.text_comparison,
)

BREAKING = frozenset(
    {"missing-root-or-end", "unknown-node", "unknown-skill", "graph-js", "missing-skill", "missing-property"}
    | {"unknown-callee", "bad-suspend", "incomplete-if", "bad-statement", "bad-expression", "missing-braces"}
)

# Their messages list other nodes, so an edit can reword one without bringing anything new.
ONCE_FOR_A_NODE = frozenset({"starved-join", "next-fans-out", "missing-join", "missing-reset", "unbounded-loop"})

"""Every rule, by what it needs. Severities, and which of two findings on a line wins, are in catalog/checks.json."""

from collections.abc import Callable, Iterable, Iterator

from engine.checks.facts import PROVIDER, Facts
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

FactsRule = Callable[[Facts], Iterable[Report]]
NodeRule = Callable[[Review, Facts], Iterable[Report]]
GraphRule = Callable[[Review], Iterable[Report]]


def on_facts(facts: Facts) -> Iterator[FactsRule]:
    """The rules for which one version of one node is enough, so that their reports are kept with it."""
    if not facts.role and facts.node.skill is None:
        return
    yield from (properties.unknown_skill, properties.missing_property, properties.ignored_property)
    yield from (mappings.bad_mapping, constants.bad_constant, hints.line_hints)
    if facts.mappings:
        yield from (mappings.braces, mappings.plugin_calls, mappings.lost_output)
    if facts.statements:
        yield from (statements.malformed, statements.dead_statement, statements.execute_case)
        yield from (statements.result_name, statements.ignored_target_text, expressions.as_written)
    if "input" in facts.by_key:
        yield from (calls.misplaced_input, calls.secret_literal)
    if facts.role == PROVIDER:
        yield from (properties.bad_request_line, properties.bad_effect, calls.unfilled_placeholder)


def on_node(facts: Facts) -> Iterator[NodeRule]:
    """The rules that also need the nodes that this one names or is named by."""
    if facts.node.skill is None:
        yield nodes.missing_skill
    if facts.entries:
        yield from (nodes.unknown_node, nodes.unknown_callee, mappings.bad_target, sources.bad_source)
    if facts.statements:
        yield from (statements.bad_execute, statements.idle_markers, expressions.with_formulas)
        yield from (order.reset_order, order.accumulator_reset)
    if facts.dictionaries:
        yield from (nodes.not_a_dictionary, parameters.fetcher_parameters)
    if facts.role == PROVIDER:
        yield parameters.provider_parameters


ON_GRAPH: tuple[GraphRule, ...] = (nodes.gate, hints.graph_hints)

# The last two groups run only while nothing in BREAKING is found.
ON_FLOW: tuple[GraphRule, ...] = (
    walk.stalls,
    walk.unreachable_node,
    walk.next_fans_out,
    walk.missing_join,
    walk.parallel_write,
    loops.missing_reset,
    loops.unbounded_loop,
    loops.single_shot_retry,
)

ON_LIVE_NODE: tuple[NodeRule, ...] = (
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

# What the last two groups can report on a draft.
OF_THE_WALK = ONCE_FOR_A_NODE | {
    *("parallel-write", "single-shot-retry"),
    *("execute-result", "read-too-early", "reset-drops-properties", "text-comparison"),
}

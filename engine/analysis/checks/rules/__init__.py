"""Every rule, by what it needs. Severities, and which of two findings on a line wins, are in catalog/checks.json."""

from collections.abc import Callable, Iterable

from engine.analysis.checks.facts import PROVIDER, Facts
from engine.analysis.checks.finding import Report
from engine.analysis.checks.review import Review
from engine.analysis.checks.rules import (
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
from engine.language.model import SKILLS
from engine.language.statements import Begin, Compute, End

FactsRule = Callable[[Facts], Iterable[Report]]
NodeRule = Callable[[Review, Facts], Iterable[Report]]
GraphRule = Callable[[Review], Iterable[Report]]


def on_facts(facts: Facts) -> list[FactsRule]:
    """The rules for which one version of one node is enough, so that their reports are kept with it."""
    if not facts.role and facts.node.skill is None:
        return []
    chosen: list[FactsRule] = [properties.missing_property, properties.ignored_property]
    if facts.role not in SKILLS:
        chosen.append(properties.unknown_skill)
    chosen += (mappings.bad_mapping, constants.bad_constant, hints.line_hints)
    if facts.mappings:
        chosen += (mappings.braces, mappings.plugin_calls, mappings.lost_output)
    if facts.statements:
        chosen += (statements.malformed, statements.ignored_target_text, expressions.as_written)
    if Compute in facts.kinds:
        chosen.append(statements.result_name)
    if facts.executes:
        chosen.append(statements.execute_case)
    if "input" in facts.by_key:
        chosen += (calls.misplaced_input, calls.secret_literal)
    if facts.role == PROVIDER:
        chosen += (properties.bad_request_line, properties.bad_effect, calls.unfilled_placeholder)
    return chosen


def on_node(facts: Facts) -> list[NodeRule]:
    """The rules that also need the nodes that this one names or is named by."""
    chosen: list[NodeRule] = [mappings.bad_target, sources.bad_source] if facts.entries else []
    if facts.node.skill is None:
        chosen.append(nodes.missing_skill)
    if facts.mentions:
        chosen.append(nodes.unknown_node)
    if "task" in facts.by_key or "extension" in facts.by_key:
        chosen.append(nodes.unknown_callee)
    if facts.statements:
        chosen += (statements.dead_statement, order.reset_order)
        if facts.reads_nodes:
            chosen.append(expressions.with_formulas)
        if "for_each" in facts.by_key:
            chosen.append(order.accumulator_reset)
        elif Begin in facts.kinds or End in facts.kinds:
            chosen.append(statements.idle_markers)
    if facts.executes:
        chosen.append(statements.bad_execute)
    if facts.dictionaries:
        chosen += (nodes.not_a_dictionary, parameters.fetcher_parameters)
    if facts.role == PROVIDER:
        chosen.append(parameters.provider_parameters)
    return chosen


def on_live_node(facts: Facts) -> list[NodeRule]:
    if facts.uses or facts.reads_nodes:
        return [reads.absent_values, reads.reset_drops_properties, reads.text_comparison]
    return [reads.absent_values]


ON_GRAPH: tuple[GraphRule, ...] = (nodes.gate, nodes.bad_input_schema, hints.graph_hints)

# These and the rules on live nodes run only while nothing in BREAKING is found.
ON_FLOW: tuple[GraphRule, ...] = (
    walk.stalls,
    walk.unreachable_node,
    walk.next_fans_out,
    walk.missing_join,
    walk.parallel_write,
    loops.missing_reset,
    loops.unbounded_loop,
    loops.single_shot_retry,
    order.seed_in_loop,
)

BREAKING = frozenset(
    {"missing-root-or-end", "unknown-node", "unknown-skill", "graph-js", "missing-property"}
    | {"unknown-callee", "bad-suspend", "incomplete-if", "bad-statement", "bad-expression", "missing-braces"}
)

# Their messages list other nodes, so an edit can reword one without bringing anything new.
ONCE_FOR_A_NODE = frozenset({"starved-join", "next-fans-out", "missing-join", "missing-reset", "unbounded-loop"})

# What the rules on the flow and on live nodes can report on a draft.
OF_THE_WALK = ONCE_FOR_A_NODE | {
    *("parallel-write", "single-shot-retry", "accumulator-reset"),
    *("execute-result", "read-too-early", "reset-drops-properties", "text-comparison"),
}

"""Finding the differences in a node: in its targets, its jumps, its calls and its properties.

Each finder gives the lines that may differ, with its verdict on each.
"""

from collections.abc import Iterator
from functools import partial

from engine.analysis.dialects.in_expressions import has_formula
from engine.analysis.dialects.newer import ITERATION_INDEX
from engine.analysis.dialects.sighting import property_line
from engine.analysis.dialects.surroundings import Surroundings, Verdict, can_be_absent
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_12
from engine.language.graph.call_gate import call_problems
from engine.language.model import EXTENSION, FETCHER, MATH, SUSPEND, TASK
from engine.language.plan.entry import Entry, script_line
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.precision import PRECISION, parse_places
from engine.language.settings import fill_settings
from engine.language.sources import PathRead, invalid_query, parse_source
from engine.language.statements import Delay, If, Next, Reset
from engine.language.templates import Template, Variable, is_logical, no_variables, query_variable_problem

Lines = Iterator[tuple[Entry | str, Verdict]]

_TASK_HEADERS = ("x-graph-id", "x-node")


def stored_formulas(plan: NodePlan) -> Lines:
    return ((entry, has_formula(plan, entry)) for entry in plan.statements if entry.formula)


def escaped_target_backslashes(plan: NodePlan) -> Lines:
    for entry in plan.statements:
        if entry.reads and entry.source is None:
            for template in _jump_templates(entry):
                for part in template.parts:
                    if type(part) is Variable and part.wrapped:
                        yield entry, is_logical(template.text)


def no_query_variables(plan: NodePlan) -> Lines:
    for entry in plan.entries:
        if entry.reads and "$" in entry.text:
            yield entry, query_variable_problem(entry.text) is not None


def reserved_iteration_index(plan: NodePlan) -> Lines:
    return ((entry, True) for entry in plan.mappings if entry.writes[:2] == ITERATION_INDEX)


def absent_source_keeps_target(plan: NodePlan) -> Lines:
    for entry in plan.mappings:
        if entry.key in ("mapping", "statement") and entry.writes and entry.writes[0] != "model":
            yield entry, _clears_something(plan, entry)


def call_output_clears_model(plan: NodePlan) -> Lines:
    for entry in plan.lines("output"):
        if entry.writes[:1] == ("model",):
            yield entry, _clears_something(plan, entry)


def invalid_defaults(plan: NodePlan) -> Lines:
    for entry in plan.lines("input"):
        if entry.parameter and (default := entry.parameter.default or "").startswith("$"):
            source = parse_source(default, no_variables, MERCURY_4_12)
            yield entry, default == "$" or invalid_query(source, plan.limits) is not None


def failure_ends_node(plan: NodePlan) -> Lines:
    if plan.iterates:
        yield plan.lines("for_each")[0], True
    elif plan.role == FETCHER:
        yield from ((entry, True) for entry in plan.lines("dictionary")[1:2])
        if plan.route.handler:  # with none, the failure replaces the output
            yield from ((entry, not _reads_result(entry)) for entry in plan.lines("output"))


def task_headers(plan: NodePlan) -> Lines:
    for entry in plan.entries:
        if entry.place == "header" and plan.role == TASK and entry.field.lower() in _TASK_HEADERS:
            yield entry, True
        for read in entry.reads:
            if read.keys[1:2] == ("header",) and (len(read.keys) == 2 or read.keys[2] in _TASK_HEADERS):
                yield entry, partial(_echoes_headers, read.keys[0])


def item_positions(plan: NodePlan) -> Lines:
    if plan.role == EXTENSION:
        for call in plan.calls:
            yield plan.lines("extension")[0], call.kind == "graph" and partial(_minds_its_position, call.target)


def caller_in_input(plan: NodePlan) -> Lines:
    return ((entry, True) for entry in plan.mappings if entry.source and entry.source.text in ("input", "$.input"))


def refused_with(codes: tuple[str, ...], plan: NodePlan) -> Lines:
    """The lines that 4.12's gate refuses with one of these codes."""
    for problem in call_problems(plan.node, MERCURY_4_12):
        if problem.code in codes:
            yield problem.line or script_line("skill", plan.role, listed=False), True


def task_needs_its_skill(plan: NodePlan) -> Lines:
    if (plan.role == TASK) != bool(plan.properties.get("task")):
        yield from refused_with(("idle-task", "missing-property"), plan)


def bad_precision(plan: NodePlan) -> Lines:
    yield property_line(plan, PRECISION), plan.role == MATH and parse_places(plan.node.text(PRECISION)) is None


def node_servers(plan: NodePlan) -> Lines:
    yield property_line(plan, "server"), not _is_empty(plan.properties["server"])


def empty_values_dropped(plan: NodePlan) -> Lines:
    for key, value in plan.properties.items():
        if type(value) is str:
            if value.startswith("${"):
                yield property_line(plan, key), partial(_is_unset, value)
        elif key not in plan.by_key and _holds_empty(value):
            yield property_line(plan, key), True


def _jump_templates(entry: Entry) -> tuple[Template, ...]:
    statement = entry.statement
    if type(statement) is If:
        return statement.then, statement.otherwise
    if type(statement) is Next:
        return (statement.target,)
    if type(statement) is Reset:
        return (statement.names,)
    return (statement.milliseconds,) if type(statement) is Delay else ()


def _clears_something(plan: NodePlan, entry: Entry) -> Verdict:
    """Removing a target and leaving it alone come to the same if it has no value yet."""
    return entry.source is not None and can_be_absent(entry.source) and partial(_may_clear_a_value, plan, entry)


def _may_clear_a_value(plan: NodePlan, entry: Entry, graph: Surroundings) -> bool:
    if not (entry.target.endswith("]") or graph.may_hold_a_value(plan, entry)):
        return False
    return not (type(entry.source) is PathRead and graph.is_surely_present(entry.source.text, plan, entry))


def _reads_result(entry: Entry) -> bool:
    """A failed call has no result, so such a line maps nothing in either dialect."""
    return type(entry.source) is PathRead and entry.reads[0].keys[:2] == (entry.node, "result")


def _echoes_headers(alias: str, graph: Surroundings) -> bool:
    owner = graph.graph_plan.by_alias.get(alias)
    return owner is not None and owner.role == TASK and owner.text("task") == "no.op"


def _minds_its_position(graph_id: str, graph: Surroundings) -> bool:
    """Only the child itself is told its position, so the graphs below it do not count."""
    child = graph.deployed(graph_id)
    if child is None:
        return False
    plan = GraphPlan(child, graph.graph_plan.context)
    return ITERATION_INDEX in plan.read_heads or any(node.role == SUSPEND for node in plan.nodes.values())


def _is_unset(text: str, graph: Surroundings) -> bool:
    lookup = graph.graph_plan.context.setting
    return lookup is not None and not fill_settings(text, lookup)


def _is_empty(value: Value) -> bool:
    return value is None or (type(value) in (dict, list) and not value)


def _holds_empty(value: Value) -> bool:
    inside = value.values() if type(value) is dict else value if type(value) is list else ()
    return _is_empty(value) or any(map(_holds_empty, inside))

"""Finding the differences in a node: in its targets, its jumps, its calls and its properties.

Each finder gives the lines that differ.
"""

from collections.abc import Iterator

from engine.analysis.dialects.in_expressions import has_formula
from engine.analysis.dialects.newer import ITERATION_INDEX
from engine.analysis.dialects.sighting import property_line
from engine.analysis.dialects.surroundings import Surroundings, can_be_absent
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_12
from engine.language.graph.call_gate import call_problems
from engine.language.model import EXTENSION, FETCHER, MATH, SUSPEND, TASK
from engine.language.plan.entry import Entry, script_line
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.keys import Keys
from engine.language.plan.node_plan import NodePlan
from engine.language.precision import PRECISION, parse_places
from engine.language.settings import fill_settings
from engine.language.sources import PathRead, invalid_query, parse_source
from engine.language.statements import Delay, If, Next, Reset
from engine.language.templates import Template, is_logical, no_variables, query_variable_problem

Lines = Iterator[str]

_TASK_HEADERS = ("x-graph-id", "x-node")


def stored_formulas(plan: NodePlan, graph: Surroundings) -> Lines:
    return (entry.line for entry in plan.statements if entry.formula and has_formula(entry, graph))


def escaped_target_backslashes(plan: NodePlan, graph: Surroundings) -> Lines:
    for entry in plan.statements:
        if entry.reads and entry.source is None:
            for template in _jump_templates(entry):
                text = template.text
                if "{" in text and is_logical(text) and any(variable.wrapped for variable in template.variables):
                    yield entry.line


def no_query_variables(plan: NodePlan, graph: Surroundings) -> Lines:
    return (entry.line for entry in plan.entries if entry.reads and query_variable_problem(entry.text))


def reserved_iteration_index(plan: NodePlan, graph: Surroundings) -> Lines:
    return (entry.line for entry in plan.mappings if entry.writes[:2] == ITERATION_INDEX)


def absent_source_keeps_target(plan: NodePlan, graph: Surroundings) -> Lines:
    for entry in plan.mappings:
        is_outside_model = entry.writes and entry.writes[0] != "model"
        if is_outside_model and entry.key in ("mapping", "statement") and _may_clear_a_value(plan, entry, graph):
            yield entry.line


def call_output_clears_model(plan: NodePlan, graph: Surroundings) -> Lines:
    for entry in plan.lines("output"):
        if entry.writes[:1] == ("model",) and _may_clear_a_value(plan, entry, graph):
            yield entry.line


def invalid_defaults(plan: NodePlan, graph: Surroundings) -> Lines:
    for entry in plan.lines("input"):
        if entry.parameter and (default := entry.parameter.default or "").startswith("$"):
            source = parse_source(default, no_variables, MERCURY_4_12)
            if default == "$" or invalid_query(source, plan.limits):
                yield entry.line


def failure_ends_node(plan: NodePlan, graph: Surroundings) -> Lines:
    if plan.iterates:
        yield plan.lines("for_each")[0].line
    elif plan.role == FETCHER:
        yield from (entry.line for entry in plan.lines("dictionary")[1:2])
        if plan.route.handler:  # with none, the failure replaces the output
            yield from (entry.line for entry in plan.lines("output") if not _reads_result(entry))


def task_headers(plan: NodePlan, graph: Surroundings) -> Lines:
    for entry in plan.entries:
        sends_one = entry.place == "header" and plan.role == TASK and entry.field.lower() in _TASK_HEADERS
        if sends_one or any(_reads_an_echoed_header(read.keys, graph) for read in entry.reads):
            yield entry.line


def item_positions(plan: NodePlan, graph: Surroundings) -> Lines:
    if plan.role == EXTENSION:
        for call in plan.calls:
            if call.kind == "graph" and _minds_its_position(call.target, graph):
                yield plan.lines("extension")[0].line


def caller_in_input(plan: NodePlan, graph: Surroundings) -> Lines:
    return (entry.line for entry in plan.mappings if entry.source and entry.source.text in ("input", "$.input"))


def refused_with(codes: tuple[str, ...], plan: NodePlan, graph: Surroundings) -> Lines:
    """The lines that 4.12's gate refuses with one of these codes."""
    for problem in call_problems(plan.node, MERCURY_4_12):
        if problem.code in codes:
            yield problem.line or script_line("skill", plan.role, listed=False)


def task_needs_its_skill(plan: NodePlan, graph: Surroundings) -> Lines:
    if (plan.role == TASK) != bool(plan.properties.get("task")):
        yield from refused_with(("idle-task", "missing-property"), plan, graph)


def bad_precision(plan: NodePlan, graph: Surroundings) -> Lines:
    if plan.role == MATH and parse_places(plan.node.text(PRECISION)) is None:
        yield property_line(plan, PRECISION)


def node_servers(plan: NodePlan, graph: Surroundings) -> Lines:
    if not _is_empty(plan.properties["server"]):
        yield property_line(plan, "server")


def empty_values_dropped(plan: NodePlan, graph: Surroundings) -> Lines:
    for key, value in plan.properties.items():
        is_unset = type(value) is str and _is_unset(value, graph)
        if is_unset or (key not in plan.by_key and _holds_empty(value)):
            yield property_line(plan, key)


def _jump_templates(entry: Entry) -> tuple[Template, ...]:
    statement = entry.statement
    if type(statement) is If:
        return statement.then, statement.otherwise
    if type(statement) is Next:
        return (statement.target,)
    if type(statement) is Reset:
        return (statement.names,)
    return (statement.milliseconds,) if type(statement) is Delay else ()


def _may_clear_a_value(plan: NodePlan, entry: Entry, graph: Surroundings) -> bool:
    """Removing a target and leaving it alone come to the same if it has no value yet."""
    source = entry.source
    if source is None or not can_be_absent(source):
        return False
    if not (entry.target.endswith("]") or graph.may_hold_a_value(plan, entry)):
        return False
    return not (type(source) is PathRead and graph.is_surely_present(source.text, plan, entry))


def _reads_result(entry: Entry) -> bool:
    """A failed call has no result, so such a line maps nothing in either dialect."""
    return type(entry.source) is PathRead and entry.reads[0].keys[:2] == (entry.node, "result")


def _reads_an_echoed_header(keys: Keys, graph: Surroundings) -> bool:
    """no.op answers with the headers that it was sent."""
    if keys[1:2] != ("header",) or (len(keys) > 2 and keys[2] not in _TASK_HEADERS):
        return False
    owner = graph.graph_plan.by_alias.get(keys[0])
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
    return text.startswith("${") and lookup is not None and not fill_settings(text, lookup)


def _is_empty(value: Value) -> bool:
    return value is None or (type(value) in (dict, list) and not value)


def _holds_empty(value: Value) -> bool:
    inside = value.values() if type(value) is dict else value if type(value) is list else ()
    return _is_empty(value) or any(map(_holds_empty, inside))

"""Statements as closures over the state. One that concerns the walk returns an order, and the skill carries it out."""

from collections.abc import Callable
from typing import NoReturn

from engine.base.errors import Problem, Site, clip
from engine.base.records import record
from engine.base.text_forms import variable_form
from engine.language.mappings import RESERVED_PROPERTIES, first_key
from engine.language.model import Graph, Node, unknown_node
from engine.language.numbers import parse_whole
from engine.language.paths import parse_path, path_of
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import parse_key
from engine.language.state import State
from engine.language.statements import (
    NEXT,
    SINK,
    Compute,
    Delay,
    If,
    MappingStatement,
    Next,
    Reset,
    if_target,
    next_target,
    reset_names,
)
from engine.language.templates import Template
from engine.runtime.compile.expressions import compile_formula
from engine.runtime.compile.lost_digits import check_result
from engine.runtime.compile.mappings import (
    Action,
    compile_mapping,
    compile_target,
    compile_writer,
    failing_line,
    map_slot,
)
from engine.runtime.compile.operands import Evaluator, shown
from engine.runtime.compile.sources import compile_source, compile_template


@record
class Verdict:
    """An IF was evaluated."""

    condition: bool
    target: str  # as written
    jumps: bool


@record
class Destination:
    """A NEXT named where to go after the list."""

    target: str


@record
class Resetting:
    """A RESET named these nodes."""

    nodes: tuple[Node, ...]


def compile_statement(entry: Entry, runner: NodePlan, graph_plan: GraphPlan) -> Action:
    """The line as `runner` runs it. Mistakes are raised when it is called, and the caller places them."""
    action = _action(entry, runner, graph_plan)
    if entry.with_capitals is None:
        return action
    message = f"Because the node has an EXECUTE, this runs in lower case: {clip(entry.text, 200)}"
    return _warning(action, "execute-case", entry.site, message, "Move the statement to a node that has no EXECUTE.")


def _action(entry: Entry, runner: NodePlan, graph_plan: GraphPlan) -> Action:
    statement, site = entry.statement, entry.site
    node, graph = runner.node, graph_plan.graph
    match statement:
        case Compute():
            return _compute(statement, compile_formula(entry, statement.keyword, runner, graph), entry, node)
        case If():
            return _if(statement, compile_formula(entry, "if", runner, graph), site, graph)
        case MappingStatement():
            return compile_mapping(entry, graph.nodes)
        case Next():
            return _from_template(statement.target, site, lambda text: _next(text, site))
        case Reset():
            return _from_template(statement.names, site, lambda text: _reset(text, site, graph_plan))
        case Delay():
            return _from_template(statement.milliseconds, site, lambda text: _delay(text, statement, site, node))
        case None:
            return failing_line(entry)
    return _giving(None)  # a BEGIN or END that cuts nothing


def _giving(order: object) -> Action:
    return lambda state: order


def _warning(action: Action, code: str, site: Site, message: str, fix: str) -> Action:
    def warn_first(state: State) -> object:
        state.host.warn(code, site, message, fix)
        return action(state)

    return warn_first


def _from_template(template: Template, site: Site, read: Callable[[str], Action]) -> Action:
    """Fixed text is read once, here. Text with variables is read each time it is filled."""
    if template.is_fixed:
        return read(template.text)
    fill = compile_template(template, site)
    return lambda state: read(fill(state))(state)


def _compute(statement: Compute, evaluate: Evaluator, entry: Entry, node: Node) -> Action:
    site, name, target = entry.site, statement.name, f"{node.alias}.result.{statement.name}"
    write, path = compile_target(target, site), parse_path(target)
    text, parent_text, key = (path and map_slot(path)) or ("", "", "")  # no open map has the empty path

    def warn_of_size(state: State, value: float) -> None:
        if value - value:  # NaN for NaN and the infinities, else zero
            message = f"{clip(name)} is {shown(value)}, which is null in JSON and fails as an operand"
            state.host.warn("not-finite", site, message, "Use an IF to rule out a zero divisor or a bad argument.")
        elif entry.expression is not None:
            check_result(state, site, entry.expression, name, value)

    def compute(state: State) -> None:
        value = evaluate(state)
        if not -9e15 < value < 9e15:  # NaN too
            warn_of_size(state, value)
        # The shortcut of `compile_writer`, in line, for a value that is always a number or a boolean.
        # Calling it adds 4% to a for_each sum, which is more room than `loop-10k` has.
        parent = state.open_maps.get(parent_text)
        if parent is not None and text not in state.open:
            parent[key] = value
        else:
            write(state, value)

    action = (lambda state: write(state, evaluate(state))) if statement.keyword == "decimal" else compute
    if not (name.startswith(("model.", "output.", f"{node.alias}.result.")) or "{" in name):
        return action
    fix = f"Use a plain name, then copy the value: MAPPING: {node.alias}.result.NAME -> TARGET."
    return _warning(action, "result-name", site, f"This {statement.keyword.upper()} writes to {clip(target)}", fix)


def _if(statement: If, holds: Evaluator, site: Site, graph: Graph) -> Action:
    yes, no = _plain_verdict(statement.then, True, graph), _plain_verdict(statement.otherwise, False, graph)
    if yes and no and not statement.indented:  # most IFs
        return lambda state: yes if holds(state) else no
    return _general_if(statement, holds, site, graph)


def _plain_verdict(target: Template, condition: bool, graph: Graph) -> Verdict | None:
    """If the target is `next` or a node's name, and so has no variable and no text after it."""
    jumps = target.text.lower() != NEXT
    return Verdict(condition, target.text, jumps) if not jumps or graph.find(target.text) else None


def _general_if(statement: If, holds: Evaluator, site: Site, graph: Graph) -> Action:
    then = _from_template(statement.then, site, lambda text: _branch(text, True, site, graph))
    otherwise = _from_template(statement.otherwise, site, lambda text: _branch(text, False, site, graph))
    targets = (("THEN", statement.then), ("ELSE", statement.otherwise))
    guards = [_require_target(label, target, site) for label, target in targets if not target.is_fixed]

    def decide(state: State) -> object:
        for guard in guards:
            guard(state)
        return then(state) if holds(state) else otherwise(state)

    if not statement.indented:
        return decide
    return _warning(decide, "not-portable", site, "Mercury misreads an indented THEN: or ELSE:", "Remove the indent.")


def _require_target(label: str, target: Template, site: Site) -> Action:
    """Both targets must be filled in. The one not taken may well lack a value, so this reports none."""
    readers = [compile_source(parse_key(part.key), site, optional=True, borrowed=True) for part in target.variables]
    has_text = any(part.strip() if isinstance(part, str) else part.wrapped for part in target.parts)

    def guard(state: State) -> None:
        values = [read(state) for read in readers]
        if not has_text and not any(variable_form(value).strip() for value in values):
            message = f"The target {label}: {clip(target.text)} is empty"
            raise Problem("incomplete-if", message, "Give both targets a node's name or next, even the one not taken.")

    return guard


def _branch(text: str, condition: bool, site: Site, graph: Graph) -> Action:
    target = if_target(text)
    jumps = target.lower() != NEXT
    if jumps and graph.find(target) is None:
        return lambda state: _refuse_target(target, graph)
    return _ignoring(text, target, site, _giving(Verdict(condition, target, jumps)))


def _refuse_target(target: str, graph: Graph) -> NoReturn:
    problem = unknown_node(target, graph.nodes)
    if target == SINK:
        problem.fix = "Only NEXT can end a branch. Write next here, and NEXT: .sink as the following statement."
    elif target.endswith(":"):
        problem.fix = "A target is a node's name. Write next here, and the other statement after the IF."
    raise problem


def _next(text: str, site: Site) -> Action:
    target = next_target(text)
    return _ignoring(text, target, site, _giving(Destination(target) if target else None))


def _ignoring(text: str, target: str, site: Site, action: Action) -> Action:
    rest = text.partition(target)[2].strip(" ,\t\r\n") if target else ""
    if not rest:
        return action
    message = f"The target is {clip(target)}, and the text after it is ignored: {clip(rest)}"
    fix = "Name one node, and write anything else as a statement of its own."
    return _warning(action, "ignored-target-text", site, message, fix)


def _reset(text: str, site: Site, graph_plan: GraphPlan) -> Action:
    names = dict.fromkeys(reset_names(text))
    nodes = tuple(node for name in names if (node := graph_plan.graph.find(name)) and node.alias == name)
    action = _giving(Resetting(nodes))
    lost = [path for node in nodes for path in _properties_in_use(node, graph_plan)]
    if not lost:
        return action
    message = f"RESET removes a node's properties for the rest of the run, and the graph uses {clip(', '.join(lost))}"
    return _warning(action, "reset-drops-properties", site, message, "Keep them in a node that is not reset.")


def _properties_in_use(node: Node, graph_plan: GraphPlan) -> list[str]:
    keys = [first_key(key) for key in node.properties if node.skill is None or key not in RESERVED_PROPERTIES]
    return [f"{node.alias}.{key}" for key in dict.fromkeys(keys) if (node.alias, key) in graph_plan.read_heads]


def _delay(text: str, statement: Delay, site: Site, node: Node) -> Action:
    milliseconds = parse_whole(text)
    if milliseconds is not None and milliseconds >= 0:
        write = compile_writer(path_of(node.alias, "delay"), site)
        return lambda state: write(state, milliseconds)
    if text == "null" and not statement.milliseconds.is_fixed:
        return _giving(None)  # already reported as a source with no value
    fix = "Give whole milliseconds, as in DELAY: 2000. To calculate them, COMPUTE first."
    return _warning(_giving(None), "bad-constant", site, f"The delay '{clip(text)}' is ignored", fix)

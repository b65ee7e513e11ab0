"""Lowering the statements of a graph.math node: each alone, then with EXECUTE expanded and cut into blocks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from types import NoneType

from engine.base.errors import Problem
from engine.language.decimals import ROUNDING_MODES
from engine.language.expressions import Keyword, parse_expression
from engine.language.model import MATH, unknown_node
from engine.language.plan.entry import ERROR_SOURCE, Entry, Names
from engine.language.plan.keys import keys_of
from engine.language.plan.mapping_lines import take_mapping
from engine.language.plan.node_plan import Blocks, Form, Neighbours, NodePlan, Route
from engine.language.plan.reads import variable_reads
from engine.language.precision import PRECISION, bad_precision, parse_places
from engine.language.statements import (
    NEXT,
    SINK,
    Begin,
    Compute,
    Delay,
    End,
    Execute,
    If,
    MappingStatement,
    Next,
    Reset,
    Statement,
    if_target,
    keyword_of,
    next_target,
    parse_statement,
    reset_names,
    working_keywords,
)
from engine.language.templates import Template, query_variable_problem, scan_variables

_ROUNDING_MODE = re.compile(rf"""(?<=,)\s*(['"]?)(?:{"|".join(ROUNDING_MODES)})\1\s*(?=\))""", re.IGNORECASE)


def always_jumps(entry: Entry) -> bool:
    """Whether this is an IF that names a node on both sides."""
    return len(entry.names) == 2 and type(entry.statement) is If


def finish_statements(plan: NodePlan) -> None:
    plan.refusals = _refusals(plan)
    if plan.by_key.get(PRECISION):
        plan.places = parse_places(plan.text(PRECISION))
        if plan.places is None:
            plan.refusals = [bad_precision(plan.text(PRECISION), plan.alias), *plan.refusals]
    _arrange(plan, plan.statements)


def expand_executes(plan: NodePlan, neighbours: Neighbours) -> None:
    expanded: list[Entry] = []
    modules: dict[str, NodePlan] = {}
    refusals = list(plan.refusals)
    for entry in plan.statements:
        if type(entry.statement) is not Execute:
            expanded.append(entry)
            continue
        try:
            module = _module(entry, neighbours)
            if module.key not in modules:
                modules[module.key] = module
                refusals += module.refusals
            if len(expanded) + len(module.statements) > plan.limits.loop_items:
                raise plan.limits.exceeded("loop_items", "EXECUTE brings in too many statements")
            expanded += module.statements
        except Problem as problem:
            refusals.append(problem.at(entry.site).again())
    plan.modules, plan.refusals = list(modules.values()), refusals
    _arrange(plan, expanded)


def _statement(entry: Entry, plan: NodePlan) -> None:
    if plan.runs_in_lower_case and keyword_of(entry.text, plan.dialect) and entry.text != entry.text.lower():
        as_written = replace(entry)
        _parse(as_written, plan)
        entry.text = entry.text.lower()
        if as_written.statement and _case_matters(as_written.statement):
            entry.with_capitals = as_written
    _parse(entry, plan)


def _parse(entry: Entry, plan: NodePlan) -> None:
    try:
        entry.statement = statement = parse_statement(entry.text, plan.dialect)
        if type(statement) is MappingStatement:
            take_mapping(entry, statement.mapping, plan)
            return
        if type(statement) is If:
            _take_if(entry, statement, plan)
        elif type(statement) is Compute:
            entry.writes = keys_of(f"result.{statement.name}")
            _take_expression(entry, statement.expression, plan, statement.keyword)
        elif type(statement) is Next:
            name = next_target(statement.target.text)
            entry.names = () if name in ("", NEXT, SINK) else (("NEXT", name),)
            entry.reads = variable_reads(statement.target.parts)
        elif type(statement) is Reset:
            entry.names, entry.reads = _reset_names(statement.names), variable_reads(statement.names.parts)
        elif type(statement) is Delay:
            entry.reads = variable_reads(statement.milliseconds.parts)
        elif type(statement) is Execute:
            entry.names = (("EXECUTE", statement.node),)
        if plan.dialect.no_query_variables and (problem := query_variable_problem(entry.text)):
            entry.statement = entry.expression = None
            raise problem
    except Problem as problem:
        entry.problem = problem.again()


def _take_if(entry: Entry, statement: If, plan: NodePlan) -> None:
    for word, target in (("THEN", statement.then), ("ELSE", statement.otherwise)):
        if (name := if_target(target.text)).lower() != NEXT:
            entry.names += ((word, name),)
        if "{" in target.text:
            entry.reads += variable_reads(target.parts)
    _take_expression(entry, statement.condition, plan, "if")


def _take_expression(entry: Entry, text: str, plan: NodePlan, keyword: Keyword) -> None:
    """An expression that does not parse here still may, once the formulas that it names are pasted in."""
    entry.formula = text
    try:
        entry.expression = parse_expression(text, plan.limits, plan.dialect, keyword)
    finally:
        bindings = entry.expression.bindings if entry.expression else None
        variables = scan_variables(text) if bindings is None else [binding.variable for binding in bindings]
        entry.reads += variable_reads(variables)


def _reset_names(names: Template) -> Names:
    """Any variable but {error.source} stands as `{}`."""
    text = ""
    for part in names.parts:
        text += part if isinstance(part, str) else ERROR_SOURCE if part.key == "error.source" else "{}"
    return tuple([("RESET", name) for name in reset_names(text)])


def _case_matters(statement: Statement) -> bool:
    """Keywords, rounding modes and the targets of jumps match in any case. All else does not."""
    match statement:
        case If():
            variables = (*statement.then.variables, *statement.otherwise.variables)
            text = statement.condition + "".join(variable.key for variable in variables)
        case Next():
            text = "".join(variable.key for variable in statement.target.variables)
        case Execute():
            text = ""
        case Compute(keyword="decimal"):
            text = _ROUNDING_MODE.sub("", statement.text.partition(":")[2])
        case _:
            text = statement.text.partition(":")[2]
    return text != text.lower()


def _refusals(plan: NodePlan) -> Sequence[Problem]:
    if not plan.statements:
        lack = "has no entries" if plan.properties.get("statement") in (None, []) else "is not a list of statements"
        fix = "Write each on its own line, with the brackets: statement[]=COMPUTE: NAME -> EXPRESSION."
        return [Problem("missing-property", f"The property 'statement' {lack}", fix, node=plan.alias)]
    if If in plan.kinds and NoneType not in plan.kinds:
        return ()
    faulty = [(entry, entry.problem) for entry in plan.statements if entry.problem and not entry.statement]
    if unknown := [
        problem.again().at(entry.site) for entry, problem in faulty if keyword_of(entry.text, plan.dialect) is None
    ]:
        return unknown
    working = working_keywords(plan.dialect)
    if If in plan.kinds or any(keyword_of(entry.text, plan.dialect) in working for entry in plan.statements):
        return ()
    *others, last = map(str.upper, working)
    message = f"A graph.math node needs at least one {', '.join(others)} or {last}"
    fix = "To map only, use skill=graph.data.mapper with mapping[]. To jump only, add DELAY: 0."
    return [Problem("bad-statement", message, fix, node=plan.alias)]


def _module(execute: Entry, neighbours: Neighbours) -> NodePlan:
    name = execute.names[0][1]
    node = neighbours.graph.find(name)
    if node is None:
        raise unknown_node(name, neighbours.graph.nodes)
    if neighbours.skill_of(node) != MATH:
        message = f"EXECUTE borrows the statements of a graph.math node, and {node.alias} is not one"
        raise Problem("bad-statement", message, f"Connect to {node.alias}, or jump there with NEXT: {node.alias}.")
    module = neighbours.alone(node, MATH)
    if module.executes:
        message = f"{node.alias} cannot be executed, because it has an EXECUTE itself"
        raise Problem("bad-statement", message, "List every EXECUTE in the calling node.")
    return module


def _arrange(plan: NodePlan, statements: Sequence[Entry]) -> None:
    plan.expanded = statements
    if plan.iterates:
        plan.blocks = before, repeated, after = _blocks(statements)
        plan.steps = [*before, *plan.lines("for_each"), *repeated, *after]
    else:
        plan.blocks, plan.steps = Blocks(statements), statements
    if statements and plan.key != "end":
        plan.route = _route(plan)


def _blocks(statements: Sequence[Entry]) -> Blocks:
    """Markers that cut nothing stay in their block, and do nothing."""
    kinds = [type(entry.statement) for entry in statements]
    if Begin not in kinds:
        return Blocks((), statements)
    begin = kinds.index(Begin)
    end = [*kinds, End].index(End, begin)
    return Blocks(statements[:begin], statements[begin + 1 : end], statements[end + 1 :])


def _route(plan: NodePlan) -> Route:
    before, repeated, after = plan.blocks
    names: list[str] = []
    falls = past_the_items = _goes_on(before, names)
    if falls and plan.iterates:
        past_the_items = _goes_on(repeated, names)
        falls = _goes_on(after, names)
    fixed: dict[str, None] = {}  # in order, and each once
    retries = anywhere = False
    for name in names:
        if name == ERROR_SOURCE:
            retries = True
        elif "{" in name:
            anywhere = True
        else:
            fixed[name.lower()] = None
    if_empty = falls and not past_the_items
    return Route(plan.key, "step", falls and past_the_items, tuple(fixed), "", retries, anywhere, if_empty)


def _goes_on(block: Sequence[Entry], names: list[str]) -> bool:
    """Whether the block can end without a jump. Adds the targets of its jumps to `names`."""
    destination = NEXT
    for entry in block:
        if type(entry.statement) is If:
            for _, name in entry.names:
                names.append(name)
            if always_jumps(entry):
                return False
        elif type(entry.statement) is Next:
            destination = next_target(entry.statement.target.text) or destination
    if destination != NEXT:
        names.append(destination)
    return destination == NEXT


STATEMENT = Form("statement", _statement)

"""Expressions as closures. Mistakes in them are raised when they are evaluated, not here."""

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language.decimals import plain_text, scale_of
from engine.language.expressions import Expression, Keyword, parse_pasted
from engine.language.expressions.names import rounded_places
from engine.language.formulas import find_formulas
from engine.language.model import Graph
from engine.language.paths import find
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.precision import overridden_round
from engine.language.state import State
from engine.runtime.compile.arithmetic import truth
from engine.runtime.compile.decimal_terms import DecimalCompiler
from engine.runtime.compile.mappings import failing_line
from engine.runtime.compile.operands import BOOLEAN, Evaluator, Operand, Scope, shown
from engine.runtime.compile.sources import failing
from engine.runtime.compile.terms import TermCompiler


def compile_expression(expression: Expression, site: Site, keyword: Keyword, places: int | None = None) -> Evaluator:
    """What the statement stores, or an IF's boolean. A DECIMAL keeps at most `places`, or else what the host says."""
    compiler = (DecimalCompiler if expression.exact else TermCompiler)(expression, site)
    scope, operand = compiler.scope, compiler.whole()
    if keyword == "decimal":
        return _as_text(scope, scope.number(operand), places)
    return _stored(scope, operand) if keyword == "compute" else scope.truth(operand)


def compile_formula(entry: Entry, keyword: Keyword, runner: NodePlan, graph: Graph) -> Evaluator:
    """The line's expression as `runner` runs it, with any formulas from the graph's properties pasted in."""
    site = entry.site
    formulas = find_formulas(entry.formula, graph, runner.dialect)
    if not formulas:
        if entry.expression is None:
            return failing_line(entry)
        return compile_expression(entry.expression, site, keyword, runner.places)

    def build(pasted: dict[str, str]) -> Evaluator:
        try:
            return compile_expression(parse_pasted(entry.formula, pasted, runner.limits), site, keyword)
        except Problem as problem:
            return failing(problem)

    usual = build(formulas)

    def evaluate(state: State) -> Value:
        # No mapping can change a formula, but RESET can remove it.
        intact = {key: formula for key, formula in formulas.items() if find(state.root, key) == formula}
        return usual(state) if len(intact) == len(formulas) else build(intact)(state)

    return evaluate


def _as_text(scope: Scope, number: Evaluator, places: int | None) -> Evaluator:
    is_rounded = rounded_places(scope.expression.root, scope.expression) is not None

    def as_text(state: State) -> str:
        value, kept = number(state), state.host.decimal_places() if places is None else places
        if is_rounded and (asked := scale_of(value)) > kept:
            message, fix = overridden_round(str(asked), kept, scope.site.node)
            state.host.warn("precision-overrides-round", scope.site, message, fix)
        return plain_text(value, kept)

    return as_text


def _stored(scope: Scope, operand: Operand) -> Evaluator:
    if not scope.expression.stores_truth:
        return scope.number(operand)
    if operand.kinds <= BOOLEAN:
        return operand.evaluate
    fix = f"COMPUTE the test alone first, then choose by it: {{{scope.site.node}.result.test}} ? 10 : 20."
    if scope.dialect.numeric_ternaries:
        fix = "To store a number, choose it with a ternary: TEST ? 10 : 20."

    def as_boolean(state: State) -> bool:
        value = operand.evaluate(state)
        if type(value) is not bool:
            message = f"{shown(value)} is stored as {shown(truth(value))}: the expression has one of < > == != ! && ||"
            state.host.warn("compute-is-boolean", scope.site, message, fix)
        return truth(value)

    return as_boolean

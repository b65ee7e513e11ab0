"""Finding the differences in an expression of COMPUTE or IF.

A caller can send any value, so nearly every expression could differ. These go by what the graph itself shows.
"""

from engine.analysis.dialects.surroundings import Kind, Surroundings
from engine.base.records import record
from engine.language.decimals import canonical
from engine.language.dialects import MERCURY_4_11
from engine.language.expressions import Expression
from engine.language.expressions.modes import has_ternary
from engine.language.expressions.names import built_in
from engine.language.expressions.tree import (
    CONNECTIVES,
    EQUALITIES,
    ORDERINGS,
    Alone,
    Call,
    Chain,
    Choice,
    Joined,
    Name,
    Number,
    String,
    Term,
    Unary,
    children,
    gives_boolean,
    needed_variables,
)
from engine.language.formulas import find_formulas
from engine.language.plan.entry import Entry
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import Compute

_COMPOUND = frozenset({Call, Chain, Choice, Unary})
_WITH_A_DOMAIN = ("sqrt", "log", "log10", "asin", "acos", "exp")


@record
class Calculation:
    plan: NodePlan
    entry: Entry
    expression: Expression
    terms: list[Term]  # those that have others inside
    graph: Surroundings

    @classmethod
    def of(cls, plan: NodePlan, entry: Entry, expression: Expression, graph: Surroundings) -> "Calculation":
        terms = [expression.root] if type(expression.root) in _COMPOUND else []
        for term in terms:  # it grows meanwhile
            for child in children(term):
                if type(child) in _COMPOUND:
                    terms.append(child)
        return cls(plan, entry, expression, terms, graph)


def numeric_ternaries(line: Calculation) -> bool:
    return type(line.entry.statement) is Compute and line.expression.logical and has_ternary(line.expression.text)


def strict_booleans(line: Calculation) -> bool:
    numbers = _needed_as_numbers(line)
    for term in numbers:  # it grows meanwhile
        if type(term) is Alone:
            if "boolean" in line.graph.kinds_at(term.variable.key):
                return True
        elif type(term) is Choice:
            numbers += [*(value for _, value in term.branches), term.otherwise]
        elif type(term) is not Number and gives_boolean(term):
            return True
    return any(map(_is_chained_ordering, line.terms))


def finite_arithmetic(line: Calculation) -> bool:
    """An overflow of + or * is left out: it takes numbers with hundreds of digits."""
    for term in line.terms:
        if type(term) is Chain:
            for operator, right in zip(term.operators, term.operands[1:], strict=True):
                if operator in ("/", "%") and not _magnitude(right):
                    return True
                if operator == "**" and not _is_whole(right):
                    return True
        elif type(term) is Call:
            name, arguments = _function(term), term.arguments
            if name in _WITH_A_DOMAIN or (name in ("min", "max") and not arguments):
                return True
            if name == "pow" and not (arguments and _is_whole(arguments[-1])):
                return True
    return False


def decimal_text_comparison(line: Calculation) -> bool:
    for term in line.terms:
        if type(term) is Chain and (term.operators[0] in ORDERINGS or term.operators[0] in EQUALITIES):
            left, right = _kinds(term.operands[0], line.graph), _kinds(term.operands[1], line.graph)
            if ("text" in left and right - {"boolean"}) or ("text" in right and left - {"boolean"}):
                return True
            if "unknown" in left and "unknown" in right:
                return True
    return False


def round_half_away(line: Calculation) -> bool:
    return any(
        _function(term) == "round" and any(map(_can_be_negative, term.arguments))
        for term in line.terms
        if type(term) is Call
    )


def required_variables(line: Calculation) -> bool:
    needed = needed_variables(line.expression.root)
    spared = [each.variable.key for each in line.expression.bindings if each.variable.key not in needed]
    return not all(line.graph.is_surely_present(path, line.plan, line.entry) for path in spared)


def bare_text_in_strings(line: Calculation) -> bool:
    return any(
        type(each.term) is String and each.term.quote == '"' and each.variable.wrapped
        for each in line.expression.bindings
    )


def checked_text_variables(line: Calculation) -> bool:
    return any(type(each.term) is Joined and "." in _own_text(each.term) for each in line.expression.bindings)


def has_formula(entry: Entry, graph: Surroundings) -> bool:
    """The other half of `checked_text_variables`. Such an expression may not parse until its formula is pasted in."""
    if all(not read.keys or read.keys[0] in NAMESPACES for read in entry.reads):
        return False
    return bool(find_formulas(entry.formula, graph.graph_plan.graph, MERCURY_4_11))


def _needed_as_numbers(line: Calculation) -> list[Term]:
    is_stored = not line.expression.stores_truth and type(line.entry.statement) is Compute
    needed = [line.expression.root] if is_stored else []
    for term in line.terms:
        if type(term) is Chain and term.operators[0] not in CONNECTIVES and term.operators[0] not in EQUALITIES:
            if String not in map(type, term.operands):  # else it joins or compares texts
                needed += term.operands
        elif type(term) is Call:
            needed += term.arguments
        elif type(term) is Unary and term.operators[-1] != "!":
            needed.append(term.operand)
    return needed


def _kinds(term: Term, graph: Surroundings) -> set[Kind]:
    """Empty for a word, since only text that spells a decimal is compared in another way."""
    if type(term) is Alone:
        return graph.kinds_at(term.variable.key)
    if type(term) is String:
        fixed = _own_text(term)
        return {"text"} if canonical(fixed) is not None or (term.parts and not fixed) else set()
    return {"boolean" if type(term) is not Number and gives_boolean(term) else "number"}


def _own_text(term: String | Joined) -> str:
    return "".join(part for part in term.parts if type(part) is str)


def _is_chained_ordering(term: Term) -> bool:
    return type(term) is Chain and term.operators[0] in ORDERINGS and len(term.operators) > 1


def _is_whole(term: Term) -> bool:
    return type(term) is Number and term.value.is_integer()


def _magnitude(term: Term) -> float | None:
    """Of a number that is written out, with any sign."""
    if type(term) is Unary and "!" not in term.operators:
        return _magnitude(term.operand)
    return term.value if type(term) is Number else None


def _function(call: Call) -> str:
    return built_in(call.callee) if type(call.callee) is Name else ""


def _can_be_negative(term: Term) -> bool:
    if type(term) is Chain:
        return "-" in term.operators or any(map(_can_be_negative, term.operands))
    return not (type(term) is Number or (type(term) is Call and _function(term) in ("abs", "sqrt", "random")))

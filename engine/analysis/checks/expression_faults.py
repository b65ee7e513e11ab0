"""Finding the mistakes in one expression, for the two rules on expressions."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.number_faults import number_faults
from engine.base.errors import Problem, clip
from engine.language.expressions import Expression, parse_expression
from engine.language.expressions.hints import NULL_TEST
from engine.language.expressions.names import mode_term, term_problem
from engine.language.expressions.tokens import arithmetic_text, mask_variables
from engine.language.expressions.tree import (
    EQUALITIES,
    ORDERINGS,
    Alone,
    Call,
    Chain,
    Choice,
    Name,
    Number,
    String,
    Term,
    Unary,
    gives_boolean,
    walk_term,
)
from engine.language.paths import parse_path
from engine.language.plan.entry import Entry
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import Compute
from engine.language.templates import is_logical, scan_variables

UNSET_SETTING = re.compile(r"\$\{([^}:]{0,200})\}")
_HABITS = re.compile(r"""'[^']*'|"[^"]*"|(\b(?i:and|or)\b|[=!]==|<>|(?<![<>=!])=(?![<>=])|\^)""")
_OURS = {"and": "&&", "or": "||", "===": "==", "!==": "!=", "<>": "!=", "=": "==", "^": "**"}


def may_hold_formulas(entry: Entry, plan: NodePlan) -> bool:
    if plan.dialect.checked_text_variables or is_logical(entry.formula):
        return False
    paths = (read.keys for read in entry.reads)
    return any(len(keys) > 1 and keys[0] not in NAMESPACES and keys[1] != "result" for keys in paths)


def syntax_report(entry: Entry, problem: Problem) -> Report:
    text = entry.formula
    habits = _HABITS.finditer(mask_variables(text, scan_variables(text)))
    mended = _edited(text, [(*habit.span(), _OURS[habit[1].lower()]) for habit in habits if habit[1]])
    try:
        parse_expression(mended)
    except Problem:
        mended = text
    return report_line(entry, "bad-expression", problem.message, problem.fix, _with_formula(entry, mended))


def expression_faults(plan: NodePlan, entry: Entry, expression: Expression) -> Iterator[Report]:
    bare: list[tuple[Name, Problem]] = []
    modes: set[tuple[int, int]] = set()  # where each rounding mode stands: it is a word, and its round() answers for it
    for term in expression.walk():
        if type(term) is Alone or type(term) is Number or (modes and (term.start, term.end) in modes):
            continue
        if expression.exact and (mode := mode_term(term, expression)):
            modes.add((mode.start, mode.end))
        if type(term) is Chain:
            yield from _comparison_faults(entry, expression, term)
        elif isinstance(term, String):
            yield from _quoting_faults(entry, expression, term)
        elif problem := term_problem(term, expression):
            if problem.code == "missing-braces" and isinstance(term, Name):
                bare.append((term, problem))
            else:
                yield report_line(entry, "bad-expression", problem.message, problem.fix)
    if bare:
        yield _missing_braces(plan, entry, expression, bare)
    if type(entry.statement) is Compute:
        yield from _stored_faults(plan, entry, entry.statement, expression)
    yield from number_faults(entry, expression)


def _missing_braces(plan: NodePlan, entry: Entry, expression: Expression, bare: list[tuple[Name, Problem]]) -> Report:
    computed = {other.statement.name for other in plan.statements if isinstance(other.statement, Compute)}
    edits = []
    for term, _ in bare:
        if term.name in computed:
            edits.append((term.start, term.end, f"{{{plan.alias}.result.{term.name}}}"))
        elif "." in term.name and expression.text[term.start - 1 : term.start] != "-":
            edits.append((term.start, term.end, f"{{{term.name}}}"))
    problem = bare[0][1]
    if len(edits) < len(bare) or re.search(r"\w-\w", expression.text[bare[0][0].start : bare[0][0].end + 2]):
        return report_line(entry, "missing-braces", problem.message, problem.fix)
    mended = _with_formula(entry, _edited(expression.text, edits)) if expression.text == entry.formula else None
    return report_line(entry, "missing-braces", problem.message, f"Write {edits[0][2]} to read it.", mended)


def _quoting_faults(entry: Entry, expression: Expression, term: String) -> Iterator[Report]:
    variable = next((part for part in term.parts if not isinstance(part, str) and part.wrapped), None)
    if variable and term.quote == "'" and not expression.dialect.bare_text_in_strings:
        name = f"{{{clip(variable.key)}}}"
        message = f"{name} stands inside '…', but a text value brings its own quotes, and Mercury then fails"
        bare = _edited(expression.text, [(term.start, term.end, expression.text[variable.start : variable.end])])
        fix = f"Write {name} with no quotes around it, and join text with +."
        yield report_line(
            entry, "bad-expression", message, fix, _with_formula(entry, bare) if len(term.parts) == 1 else None
        )


def _comparison_faults(entry: Entry, expression: Expression, chain: Chain) -> Iterator[Report]:
    first = chain.operators[0]
    if first in ORDERINGS and len(chain.operators) > 1:
        a, b, c = (clip(expression.source(operand)) for operand in chain.operands[:3])
        message = f"Comparisons do not chain: this compares the true or false of {a} {first} {b} with {c}"
        code = "bad-expression" if expression.dialect.strict_booleans else "chained-comparison"
        yield report_line(entry, code, message, f"Write {a} {first} {b} && {b} {chain.operators[1]} {c}.")
    elif first in EQUALITIES and type(chain.operands[0]) is String and type(chain.operands[1]) is String:
        for one, other in (chain.operands[:2], chain.operands[1::-1]):
            if expression.dialect.required_variables and _tests_presence(one, other):
                message = f"This cannot test for a missing value: {clip(expression.source(one))} fails if there is none"
                yield report_line(entry, "text-comparison", message, f"Write {NULL_TEST}.")
            elif not expression.dialect.bare_text_in_strings and _is_quoted_variable(one) and _is_plain_word(other):
                name = expression.source(one)[1:-1]
                message = f"In double quotes {clip(name)} gains apostrophes, so it never equals this word"
                bare = _with_formula(entry, _edited(expression.text, [(one.start, one.end, name)]))
                yield report_line(
                    entry, "text-comparison", message, f"Write {clip(name)} with no quotes around it.", bare
                )


def _tests_presence(one: Term, other: Term) -> bool:
    is_variable = isinstance(one, String) and len(one.parts) == 1 and _has_variable(one)
    return is_variable and isinstance(other, String) and other.parts == ("null",)


def _is_quoted_variable(term: Term) -> bool:
    return isinstance(term, String) and term.quote == '"' and [type(part) is str for part in term.parts] == [False]


def _is_plain_word(term: Term) -> bool:
    """Text that no missing value, number, boolean, list or map is written as."""
    if not isinstance(term, String) or not all(type(part) is str for part in term.parts):
        return False
    text = "".join(map(str, term.parts))
    return (
        text not in ("null", "NaN", "inf", "-inf") and text[:1] not in ("'", "[", "{") and arithmetic_text(text) is None
    )


def _stored_faults(plan: NodePlan, entry: Entry, statement: Compute, expression: Expression) -> Iterator[Report]:
    root, keyword = expression.root, statement.keyword.upper()
    if parse_path(f"result.{statement.name}") is None:
        message = f"'{clip(statement.name)}' cannot name a result"
        fix = f"Write {keyword}: NAME -> EXPRESSION, with a plain name first."
        yield report_line(entry, "bad-statement", message, fix)
    if gives_boolean(root) or statement.keyword != "compute":
        return
    if expression.stores_truth and isinstance(root, Choice | Chain | Unary | Call):
        test = next((expression.source(term) for term in walk_term(root) if gives_boolean(term)), "TEST")
        message = "A COMPUTE with a comparison anywhere in it stores true or false, never the number"
        fix = f"First write COMPUTE: test -> {clip(test)}, then put {{{plan.alias}.result.test}} in its place."
        if expression.dialect.numeric_ternaries:
            message = "A COMPUTE with one of < > == != ! && || and no ternary stores true or false, never the number"
            fix = f"Choose the number with a ternary: {clip(test)} ? A : B."
        yield report_line(entry, "compute-is-boolean", message, fix)
    elif not expression.stores_truth and _gives_text(root):
        fix = "Make text with MAPPING: and text(…), f:concat or f:ternary."
        if any(isinstance(term, String) and _has_variable(term) for term in walk_term(root)):
            fix = f"To calculate with a variable, remove the quotes around it. {fix}"
        yield report_line(
            entry, "bad-expression", "COMPUTE works only with numbers and booleans, and this has text", fix
        )


def _has_variable(term: String) -> bool:
    return any(type(part) is not str for part in term.parts)


def _gives_text(term: Term) -> bool:
    if isinstance(term, Choice):
        return any(map(_gives_text, (term.otherwise, *(value for _, value in term.branches))))
    if isinstance(term, Chain):
        return not gives_boolean(term) and any(map(_gives_text, term.operands))
    return isinstance(term, String)


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    pieces, position = [], 0
    for start, end, new in edits:
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]


def _with_formula(entry: Entry, formula: str) -> str | None:
    at = entry.written.find(entry.formula, entry.written.rfind("->") + 1 if entry.writes else 3)
    if at < 0 or formula == entry.formula:
        return None
    return entry.holding(entry.written[:at] + formula + entry.written[at + len(entry.formula) :])

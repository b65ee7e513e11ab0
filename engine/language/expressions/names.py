"""The built-in names, and what is wrong with any other."""

import math

from engine.base.errors import Problem, clip
from engine.base.suggest import nearest
from engine.language.decimals import ROUNDING_MODES, rounding_mode
from engine.language.expressions.hints import NULL_TEST
from engine.language.expressions.tree import Call, Expression, Joined, Member, Name, String, Term
from engine.language.mappings import first_key
from engine.language.other_ways import other_way

CONSTANTS = {"PI": math.pi, "E": math.e}
ARGUMENT_COUNTS: dict[str, int | None] = {  # None for any count
    **dict.fromkeys(("abs", "sqrt", "exp", "log", "log10", "floor", "ceil", "round"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan"), 1),
    **{"min": None, "max": None, "pow": 2, "random": 0},
}
DECIMAL_FUNCTIONS = ("abs", "floor", "ceil", "round", "min", "max", "pow")

_NULLS = frozenset({"null", "none", "nil", "undefined"})
_BY_PLUGIN = "Expressions have only numeric functions. Use a plugin first: MAPPING: f:NAME(PATH) -> model.x."


def built_in(name: Name) -> str:
    """The name without its optional `Math.`."""
    return name.name.removeprefix("Math.")


def term_problem(term: Term, expression: Expression) -> Problem | None:
    """Why this term fails whenever it is evaluated, if it does. The terms inside it are not looked at."""
    if expression.exact and (problem := _decimal_problem(term)):
        return problem
    match term:
        case Call(callee=Name() as callee) if expression.exact and built_in(callee) == "round":
            return None
        case Name() if built_in(term) not in CONSTANTS:
            return _name_problem(term)
        case Member():
            return Problem("bad-expression", f"Values have no members, such as .{clip(term.name)}", _BY_PLUGIN)
        case Call(callee=Name() as callee):
            return _call_problem(callee, len(term.arguments), expression)
        case Call():
            fix = _BY_PLUGIN if isinstance(term.callee, Member | Joined) else "To multiply, write * before the (."
            return Problem("bad-expression", f"{clip(expression.source(term.callee))} is not a function", fix)
    return None


def mode_term(term: Term, expression: Expression) -> Term | None:
    """The argument that names a rounding mode, if the term is a DECIMAL's round(). It is a word, not a value."""
    match term:
        case Call(callee=Name() as callee, arguments=(_, _, mode)) if expression.exact and built_in(callee) == "round":
            return mode
    return None


def rounded_places(term: Term, expression: Expression) -> Term | None:
    """The argument that gives the places, if the term is a DECIMAL's round()."""
    return term.arguments[1] if isinstance(term, Call) and mode_term(term, expression) else None


def unknown_mode(written: str) -> Problem:
    fix = f"Write one of {', '.join(ROUNDING_MODES)}, bare or in quotes. To read it from the state, write '{{PATH}}'."
    return Problem("bad-expression", f"{clip(written)} is not a rounding mode", fix)


def _decimal_problem(term: Term) -> Problem | None:
    """What a DECIMAL refuses that a COMPUTE does not, or refuses in other words."""
    inexact = "COMPUTE it first, and use that result as a variable here."
    if isinstance(term, Name) and built_in(term) in CONSTANTS:
        return Problem("bad-expression", f"{term.name} is not exact, so a DECIMAL cannot use it", inexact)
    if not (isinstance(term, Call) and isinstance(term.callee, Name)):
        return None
    name, count = built_in(term.callee), len(term.arguments)
    if name in ARGUMENT_COUNTS and name not in DECIMAL_FUNCTIONS:
        fix = f"It has {', '.join(DECIMAL_FUNCTIONS)}. {inexact}"
        return Problem("bad-expression", f"{name} is not exact, so a DECIMAL cannot use it", fix)
    if name != "round":
        return None
    if count != 3:
        message = f"In a DECIMAL, round takes 3 arguments, not {count}"
        return Problem("bad-expression", message, "Give the places and a mode, as in round(x, 2, HALF_UP).")
    match term.arguments[2]:
        case Name(name=word) | String(parts=(str() as word,)):
            return None if rounding_mode(word) else unknown_mode(word)
        case String(parts=(_, *_)):
            return None
    return unknown_mode("The third argument of round")


def _name_problem(term: Name) -> Problem:
    name, lower = clip(term.name), term.name.lower()
    if lower in _NULLS:
        message = f"Expressions have no {name}: a variable with no value fails before it can be compared"
        return Problem("bad-expression", message, f"Test for it first: {NULL_TEST}.")
    if built_in(term) in ARGUMENT_COUNTS:
        return Problem("bad-expression", f"{name} is a function, not a value", f"Call it: {name}(…).")
    if first_key(term.name) == "Math":
        return Problem("bad-expression", f"{name} is not a constant", "The constants are PI and E.")
    if lower in ("true", "false", "pi", "e"):
        spelling = lower if lower in ("true", "false") else lower.upper()
        return Problem("missing-braces", f"'{name}' is not a known name", f"Case counts: write {spelling}.")
    fix = f"Write {{{name}}} to read it."
    if "." not in term.name:
        fix = f"Write a full path in braces, such as {{model.{name}}} or {{NODE.result.{name}}}, or '{name}' for text."
    return Problem("missing-braces", f"'{name}' is a bare name, and only a name in braces reads the state", fix)


def _call_problem(callee: Name, count: int, expression: Expression) -> Problem | None:
    name = built_in(callee)
    if name not in ARGUMENT_COUNTS:
        if name.lower() == "not":
            fix = "Write ! for 'not'."
        elif name.lower() in ("int", "long", "float", "double", "number", "parseint", "parsefloat", "trunc"):
            fix = "Write a number bare, as in 5, and a variable alone. To drop a fraction, use floor(x)."
        elif name.lower() in ("text", "string", "boolean"):
            fix = "Constants are for mappings. Here write text in quotes, as in 'gold', and true or false bare."
        elif name.lower() not in ARGUMENT_COUNTS and (way := other_way(name)):
            fix = way
        elif near := nearest(name, ARGUMENT_COUNTS, cutoff=0.7):
            fix = f"Did you mean {near[0]}?"
        else:
            fix = f"They are {', '.join(ARGUMENT_COUNTS)}. {_BY_PLUGIN}"
        return Problem("bad-expression", f"{clip(callee.name)} is not one of the built-in functions", fix)
    wanted = ARGUMENT_COUNTS[name]
    if wanted is None and not count and expression.dialect.finite_arithmetic:
        return Problem("bad-expression", f"{name} takes at least 1 argument, not 0", f"Write {name}(x, y).")
    if wanted is None or wanted == count:
        return None
    fix = f"Write {name}({', '.join('xy'[:wanted])})."
    if name == "round":
        fix = "Write round(x), or round(x * 100) / 100 for two places."
    if name == "round" and expression.dialect.typed_statements:
        fix = "Write round(x). For places, use a DECIMAL statement, with round(x, 2, HALF_UP)."
    return Problem("bad-expression", f"{name} takes {wanted} argument{'s' * (wanted != 1)}, not {count}", fix)

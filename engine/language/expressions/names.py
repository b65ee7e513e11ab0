"""The built-in names, and what is wrong with any other."""

import math

from engine.base.errors import Problem, clip
from engine.base.suggest import nearest
from engine.language.expressions.hints import NULL_TEST
from engine.language.expressions.tree import Call, Expression, Joined, Member, Name, Term
from engine.language.mappings import first_key

CONSTANTS = {"PI": math.pi, "E": math.e}
ARGUMENT_COUNTS: dict[str, int | None] = {  # None for any count
    **dict.fromkeys(("abs", "sqrt", "exp", "log", "log10", "floor", "ceil", "round"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan"), 1),
    **{"min": None, "max": None, "pow": 2, "random": 0},
}

_NULLS = frozenset({"null", "none", "nil", "undefined"})
_BY_PLUGIN = "Expressions have only numeric functions. Use a plugin first: MAPPING: f:NAME(PATH) -> model.x."


def built_in(name: Name) -> str:
    """The name without its optional `Math.`."""
    return name.name.removeprefix("Math.")


def term_problem(term: Term, expression: Expression) -> Problem | None:
    """Why this term fails whenever it is evaluated, if it does. The terms inside it are not looked at."""
    match term:
        case Name() if built_in(term) not in CONSTANTS:
            return _name_problem(term)
        case Member():
            return Problem("bad-expression", f"Values have no members, such as .{clip(term.name)}", _BY_PLUGIN)
        case Call(callee=Name() as callee):
            return _call_problem(callee, len(term.arguments))
        case Call():
            fix = _BY_PLUGIN if isinstance(term.callee, Member | Joined) else "To multiply, write * before the (."
            return Problem("bad-expression", f"{clip(expression.source(term.callee))} is not a function", fix)
    return None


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


def _call_problem(callee: Name, count: int) -> Problem | None:
    name = built_in(callee)
    if name not in ARGUMENT_COUNTS:
        if name.lower() == "not":
            fix = "Write ! for 'not'."
        elif name.lower() in ("int", "long", "float", "double", "number", "parseint", "parsefloat", "trunc"):
            fix = "Write a number bare, as in 5, and a variable alone. To drop a fraction, use floor(x)."
        elif name.lower() in ("text", "string", "boolean"):
            fix = "Constants are for mappings. Here write text in quotes, as in 'gold', and true or false bare."
        elif near := nearest(name, ARGUMENT_COUNTS, cutoff=0.7):
            fix = f"Did you mean {near[0]}?"
        else:
            fix = f"They are {', '.join(ARGUMENT_COUNTS)}. {_BY_PLUGIN}"
        return Problem("bad-expression", f"{clip(callee.name)} is not one of the built-in functions", fix)
    wanted = ARGUMENT_COUNTS[name]
    if wanted is None or wanted == count:
        return None
    fix = f"Write {name}({', '.join('xy'[:wanted])})."
    if name == "round":
        fix = "Write round(x), or round(x * 100) / 100 for two places."
    return Problem("bad-expression", f"{name} takes {wanted} argument{'s' * (wanted != 1)}, not {count}", fix)

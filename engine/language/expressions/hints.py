"""What to say about a syntax error. Most are habits from other languages, and each has its own way out."""

import re

from engine.base.errors import Problem, clip
from engine.language.expressions.tokens import Token

NULL_TEST = "MAPPING: f:isNull(PATH) -> model.absent, then IF: {model.absent}"
OPERATORS = "The operators are + - * / % ** < <= > >= == != && || ! and ? :."

_CONTEXT = 30  # characters quoted from before the error
# Each pattern is tried where the error is, and may look behind. _STRAYS are for a character that starts no token.
_STRAYS = [
    (r"\$\{|\$\(|\$\w", "Write a variable as {input.body.x}, with no $: ${key} reads the configuration."),
    (r"\{f:", "Plugins do not run in expressions. Write MAPPING: f:… -> model.x first, then use {model.x}."),
    (r"\{[^}]*:[^}]*\}", "A variable cannot hold a colon. Convert it in a MAPPING first, then use {model.x}."),
    (r"\{", "Close the variable with }, on the same line."),
    (r"\}|(?<=\})\]\}", "Braces do not nest. Write MAPPING: list[{model.i}] -> model.item, then use {model.item}."),
    (r"['\"]", "Close the string with the quote that opened it."),
    (r"[‘’“”`]", "Put text in straight quotes: 'text'."),
]
_HABITS = [
    (r"(?<=\bf):\w+\(", "Plugins do not run in expressions. Write MAPPING: f:… -> model.x first, then use {model.x}."),
    (r"(?<=[=!]=)=", "Write == or !=, which never convert types."),
    (r"=[<>]", "Write <= or >=."),
    (r"(?<=<)>", "Write != for 'not equal'."),
    (r"=", "Write == to compare."),
    (r"(?i:and)\b|&(?!&)", "Write && for 'and'."),
    (r"(?i:or)\b|\|(?!\|)", "Write || for 'or'."),
    (r"(?i:not)\b|(?<=\b(?i:not) )", "Write ! for 'not'."),
    (r"(?i:is)\b|(?<=\?)[?.]", f"There is no null here. Use f:defaultValue in a MAPPING, or test it: {NULL_TEST}."),
    (r"(?i:in|contains|includes)\b", "Write MAPPING: f:includes(LIST, ITEM) -> model.found, then use {model.found}."),
    (r"(?i:then|else):", "Start THEN: and ELSE: on lines of their own."),
    (r"(?i:if|then|else)\b", "Write a choice as TEST ? A : B."),
    (r"\^", "Write ** for a power."),
    (r"(?i:mod)\b", "Write % for a remainder."),
    (r"(?<=/)/", "Write floor(a / b) to divide without a remainder. Expressions have no comments."),
    (r"\[", "Index inside the braces, as in {model.list[0]}. Expressions have no lists."),
    (r"(?<=[0-9])(?:\w|,[0-9])|(?<=[0-9]\.)", "Write numbers like 1200, 0.5 or 2e3, and multiply with *."),
]


def syntax_error(text: str, found: Token, expected: str, fix: str = "") -> Problem:
    """`fix` is for when the error is no known habit."""
    what = "the end" if found.kind == "end" else f"'{clip(text[found.start : found.end], 40)}'"
    before = text[: found.start].rstrip()
    cut = "…" if len(before) > _CONTEXT else ""
    where = f"after '{cut}{before[-_CONTEXT:]}'" if before else "at the start"
    known = [*_STRAYS, *_HABITS] if found.kind == "stray" else _HABITS
    habits = (advice for pattern, advice in known if re.compile(pattern).match(text, found.start))
    return Problem(
        "bad-expression",
        f"Expected {expected} but found {what} {where} (column {found.start + 1} of the expression)",
        next(habits, fix or OPERATORS),
    )

"""Text as tokens. Variables are found first and masked, so nothing inside their braces is taken for syntax."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from engine.base.records import record
from engine.language.decimals import LONGEST_TEXT
from engine.language.expressions.tree import Alone, Boolean, Joined, Name, Number, String, Term
from engine.language.templates import Variable, cut_template

MASK = "\0"
STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""

_NUMBER = r"(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
_NUMERIC_TEXT = re.compile(rf"([+-]?)\s*+({_NUMBER})")
_CHECKED_TEXT = re.compile(rf"[+-]?{_NUMBER}|true|false|null")
_WORD = re.compile(r"[A-Za-z0-9_]++")
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<number>{_NUMBER})
      | (?P<name>[^\W\d]\w*+)
      | (?P<operator>\*\*|[<>=!]=|&&|\|\||[-+*/%<>!?:(),.])
      | (?P<string>{STRING})
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
# Characters that touch. A sign belongs to the run only as an exponent's: `1e-{n}`, but not `E-{n}`.
_RUN = re.compile(r"[0-9.\0]++[eE][+-][0-9\0][\w.\0]*+|[\w.\0]++")
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_BOOLEANS = {"true": True, "false": False}


@record
class Token:
    kind: str  # an operator itself, "operand", "stray" for a character that starts no token, or "end"
    start: int
    end: int
    term: Term | None = None  # set for an operand


def numeric_text(text: str) -> float | None:
    """The number that the text spells as an expression would, with an optional sign."""
    match = _NUMERIC_TEXT.fullmatch(text.strip())
    return float(match[1] + match[2]) if match else None


def arithmetic_text(text: str) -> float | bool | None:
    """What a variable's text stands for in arithmetic mode, if anything."""
    number = numeric_text(text)
    return _BOOLEANS.get(text.strip()) if number is None else number


def checked_text(text: str) -> str | None:
    """The text trimmed, if it is one that arithmetic mode lets in where `checked_text_variables` holds."""
    text = text.strip()
    return text if len(text) <= LONGEST_TEXT and _CHECKED_TEXT.fullmatch(text) else None


def is_word(text: str) -> bool:
    """Whether the text may stand beside a dot where `checked_text_variables` holds."""
    return _WORD.fullmatch(text) is not None


def mask_variables(text: str, variables: list[Variable]) -> str:
    """A copy of the same length in which variables, and only they, are runs of MASK."""
    text = text.replace(MASK, "\1")
    pieces, position = [], 0
    for variable in variables:
        pieces += [text[position : variable.start], MASK * (variable.end - variable.start)]
        position = variable.end
    return "".join(pieces) + text[position:]


def tokenize(text: str, masked: str, variables: list[Variable]) -> Iterator[Token]:
    starts = [variable.start for variable in variables]
    runs = {run.start(): run.end() for run in _RUN.finditer(masked) if MASK in run[0]} if variables else {}

    def parts(start: int, end: int) -> tuple[str | Variable, ...]:
        inside = variables[bisect_left(starts, start) : bisect_left(starts, end)]
        return cut_template(text, inside, start, end).parts

    end = 0
    while match := _TOKEN.match(masked, end):
        kind = match.lastgroup or ""
        start, end = match.span(kind)
        term: Term | None = None
        if start in runs:
            end = runs[start]
            first = variables[bisect_left(starts, start)]
            alone = first.start == start and first.end == end
            term = Alone(start, end, first) if alone else Joined(start, end, parts(start, end))
        elif kind == "number":
            term = Number(start, end, float(match[kind]))
        elif kind == "name":
            word = match[kind]
            term = Boolean(start, end, _BOOLEANS[word]) if word in _BOOLEANS else Name(start, end, word)
        elif kind == "string":
            term = String(start, end, text[start], tuple(map(_unescaped, parts(start + 1, end - 1))))
        yield Token("operand" if term else match[kind] if kind == "operator" else kind, start, end, term)
    yield Token("end", len(text), len(text))


def _unescaped(part: str | Variable) -> str | Variable:
    return _ESCAPE.sub(lambda escape: _ESCAPES.get(escape[1], escape[1]), part) if isinstance(part, str) else part

"""A query's text cut into names, strings, numbers and symbols, for the work that comes before and after parsing."""

import re
from itertools import accumulate

Lexeme = re.Match[str]  # `lastgroup` is its kind

_NAME_CHARACTER = r"[A-Za-z0-9_\-\x80-\U0010ffff]"
_LEXEME = re.compile(
    rf"""
      (?P<space>[ \t\r\n]+)
    | (?P<member>\.\.?(?:\*|{_NAME_CHARACTER}+))
    | (?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
    | (?P<number>-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)
    | (?P<word>(?!-){_NAME_CHARACTER}+)
    | (?P<symbol>\.\.(?=\[)|=~|[=!<>]=|&&|\|\||.)
    """,
    re.VERBOSE | re.DOTALL,
)
_WHOLE = re.compile(r"-?[0-9]{1,19}")
_NESTING = {"[": 1, "(": 1, "]": -1, ")": -1}


def lexemes_of(query: str) -> list[Lexeme]:
    return list(_LEXEME.finditer(query))


def depths_of(lexemes: list[Lexeme]) -> list[int]:
    """How many brackets and parentheses are open after each lexeme."""
    return list(accumulate(_NESTING.get(lexeme[0], 0) for lexeme in lexemes))


def may_follow_dot(name: str, in_brackets: bool) -> bool:
    """Mercury adds names with a hyphen to those of the RFC, but only outside brackets."""
    return not in_brackets if "-" in name else name[0] not in "0123456789"


def number_of(text: str) -> int | float:
    return int(text) if _WHOLE.fullmatch(text) else float(text)

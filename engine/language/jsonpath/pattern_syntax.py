"""The patterns of `match()` and `search()`, as trees.

The syntax is I-Regexp (RFC 9485), with what authors expect of any pattern: `^`, `$`, `\\d`, `\\w`, `\\s`, `(?:…)` and
lazy repeats.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum
from unicodedata import category

_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_REPEAT = re.compile(r"(?:([*+?])|\{([0-9]{1,18})(,([0-9]{1,18})?)?\})\??")
_CATEGORY = re.compile(r"\{(L[lmotu]?|M[cen]?|N[dlo]?|P[c-fios]?|Z[lps]?|S[ckmo]?|C[cfno]?)\}")


@dataclass(frozen=True, slots=True)
class Characters:
    """Any one character of a set."""

    ranges: tuple[tuple[str, str], ...] = ()
    categories: tuple[str, ...] = ()  # Unicode's, such as `L` or `Lu`
    subsets: tuple[Characters, ...] = ()
    negated: bool = False

    def __contains__(self, character: str) -> bool:
        return self.negated != (
            any(first <= character <= last for first, last in self.ranges)
            or category(character).startswith(self.categories)
            or any(character in subset for subset in self.subsets)
        )


class Anchor(Enum):
    START = "^"
    END = "$"


@dataclass(frozen=True, slots=True)
class Choice:
    branches: tuple[tuple[Pattern, ...], ...]  # each is a sequence


@dataclass(frozen=True, slots=True)
class Repeat:
    pattern: Pattern
    least: int
    most: int | None


Pattern = Characters | Anchor | Choice | Repeat

_DOT = Characters((("\n", "\n"), ("\r", "\r")), negated=True)
_SHORTHANDS = {
    "d": Characters(categories=("Nd",)),
    "w": Characters(categories=("L", "M", "Nd", "Nl", "Pc")),
    "s": Characters((("\t", "\r"), ("\x85", "\x85")), ("Z",)),
}


class _Malformed(Exception):
    pass


def parse_pattern(text: str) -> Pattern | None:
    """None if it is not a pattern. The work is linear: no repeat is expanded here."""
    parser = _Parser(text)
    try:
        pattern = parser.choice()
    except _Malformed:
        return None
    return pattern if parser.at == len(text) else None


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def choice(self) -> Choice:
        branches: list[list[Pattern]] = [[]]
        while self.peek() not in ("", ")"):
            if self.accept("|"):
                branches.append([])
            else:
                branches[-1].append(self.repeated(self.atom()))
        return Choice(tuple(map(tuple, branches)))

    def repeated(self, atom: Pattern) -> Pattern:
        if (found := _REPEAT.match(self.text, self.at)) is None:
            return atom
        self.at = found.end()
        symbol, least, has_comma, most = found.groups()
        if symbol:
            return Repeat(atom, *_REPEATS[symbol])
        if most and int(most) < int(least):
            raise _Malformed
        return Repeat(atom, int(least), int(most) if most else None if has_comma else int(least))

    def atom(self) -> Pattern:
        if self.accept("(?:") or self.accept("("):
            group = self.choice()
            if not self.accept(")"):
                raise _Malformed
            return group
        if self.accept("["):
            return self.bracketed()
        if self.accept("."):
            return _DOT
        if self.peek() in ("^", "$"):
            return Anchor(self.take())
        item = self.character(reserved="*+?{}]")
        return Characters(((item, item),)) if isinstance(item, str) else item

    def bracketed(self) -> Characters:
        negated = self.accept("^")
        ranges: list[tuple[str, str]] = []
        subsets: list[Characters] = []
        while not ((ranges or subsets) and self.accept("]")):
            first = self.character(reserved="[]")
            if isinstance(first, Characters):
                subsets.append(first)
                continue
            is_range = not self.text.startswith("-]", self.at) and self.accept("-")
            last = self.character(reserved="[]") if is_range else first
            if isinstance(last, Characters) or last < first:
                raise _Malformed
            ranges.append((first, last))
        return Characters(tuple(ranges), subsets=tuple(subsets), negated=negated)

    def character(self, reserved: str) -> str | Characters:
        """One character as it is written or escaped, or the set that an escape names."""
        if (written := self.take()) in reserved:
            raise _Malformed
        if written != "\\":
            return written
        escaped = self.take()
        if escaped in "pP" and (found := _CATEGORY.match(self.text, self.at)):
            self.at = found.end()
            return Characters(categories=(found[1],), negated=escaped == "P")
        if escaped in "dwsDWS":
            return Characters(subsets=(_SHORTHANDS[escaped.lower()],), negated=escaped.isupper())
        if escaped.isalnum() and escaped not in _CONTROLS:
            raise _Malformed
        return _CONTROLS.get(escaped, escaped)

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self) -> str:
        if not (character := self.peek()):
            raise _Malformed
        self.at += 1
        return character

    def accept(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.at)
        self.at += len(expected) if found else 0
        return found

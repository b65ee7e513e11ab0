"""Patterns such as `yyyy-MM-dd HH:mm`. Names are English whatever the locale. Faults are raised as ValueError."""

import re
from datetime import datetime
from typing import NamedTuple

from engine.base.errors import clip
from engine.language.memo import parsed_once


class Field(NamedTuple):
    letter: str
    width: int


class ZuluOffset(ValueError):
    """The text has `Z` where the pattern wants an offset in digits."""


Pattern = tuple[Field | str, ...]

_PIECE = re.compile(
    r"""
      ''                          # a quote
    | '(?P<quoted>(?:[^']|'')*+)'?  # literal text, which the end of the pattern also closes
    | (?P<letter>[A-Za-z])(?P=letter)*+
    | [^A-Za-z']+
    """,
    re.VERBOSE,
)
_SAME_AS = {"u": "y", "Z": "X"}
_MONTHS = "January February March April May June July August September October November December"
_NAMES = {
    "M": _MONTHS.split(),
    "E": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    "a": ["AM", "PM"],
}
_TITLES = {
    "y": "year",
    "M": "month",
    "d": "day",
    "E": "weekday",
    "H": "hour",
    "h": "hour",
    "m": "minute",
    "s": "second",
    "S": "three digits of milliseconds",
    "a": "AM or PM",
    "X": "offset",
    "z": "zone",
}
_RANGES = {"M": range(1, 13), "d": range(1, 32), "H": range(24), "h": range(1, 13), "m": range(60), "s": range(60)}
_TWO_DIGITS = re.compile(r"\s*([0-9]{1,2})")
_YEAR = re.compile(r"\s*(\+[0-9]{1,9}|[0-9]{1,4})")
_MILLISECONDS = re.compile(r"([0-9]{3})")
_IGNORED = {"X": re.compile(r"\s*[-+−][0-9]{2}[:\s]*[0-5][0-9]"), "z": re.compile(r"\S*")}
_SPACES = re.compile(r"\s*")


@parsed_once
def parse_pattern(text: str) -> Pattern:
    pieces: list[Field | str] = []
    for piece in _PIECE.finditer(text):
        if piece["letter"]:
            pieces.append(_field(piece[0]))
        else:
            pieces.append((piece[0] if piece["quoted"] is None else piece["quoted"]).replace("''", "'"))
    return tuple(pieces)


def format_time(pattern: Pattern, moment: datetime) -> str:
    numbers = _numbers_of(moment)
    return "".join(piece if isinstance(piece, str) else _format_field(piece, numbers, moment) for piece in pattern)


def read_time(pattern: Pattern, text: str, with_clock: bool) -> datetime:
    """The time that the whole text gives, with no zone; midnight unless `with_clock`."""
    found = _Reader(text).read(pattern)
    known = dict(found)
    if "yy" in known:
        known.setdefault("y", 1970 + (known["yy"] - 70) % 100)
    if "h" in known and "a" in known:
        known.setdefault("H", known["h"] % 12 + 12 * known["a"])
    for letter in "yMdHm" if with_clock else "yMd":
        if letter not in known:
            lacking = "a" if letter == "H" and "h" in known else letter
            raise ValueError(f"the pattern has no {_TITLES[lacking]}")
    hour, minute, second, milliseconds = (known.get(letter, 0) if with_clock else 0 for letter in "HmsS")
    moment = datetime(known["y"], known["M"], known["d"], hour, minute, second, milliseconds * 1000)
    actual = _numbers_of(moment)
    for key, number in found:
        if number != actual[key] and (with_clock or key[0] in "yMdE"):
            raise ValueError(f"the {_TITLES[key[0]]} contradicts the rest")
    return moment


def names_zone(pattern: Pattern) -> bool:
    return any(isinstance(piece, Field) and piece.letter in _IGNORED for piece in pattern)


def zone_in(pattern: Pattern, text: str) -> str:
    """The offset or zone in a text that fits the pattern; empty if it has none. A literal Z at the end is one."""
    if not names_zone(pattern):
        return "Z" if pattern[-1:] == ("Z",) else ""
    reader = _Reader(text)
    reader.read(pattern)
    return reader.zone


def _field(run: str) -> Field:
    letter = _SAME_AS.get(run[0], run[0])
    if letter not in _TITLES or (letter == "S" and run != "SSS") or run.startswith("XXXX"):
        raise ValueError(f"{clip(run)} is not a pattern field")
    return Field(letter, 1 if run[0] == "Z" else len(run))


def _numbers_of(moment: datetime) -> dict[str, int]:
    return {
        "y": moment.year,
        "yy": moment.year % 100,
        "M": moment.month,
        "d": moment.day,
        "E": moment.weekday(),
        "H": moment.hour,
        "h": moment.hour % 12 or 12,
        "m": moment.minute,
        "s": moment.second,
        "S": moment.microsecond // 1000,
        "a": moment.hour // 12,
    }


def _names(field: Field) -> dict[int, str]:
    """The field's name for each of its numbers; empty if it is written in digits."""
    if field.letter == "M" and field.width < 3:
        return {}
    numbered = enumerate(_NAMES.get(field.letter, ()), 1 if field.letter == "M" else 0)
    return {number: name if field.width > 3 else name[:3] for number, name in numbered}


def _format_field(field: Field, numbers: dict[str, int], moment: datetime) -> str:
    letter, width = field
    if letter == "z":
        return moment.tzname() or ""
    if letter == "X":
        offset = moment.strftime("%z")
        return f"{offset[:3]}{':' if width > 2 else ''}{offset[3:5]}"
    if letter == "y":
        return f"{numbers['yy']:02}" if width == 2 else f"{numbers['y']:04}"
    if names := _names(field):
        return names[numbers[letter]]
    return str(numbers[letter]).zfill(3 if letter == "S" else min(width, 2))


class _Reader:
    """Reads left to right and never backs up, so `yyyyMd` takes two digits for the month whenever it can."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.zone = ""

    def read(self, pattern: Pattern) -> list[tuple[str, int]]:
        """Each field's number, under its key in `_numbers_of`."""
        found = []
        for piece in pattern:
            if isinstance(piece, str):
                self.literal(piece)
            elif piece.letter in _IGNORED:
                self.zone = self.take(_IGNORED[piece.letter], piece)[0].strip()
            else:
                found.append(("yy" if piece == ("y", 2) else piece.letter, self.number(piece)))
        if self.position < len(self.text):
            raise self.expected("the end")
        return found

    def literal(self, literal: str) -> None:
        for character in literal:
            if character.isspace() and (spaces := _SPACES.match(self.text, self.position)):
                self.position = spaces.end()
            elif self.text.startswith(character, self.position):
                self.position += 1
            else:
                raise self.expected(f"'{character}'")

    def number(self, field: Field) -> int:
        if names := _names(field):
            return self.name(names, field)
        full_year = field.letter == "y" and field.width != 2
        digits = _YEAR if full_year else _MILLISECONDS if field.letter == "S" else _TWO_DIGITS
        number = int(self.take(digits, field)[1])
        if field.letter in _RANGES and number not in _RANGES[field.letter]:
            raise ValueError(f"there is no {_TITLES[field.letter]} {number}")
        return number

    def name(self, names: dict[int, str], field: Field) -> int:
        for number, name in names.items():
            for spelling in (name, name[:3]):
                if self.text[self.position : self.position + len(spelling)].lower() == spelling.lower():
                    self.position += len(spelling)
                    return number
        raise self.expected(f"the {_TITLES[field.letter]}")

    def take(self, syntax: re.Pattern[str], field: Field) -> re.Match[str]:
        match = syntax.match(self.text, self.position)
        if match is None and field.letter == "X" and self.text[self.position :].lstrip().startswith("Z"):
            raise ZuluOffset("expected the offset in digits, such as +00:00, and not Z")
        if match is None:
            raise self.expected(f"the {_TITLES[field.letter]}")
        self.position = match.end()
        return match

    def expected(self, what: str) -> ValueError:
        return ValueError(f"expected {what} at character {self.position + 1}")

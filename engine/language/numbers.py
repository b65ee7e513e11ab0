"""Mercury's lenient readings of text as a number or a duration."""

import re

from engine.base.text_forms import text_form
from engine.base.values import Value

_WHOLE = re.compile(r"([+-]?)0*([0-9]{1,19})")
_DOUBLE = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|nan|inf|infinity)", re.I | re.A)
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LONGEST_DURATION_S = 2**31 - 1


def parse_whole(text: str, bits: int = 64) -> int | None:
    """The whole number before any fraction, or None if there is none that fits."""
    text = text.strip()
    match = _WHOLE.fullmatch(text if text.startswith(".") else text.partition(".")[0])
    if match is None:
        return None
    number = int(match[1] + match[2])
    return number if -(1 << bits - 1) <= number < 1 << bits - 1 else None


def parse_double(text: str) -> float | None:
    text = text.strip()
    return float(text) if _DOUBLE.fullmatch(text) else None


def read_whole(text: str, bits: int = 64) -> int:
    """As `long(…)` reads, or `int(…)` with 32 bits: -1 for anything unreadable."""
    number = parse_whole(text, bits)
    return -1 if number is None else number


def read_double(text: str) -> float:
    number = parse_double(text)
    return -1.0 if number is None else number


def parse_duration(value: Value) -> int | None:
    """The seconds in a node's `ttl` (`90`, `1.5m`, `2 h`), or None if it is not a valid one."""
    text = text_form(value).strip()
    unit = UNIT_SECONDS.get(text[-1:])
    count = parse_whole(text[:-1] if unit else text)
    seconds = (count or 0) * (unit or 1)
    return seconds if 1 <= seconds <= LONGEST_DURATION_S else None

"""How much room text takes. The reader's font is unknown, so the widths err on the generous side."""

import re
from unicodedata import east_asian_width

FONT = "Inter, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"
_UNCUT = re.compile(r"[<>=!&|*]+|[0-9][0-9.]*")


def width_of(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def fitted(text: str, size: float, room: float) -> str:
    """The text, cut with … if it needs more room. A number or an operator goes whole: `>=` must not read as `>`."""
    if width_of(text, size) <= room:
        return text
    length = _fitting(text, room / size - 1)
    cut = next((token.start() for token in _UNCUT.finditer(text) if token.start() < length < token.end()), length)
    return text[: cut or length].rstrip() + "…"


def fitted_name(name: str, size: float, room: float) -> str:
    """Cut in the middle, because the names of siblings tend to differ at the end."""
    if width_of(name, size) <= room:
        return name
    half = (room / size - 1) / 2
    return f"{name[: _fitting(name, half)]}…{name[len(name) - _fitting(name[::-1], half) :]}"


def _fitting(text: str, ems: float) -> int:
    """How many of the first characters fit."""
    for length, char in enumerate(text):
        ems -= _ems(char)
        if ems < 0:
            return length
    return len(text)


def _ems(char: str) -> float:
    if char in " iljI.,:;'|!·":
        return 0.3
    if char in "frt-/(){}[]":
        return 0.42
    if char in "mwMW@%" or east_asian_width(char) in "WF":
        return 1.0
    return 0.72 if char.isupper() else 0.61

"""How much room text takes. The reader's font is unknown, so the widths err on the generous side."""

from unicodedata import east_asian_width

FONT = "Inter, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"


def width_of(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def fitted(text: str, size: float, room: float) -> str:
    """The text, cut with … if it needs more room."""
    if width_of(text, size) <= room:
        return text
    left = room / size - 1
    for length, char in enumerate(text):
        left -= _ems(char)
        if left < 0:
            return text[:length].rstrip() + "…"
    return text


def _ems(char: str) -> float:
    if char in " iljI.,:;'|!·":
        return 0.3
    if char in "frt-/(){}[]":
        return 0.42
    if char in "mwMW@%" or east_asian_width(char) in "WF":
        return 1.0
    return 0.72 if char.isupper() else 0.61

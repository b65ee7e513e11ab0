"""The nearest known name, for messages about an unknown one."""

from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST_COMPARED = 200  # difflib is quadratic


def nearest(name: str, known: Iterable[str], count: int = 1, cutoff: float = 0.6) -> list[str]:
    """The known names most like `name`, best first, ignoring case."""
    spellings = {candidate[:_LONGEST_COMPARED].lower(): candidate for candidate in known}
    return [spellings[match] for match in get_close_matches(name[:_LONGEST_COMPARED].lower(), spellings, count, cutoff)]


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A fix that offers the nearest name, or `otherwise` if nothing is near."""
    matches = nearest(name, known)
    return f"Did you mean {matches[0]}?" if matches else otherwise

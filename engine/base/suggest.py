"""The nearest known name, for messages about an unknown one."""

from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST_COMPARED = 200  # difflib is quadratic
_SPARE = 2


def nearest(name: str, known: Iterable[str], count: int = 1, cutoff: float = 0.6) -> list[str]:
    """The known names most like `name`, best first, ignoring case."""
    spellings = {candidate[:_LONGEST_COMPARED].lower(): candidate for candidate in known}
    written = name[:_LONGEST_COMPARED].lower()
    matches = get_close_matches(written, spellings, count + _SPARE, cutoff)
    return [spellings[match] for match in matches if not _is_buried(match, written)][:count]


def _is_buried(one: str, other: str) -> bool:
    """Whether a very short name merely has its letters inside the other, as `or` has in `sort`."""
    short, long = sorted((one, other), key=len)
    return len(short) <= 2 and len(long) > len(short) + 1 and not (long.startswith(short) or long.endswith(short))


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A fix that offers the nearest name, or `otherwise` if nothing is near."""
    matches = nearest(name, (each for each in known if each != name))
    return f"Did you mean {matches[0]}?" if matches else otherwise

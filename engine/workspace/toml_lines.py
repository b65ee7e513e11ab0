"""Where each key of a TOML file is written, which `tomllib` does not tell."""

import re
from functools import cached_property

_PART = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_KEY = rf"{_PART}(?:\s*\.\s*{_PART})*"
_HEADER = re.compile(rf"\[\[?\s*({_KEY})\s*\]")
_ASSIGNMENT = re.compile(rf"({_KEY})\s*=")


class KeyLines:
    def __init__(self, text: str) -> None:
        self._text = text

    def nearest(self, dotted: str) -> int:
        """The line that sets this dotted key, else the line of the closest table around it."""
        return self._closest(dotted)[0]

    def in_overlay(self, overlay: str, dotted: str) -> int | None:
        """The same inside the table `overlay`. None if the key is written more exactly outside it."""
        inside, inside_length = self._closest(f"{overlay}.{dotted}")
        outside_length = self._closest(dotted)[1]
        matched = inside_length - len(overlay) - 1
        if matched > 0 and matched >= outside_length:
            return inside
        # An inline table has its keys on the line of the assignment.
        line = self._text.split("\n")[inside - 1]
        is_inline = inside_length > 0 and re.search(rf"[{{,.]\s*[\"']?{re.escape(dotted.rpartition('.')[2])}\b", line)
        return inside if is_inline and "=" in line else None

    def _closest(self, dotted: str) -> tuple[int, int]:
        """The line, and how many characters of the key it accounts for."""
        best, best_length = 1, 0
        for number, key in self._keys:
            if f"{key}.".startswith(f"{dotted}."):
                return number, len(dotted)
            if dotted.startswith(f"{key}.") and len(key) > best_length:
                best, best_length = number, len(key)
        return best, best_length

    @cached_property
    def _keys(self) -> list[tuple[int, str]]:
        table, keys = "", []
        for number, line in enumerate(self._text.split("\n"), 1):
            if header := _HEADER.match(line.lstrip()):
                table = _dotted(header[1])
                keys.append((number, table))
            elif assignment := _ASSIGNMENT.match(line.lstrip()):
                keys.append((number, f"{table}.{_dotted(assignment[1])}".removeprefix(".")))
        return keys


def _dotted(key: str) -> str:
    return ".".join(part.strip("\"'") for part in re.findall(_PART, key))

"""Where each key of a TOML file is written, which `tomllib` does not tell."""

import re

_PART = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_KEY = rf"{_PART}(?:\s*\.\s*{_PART})*"
_HEADER = re.compile(rf"\[\[?\s*({_KEY})\s*\]")
_ASSIGNMENT = re.compile(rf"({_KEY})\s*=")


def line_of_key(text: str, dotted: str) -> int:
    """The line that sets this dotted key, else the line of the closest table around it."""
    table = ""
    best, best_length = 1, 0
    for number, line in enumerate(text.split("\n"), 1):
        if header := _HEADER.match(line.lstrip()):
            key = table = _dotted(header[1])
        elif assignment := _ASSIGNMENT.match(line.lstrip()):
            key = f"{table}.{_dotted(assignment[1])}".removeprefix(".")
        else:
            continue
        if f"{key}.".startswith(f"{dotted}."):
            return number
        if dotted.startswith(f"{key}.") and len(key) > best_length:
            best, best_length = number, len(key)
    return best


def _dotted(key: str) -> str:
    return ".".join(part.strip("\"'") for part in re.findall(_PART, key))

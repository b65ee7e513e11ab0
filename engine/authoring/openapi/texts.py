"""Taking values from a description whatever their type, and making its text harmless."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

_LONGEST_NAME = 60
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]+")
_NOT_IN_WORDS = re.compile(r"[^A-Za-z0-9]+")
_SYNTAX = re.compile(r"-+>|'{2,}")
_BRACES = str.maketrans("{}", "()")


def list_at(parent: Any, key: str) -> list[Any]:
    value = parent.get(key) if type(parent) is dict else None
    return value if type(value) is list else []


def text_at(parent: Any, key: str) -> str:
    """A number counts, because YAML reads `version: 2.0` and `default: 443` as numbers."""
    value = parent.get(key) if type(parent) is dict else None
    return str(value) if type(value) in (str, int, float) else ""


def one_line(text: str, length: int = 100) -> str:
    """Printable and short, for a reply."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * length]).split())
    return line if len(line) <= length else f"{line[:length].rstrip()}…"


def prose(text: str, length: int = 100) -> str:
    """One line with no variable, reference, arrow or script quotes in it, for a node's property."""
    return _SYNTAX.sub(lambda match: "→" if ">" in match[0] else '"', one_line(text, length).translate(_BRACES))


def node_name(text: str) -> str:
    return _NOT_IN_NAMES.sub("-", _unaccented(text)).strip("-_")[: 2 * _LONGEST_NAME]


def word_name(text: str, separator: str = "_") -> str:
    return _NOT_IN_WORDS.sub(separator, _unaccented(text)).strip(separator)[:_LONGEST_NAME].rstrip(separator)


def free_name(is_taken: Callable[[str], bool], *choices: str) -> str:
    """The first choice that is free, or else the last with a number. `is_taken` is asked in lower case."""
    for name in choices:
        if name and not is_taken(name.lower()):
            return name
    number = 2
    while is_taken(f"{choices[-1]}_{number}".lower()):
        number += 1
    return f"{choices[-1]}_{number}"


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text[:500]) if not unicodedata.combining(c))

"""Dot-bracket paths: `order.lines[0].sku`, and `rows[]` to append."""

import re
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.values import Value
from engine.language.memo import parsed_once

Step = str | int | None  # a map key, a list index, or None for `[]`

_SEGMENT = re.compile(r"([^.\[\]]+)((?:\[[0-9]*\])*)")
_INDEX_DIGITS = 18  # anything longer is past every list, and int() refuses very long text


class Path(NamedTuple):
    text: str  # canonical: equal paths have equal text
    steps: tuple[Step, ...]

    def find(self, value: Value) -> Value:
        """What is at this path under `value`; None for a miss or a wrong container."""
        for step in self.steps:
            if type(step) is str:
                if type(value) is not dict:
                    return None
                value = value.get(step)
            elif type(step) is int and type(value) is list and step < len(value):
                value = value[step]
            else:
                return None
        return value

    def exists(self, value: Value) -> bool:
        """Whether anything is stored at this path under `value`, even a null."""
        parent, last = Path("", self.steps[:-1]).find(value), self.steps[-1]
        if type(last) is str:
            return type(parent) is dict and last in parent
        return type(last) is int and type(parent) is list and last < len(parent)


@parsed_once
def parse_path(text: str) -> Path | None:
    """The path, or None if it is malformed."""
    if "[" not in text and "]" not in text:
        keys = text.split(".")
        return Path(text, tuple(keys)) if all(keys) else None
    steps: list[Step] = []
    for segment in text.split("."):
        match = _SEGMENT.fullmatch(segment)
        if match is None:
            return None
        steps.append(match[1])
        if match[2]:
            steps.extend(map(_index, match[2][1:-1].split("][")))
    return path_of(*steps)


def require_path(text: str) -> Path:
    """The path of a target, which unlike a source's may not be malformed."""
    path = parse_path(text)
    if path is None:
        raise Problem(
            "bad-target",
            f"'{clip(text)}' is not a valid path to write",
            "Join keys with dots and index with [0] or [] (append). A target cannot hold variables.",
        )
    return path


def path_of(*steps: Step) -> Path:
    parts = [f".{step}" if type(step) is str else "[]" if step is None else f"[{step}]" for step in steps]
    return Path("".join(parts).removeprefix("."), steps)


def find(value: Value, path_text: str) -> Value:
    path = parse_path(path_text)
    return None if path is None else path.find(value)


def _index(digits: str) -> int | None:
    return int(digits.lstrip("0")[:_INDEX_DIGITS] or "0") if digits else None

"""`[config]`: the values that graphs read, with environment variables filled in."""

from __future__ import annotations

import datetime
import os
import re
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.values import Value, admit, scrub
from engine.workspace.config_tables.document import Document, flattened

# Only capitals name a variable, because values have always been free to hold templates such as "Dear ${name}".
_VARIABLE = re.compile(r"\$(?P<escaped>\$)?\{(?P<name>[A-Z_][A-Z0-9_]*)(?::(?P<default>[^{}]*))?\}")


def read_values(document: Document, limits: Limits) -> tuple[dict[str, Value], dict[str, str]]:
    """The values by dotted key, and the environment variables that went into them."""
    values: dict[str, Value] = {}
    variables: dict[str, str] = {}
    for key, item in flattened(document.table("config")):
        try:
            value = admit(_filled(item, document, key, variables), limits, key.count("."))
            if key.count(".") >= limits.nesting:
                raise limits.exceeded("nesting", "The key has too many parts")
            values[key] = value
        except Problem as problem:
            values.pop(key, None)
            document.refuse(f"config.{key}", f"{clip(key)}: {problem.message}", problem.fix)
    return values, variables


def _filled(item: Any, document: Document, key: str, variables: dict[str, str]) -> Any:
    """Dates become text, too."""

    def variable(match: re.Match[str]) -> str:
        name = match["name"]
        if match["escaped"]:
            return match[0][1:]
        if found := os.environ.get(name):
            return variables.setdefault(name, scrub(found))
        if match["default"] is not None:
            return match["default"]
        if document.in_use:
            message = f"{clip(key)} needs the environment variable {name}, which is not set"
            fix = f"Set it and start again, or give a default: ${{{name}:VALUE}}. For the text, write $${{{name}}}."
            document.refuse(f"config.{key}", message, fix)
        return match[0]  # not nothing, or a graph's own default would quietly take its place

    if isinstance(item, dict):
        return {name: _filled(inner, document, key, variables) for name, inner in item.items()}
    if isinstance(item, list):
        return [_filled(inner, document, key, variables) for inner in item]
    if isinstance(item, str):
        return _VARIABLE.sub(variable, item)
    return item.isoformat() if isinstance(item, datetime.date | datetime.time) else item

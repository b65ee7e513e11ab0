"""A tool's result, made safe to send: masked, cut to size, and given as both data and text."""

import json
from dataclasses import dataclass
from typing import Any

from engine.authoring.surface.values import Masker, Problem, scrub
from mcp_server.tools.cutting import compact, cut_to_fit, size_of

_NOTE_BYTES = 400  # room for `truncated`
_NOTICES = ("findings", "warnings")


@dataclass(slots=True)
class Result:
    data: dict[str, Any]  # plain JSON, with `ok`
    rest: str = "Ask for less at once"  # the call that fetches whatever has to be cut
    text_field: str | None = None  # a field that is the whole of the text, such as a help page


def failure(problem: Problem, **fields: Any) -> Result:
    return Result({"ok": False, **problem.to_json(), **fields})


def finish(result: Result, masker: Masker, budget: int) -> tuple[dict[str, Any], str]:
    data = masker.mask(result.data)
    encoded = compact(data)
    if (clean := scrub(encoded)) != encoded:  # one lone surrogate would end the SDK's writer
        data = json.loads(clean)
    if (size := size_of(clean)) > budget:
        data = _cut(data, budget, {"bytes": size, "limit": "[limits] result_bytes", "rest": masker.text(result.rest)})
    if result.text_field is None:
        return data, as_text(data)
    extras = {key: data[key] for key in ("truncated", "config_problems") if key in data}
    return data, "\n".join(filter(None, [data[result.text_field], as_text(extras)]))


def _cut(data: dict[str, Any], budget: int, note: dict[str, Any]) -> dict[str, Any]:
    """Cut a result to size. The `truncated` note names what was cut, so its own size is known only afterwards."""
    room = budget - _NOTE_BYTES
    while True:
        fitted, paths = cut_to_fit(data, room)
        fitted["truncated"] = {"cut": paths, **note, **data.get("truncated", {})}
        excess = size_of(compact(fitted)) - budget
        if excess <= 0 or room <= 0:
            return fitted
        room -= max(excess, budget // 10)


def as_text(data: dict[str, Any], indent: str = "") -> str:
    """Every field, a line each; lists of notices, lines and runs are laid out to be read."""
    lines = []
    for key, value in data.items():
        is_list = isinstance(value, list) and bool(value)
        if isinstance(value, str):
            lines.append(f"{indent}{key}:\n{value}" if "\n" in value else f"{indent}{key}: {value}")
        elif is_list and key in _NOTICES:
            lines += [f"{indent}{key}:", *(f"{indent}- {_notice(item, indent)}" for item in value)]
        elif is_list and key == "output" and all(isinstance(item, str) for item in value):
            lines += [f"{indent}{key}:", *value]
        elif is_list and key == "runs" and all(isinstance(item, dict) for item in value):
            lines += [f"{indent}run {number}:\n{as_text(run, indent + '  ')}" for number, run in enumerate(value, 1)]
        else:
            lines.append(f"{indent}{key}: {compact(value)}")
    return "\n".join(lines)


def _notice(notice: Any, indent: str) -> str:
    if not isinstance(notice, dict):
        return str(notice)
    head = " ".join(filter(None, [notice.get("severity"), notice.get("code")]))
    place = f" in {notice['node']}" if notice.get("node") else ""
    details = [f"\n{indent}  {key}: {notice[key]}" for key in ("line", "fix", "replacement") if notice.get(key)]
    return f"{head}{place}: {notice.get('message')}{''.join(details)}"

"""A run's input as the page's form shows it, and the form read back."""

import re

from engine.authoring.surface.building import callers_credentials
from engine.authoring.surface.runs import RunRecord
from engine.authoring.surface.values import Masker, Problem, Value, clip
from mcp_server.web.page.shown import is_shown_whole, shown

_MADE_UP_CID = re.compile(r"[0-9a-f]{32}")


def input_of(record: RunRecord) -> tuple[Value, dict[str, Value], dict[str, Value]]:
    """The body, the headers and the model that it began with."""
    given, model = record.launch.state.get("input") or {}, record.launch.state.get("model") or {}
    return given.get("body", {}), given.get("header") or {}, model


def form_of(record: RunRecord, masker: Masker) -> dict[str, str]:
    """A body that could be shown only in outline is left empty, lest the outline be run as data."""
    body, headers, model = input_of(record)
    cid = str(model.get("cid") or "")
    lines = "\n".join(f"{name}: {value}" for name, value in headers.items())
    if record.launch.kind == "deployed":  # the browser may store the form
        lines = callers_credentials(record).text(lines)
    return {
        "body": shown(body, masker) if is_shown_whole(body) else "",
        "headers": masker.text(lines),
        "cid": "" if _MADE_UP_CID.fullmatch(cid) or record.launch.kind == "deployed" else masker.text(cid),
    }


def parse_headers(text: str) -> dict[str, Value]:
    headers: dict[str, Value] = {}
    for line in filter(str.strip, text.splitlines()):
        name, colon, value = line.partition(":")
        if not colon or not name.strip():
            raise Problem("bad-argument", f"'{clip(line)}' is not a header", "Write one NAME: VALUE on each line.")
        headers[name.strip()] = value.strip()
    return headers

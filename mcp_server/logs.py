"""Logging, always to stderr and never with a secret in it."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any

from engine.authoring.surface.runs import CallEntry
from engine.authoring.surface.values import clip, text_form
from engine.authoring.surface.workbench import Workbench
from mcp_server.streams import masked

Mask = Callable[[str], str]
Fields = dict[str, Any]

_LONGEST_TEXT = 200
_LONGEST_MASKED = 4096  # more than any secret, so that clipping does not leave the start of one
_OWN_WORDS = ("internal", "stopped")  # the failures whose messages quote no request or answer
_encode = json.JSONEncoder(separators=(",", ":"), default=repr).encode  # ASCII, so no text can start a line
_as_json = False  # while a server logs to anything but a terminal


def log_children(workbench: Workbench) -> None:
    """Nobody waits for a child that async=true started, so the log is where its outcome is told."""

    def log(entry: CallEntry) -> None:
        if entry.parent_run_id:
            print(_call_line(entry, time.time(), workbench.workspace.masker.text, quotes=True), file=sys.stderr)

    workbench.runner.log = log


def log_as_a_server() -> None:
    """From now on lines are JSON, unless a person is watching."""
    global _as_json
    _as_json = not sys.stderr.isatty()


@contextmanager
def logging_calls(workbench: Workbench) -> Iterator[None]:
    """One line for each call of a deployed graph. Meanwhile nothing that is written to `sys.stderr` can block."""
    from mcp_server.queued_stderr import QueuedStderr

    workspace, stderr, log_before = workbench.workspace, sys.stderr, workbench.runner.log
    queue = QueuedStderr(stderr, _dropped_line)

    def log(entry: CallEntry) -> None:
        line = partial(_call_line, entry, time.time(), workspace.masker.text)
        is_small = type(entry.cid) is str and len(entry.cid) + len(entry.graph) + len(entry.node) < _LONGEST_TEXT
        queue.add(line if is_small and not entry.error else partial(str, line()))  # or it would keep much alive

    log_as_a_server()
    workbench.runner.log, sys.stderr = log, masked(queue, workspace)
    try:
        yield
    finally:
        workbench.runner.log = log_before
        queue.finish()  # it stays in place of stderr, which may be full


def logger(mask: Mask) -> Any:
    import structlog  # a tenth of a second, which most runs of the server never need

    def rendered(_logger: object, level: str, fields: Any) -> str:
        return mask(_render({"event": fields["event"], "level": level} | fields, time.time()))

    return structlog.wrap_logger(
        structlog.PrintLogger(sys.stderr), processors=[structlog.processors.format_exc_info, rendered]
    )


def _call_line(entry: CallEntry, at: float, mask: Mask, quotes: bool = False) -> str:
    """With `quotes`, a child's error is told even if it may quote a body."""
    failed = entry.status >= 400
    event = "call" if not entry.parent_run_id else "A child failed" if failed else "A child finished"
    level = "error" if entry.status >= 500 else "warning" if failed else "info"
    fields: Fields = {"event": event, "level": level, "graph": _shown(entry.graph, mask)}
    fields["cid"] = _shown(text_form(entry.cid or ""), mask)
    fields["status"], fields["took_ms"], fields["way_in"] = entry.status, entry.took_ms, entry.way_in
    for name in ("run_id", "caller", "code", "parent_run_id", "trace_id"):
        if text := getattr(entry, name):
            fields[name] = text
    if entry.node:
        fields["node"] = _shown(entry.node, mask)
    if entry.error and (quotes or entry.code in _OWN_WORDS):
        fields["error"] = _shown(entry.error, mask, 1000)
    return _render(fields, at)


def _dropped_line(count: int) -> str:
    fields = {"event": "Output was dropped, because stderr was not read", "level": "warning", "dropped": count}
    return _render(fields, time.time())


def _shown(text: str, mask: Mask, length: int = _LONGEST_TEXT) -> str:
    return clip(mask(text[:_LONGEST_MASKED]), length)


def _render(fields: Fields, at: float) -> str:
    fields["timestamp"] = f"{_second(int(at))}.{int(at % 1 * 1000):03}Z"
    return str(_renderer(_as_json)(None, "", fields))


@lru_cache(maxsize=1)
def _second(at: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at))


@cache
def _renderer(as_json: bool) -> Any:
    """Called directly: a structlog logger in front of it would cost more than all the rest of a call's line."""
    import structlog

    if as_json:
        return structlog.processors.JSONRenderer(lambda fields, **_: _encode(fields))
    return structlog.dev.ConsoleRenderer(colors=False, repr_native_str=True, sort_keys=False)

"""Logging, always to stderr and never with a secret in it."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any

from engine.authoring.surface.runs import CallEntry
from engine.authoring.surface.values import Problem, clip, text_form
from engine.authoring.surface.workbench import Workbench
from engine.authoring.surface.workspace import Workspace
from mcp_server.streams import JsonLines, masked

Mask = Callable[[str], str]
Fields = dict[str, Any]

_LONGEST_TEXT = 200
_LONGEST_MASKED = 4096  # more than any secret, so that clipping does not leave the start of one
_OWN_WORDS = ("internal", "stopped")  # the failures whose messages quote no request or answer
_as_json = False  # while a server logs to anything but a terminal


def log_children(workbench: Workbench) -> None:
    """Nobody waits for a child that async=true started, or for a timer, so the log is where they are told of."""

    def log(entry: CallEntry) -> None:
        if entry.parent_run_id:
            print(_call_line(entry, time.time(), workbench.workspace.masker.text, quotes=True), file=sys.stderr)

    def warn(message: str, fields: Fields) -> None:
        log_line(workbench.workspace, message, "warning", fields)

    workbench.runner.log, workbench.runner.warn = log, warn


def log_line(workspace: Workspace, event: str, level: str, fields: Fields | None = None) -> None:
    mask = workspace.masker.text
    shown = {name: _shown(part, mask) if type(part) is str else part for name, part in (fields or {}).items()}
    sys.stderr.write(_render({"event": _shown(event, mask, 1000), "level": level, **shown}, time.time()) + "\n")


def log_faults(workspace: Workspace, event: str, faults: list[Problem]) -> None:
    """One line for each mistake in minigraph.toml."""
    for fault in faults:
        line = {"line": fault.details["line_number"]} if "line_number" in fault.details else {}
        log_line(workspace, f"{event}. {fault}", "error", {"code": fault.code, **line})


def log_config_changes(workspace: Workspace) -> None:
    def tell(faults: list[Problem]) -> None:
        log_faults(workspace, "The last good configuration stays in use", faults)
        if not faults:
            log_line(workspace, "minigraph.toml is sound again, and in use", "info")

    workspace.on_config_faults = tell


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
    printing = JsonLines(queue, _printed_line) if _as_json and workspace.is_production else queue
    workbench.runner.log, sys.stderr = log, masked(printing, workspace)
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
    graph, cid, status, took_ms, way_in, run_id, caller, code, node, parent_run_id, trace_id, error = entry
    fields: Fields = {
        "event": "call" if not parent_run_id else "A child failed" if status >= 400 else "A child finished",
        "level": "info" if status < 400 else "warning" if status < 500 else "error",
        "graph": _shown(graph, mask),
        "cid": _shown(cid if type(cid) is str else text_form(cid or ""), mask),
        "status": status,
        "took_ms": took_ms,
        "way_in": way_in,
    }
    if run_id:
        fields["run_id"] = run_id
    if caller:
        fields["caller"] = caller
    if code or node or parent_run_id or trace_id:  # most calls have none of these, and should not pay for them
        rarer = {"code": code, "node": _shown(node, mask), "parent_run_id": parent_run_id, "trace_id": trace_id}
        rarer["error"] = _shown(error, mask, 1000) if quotes or code in _OWN_WORDS else ""
        fields |= {name: text for name, text in rarer.items() if text}
    return _render(fields, at)


def _printed_line(text: str) -> str:
    return _render({"event": "printed", "level": "info", "text": text}, time.time())


def _dropped_line(count: int) -> str:
    fields = {"event": "Output was dropped, because stderr was not read", "level": "warning", "dropped": count}
    return _render(fields, time.time())


def _shown(text: str, mask: Mask, length: int = _LONGEST_TEXT) -> str:
    return clip(mask(text[:_LONGEST_MASKED]), length)


def _render(fields: Fields, at: float) -> str:
    second, ms = divmod(int(at * 1000), 1000)
    fields["timestamp"] = f"{_second(second)}.{str(ms).zfill(3)}Z"
    return str(_renderer(_as_json)(None, "", fields))


@lru_cache(maxsize=1)
def _second(at: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at))


@cache
def _renderer(as_json: bool) -> Any:
    """Called directly: a structlog logger in front of it would cost more than all the rest of a call's line."""
    import structlog
    from pydantic_core import to_json  # six times as quick as json.dumps

    def encode(fields: Fields, default: Callable[[Any], Any]) -> str:
        """In ASCII, so that no text can start a line."""
        try:
            return to_json(fields, ensure_ascii=True, fallback=default).decode()
        except ValueError:  # half of a surrogate pair
            return json.dumps(fields, separators=(",", ":"), default=default)

    if as_json:
        return structlog.processors.JSONRenderer(encode)
    console = structlog.dev.ConsoleRenderer(colors=False, sort_keys=False)
    return lambda _logger, level, fields: console(_logger, level, {key: _tame(key, fields[key]) for key in fields})


def _tame(key: str, value: Any) -> Any:
    """structlog passes on most control characters, with which a caller's text could drive a terminal."""
    is_raw = type(value) is str and key != "exception" and not value.isprintable()
    return repr(value)[1:-1] if is_raw else value

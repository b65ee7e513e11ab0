"""Whether runs are traced with OpenTelemetry, and the span of a whole run."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from engine.base.errors import Problem, clip
from engine.base.text_forms import text_form
from engine.base.values import map_at
from engine.runs.call_log import CallEntry
from engine.runs.record import Launch
from engine.runtime.spans import Attributes, RunSpans

if TYPE_CHECKING:
    from engine.workspace.adapters.telemetry import Kind, Telemetry

_EXPORTERS = ("otlp", "console")
_PROTOCOL = "http/protobuf"
_OVER_HTTP = ("http", "stream")
_KINDS: dict[str, Kind] = {"http": "server", "stream": "server", "mcp": "server", "tool": "server", "child": "consumer"}


def open_telemetry(mask: Callable[[str], str]) -> Telemetry | None:
    """None unless the standard variables ask for spans. Raises Problem if they ask for what cannot be done."""
    exporters = _exporters_asked_for()
    if not exporters:
        return None
    if unknown := [name for name in exporters if name not in _EXPORTERS]:
        fix = "Set OTEL_TRACES_EXPORTER to otlp, console or none."
        raise _no_spans(f"there is no exporter {clip(unknown[0])}", fix)
    protocol = _variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or _variable("OTEL_EXPORTER_OTLP_PROTOCOL")
    if "otlp" in exporters and protocol not in ("", _PROTOCOL):
        fix = f"Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL={_PROTOCOL}, and name the collector's HTTP port, usually 4318."
        raise _no_spans(f"the protocol {clip(protocol)} is not supported", fix)
    try:
        from engine.workspace.adapters.telemetry import Telemetry

        return Telemetry(exporters, mask)
    except ImportError:
        fix = "Reinstall with the extra: minigraph-mcp[server]. Or set OTEL_SDK_DISABLED=true."
        raise _no_spans("OpenTelemetry's SDK and exporter are not installed", fix) from None
    except ValueError as error:
        raise _no_spans(f"an OTEL_ variable has a bad value: {error}", "Mend it, and start again.") from None


class TracedRun:
    def __init__(self, telemetry: Telemetry, capacity: int) -> None:
        self.spans = RunSpans(capacity)
        self._telemetry = telemetry

    def start(self, launch: Launch, run_id: str) -> None:
        graph_id, request = launch.program.graph_id, map_at(launch.state, "input")
        attributes: Attributes = {"minigraph.graph": graph_id, "minigraph.run_id": run_id}
        attributes |= {"minigraph.way_in": launch.way_in or launch.kind, "minigraph.caller": launch.caller}
        if launch.way_in in _OVER_HTTP:
            attributes |= {"http.request.method": request.get("method"), "client.address": request.get("ip")}
        given = launch.trace_headers or map_at(request, "header")
        headers = {name: text for name in ("traceparent", "tracestate") if type(text := given.get(name)) is str}
        span = self._telemetry.start_run(f"run {graph_id}", _KINDS.get(launch.way_in, "internal"), attributes, headers)
        launch.trace_id = span.trace_id if span.is_sampled else ""
        self.spans.start_run(span)

    def end(self, entry: CallEntry, has_leftovers: bool = False) -> None:
        """As for any server, refusing a request is no error of the span."""
        if not has_leftovers:
            self.spans.end_unfinished()
        attributes: Attributes = {"minigraph.cid": text_form(entry.cid or ""), "minigraph.status": entry.status}
        attributes |= {"minigraph.code": entry.code, "minigraph.node": entry.node}
        if entry.way_in in _OVER_HTTP:
            attributes["http.response.status_code"] = entry.status
        is_own_refusal = entry.status < 500 and entry.code in ("error-status", "bad-input")
        self.spans.end_run(attributes, None if is_own_refusal else entry.code or None)


def _exporters_asked_for() -> list[str]:
    if _variable("OTEL_SDK_DISABLED") == "true":
        return []
    has_endpoint = _variable("OTEL_EXPORTER_OTLP_ENDPOINT") or _variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    written = _variable("OTEL_TRACES_EXPORTER") or ("otlp" if has_endpoint else "")
    names = [name.strip() for name in written.split(",") if name.strip()]
    return [] if "none" in names else names


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


def _no_spans(reason: str, fix: str) -> Problem:
    return Problem("no-tracing", f"No spans are sent, because {reason}", fix)

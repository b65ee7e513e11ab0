"""Spans, sent through OpenTelemetry's SDK. Imported only when its variables ask for them."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from typing import Literal

from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from engine.base.errors import clip
from engine.base.values import scrub
from engine.runtime.spans import Attributes

Kind = Literal["server", "consumer", "internal", "client"]

_NAME = "minigraph-mcp"
_LONGEST_TEXT = 500
_FLUSH_S = 3.0  # a collector that is down must not keep the process from stopping
_W3C = TraceContextTextMapPropagator()


class Telemetry:
    """Its provider is its own, so that tasks which set the global one are left alone."""

    def __init__(self, exporters: Iterable[str], mask: Callable[[str], str]) -> None:
        resource = Resource.create()
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: _NAME}))
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        for name in exporters:
            # Stdout carries MCP's messages, or a command's result.
            exporter = (
                OTLPSpanExporter()
                if name == "otlp"
                else ConsoleSpanExporter(out=sys.stderr, formatter=lambda span: f"{span.to_json(indent=None)}\n")
            )
            self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer(_NAME, version(_NAME))
        self._mask = mask
        self.propagates = os.environ.get("OTEL_PROPAGATORS", "").strip().lower() != "none"

    def start_run(self, name: str, kind: Kind, attributes: Attributes, headers: Mapping[str, str]) -> _Span:
        """Within the trace that the headers name, if they name one."""
        return self.start(name, kind, attributes, _W3C.extract(headers, context.Context()))

    def start(self, name: str, kind: Kind, attributes: Attributes, within: context.Context) -> _Span:
        span = self._tracer.start_span(self._text(name), within, trace.SpanKind[kind.upper()], self.shown(attributes))
        return _Span(self, span)

    def shown(self, attributes: Attributes) -> dict[str, str | int | bool]:
        present = ((key, value) for key, value in attributes.items() if value is not None and value != "")
        return {key: self._text(value) if isinstance(value, str) else value for key, value in present}

    def close(self) -> None:
        """Send what is waiting."""
        flushing = threading.Thread(target=self._provider.shutdown, daemon=True)
        flushing.start()
        flushing.join(_FLUSH_S)

    def _text(self, text: str) -> str:
        return scrub(clip(self._mask(text), _LONGEST_TEXT))


class _Span:
    def __init__(self, telemetry: Telemetry, span: trace.Span) -> None:
        self._telemetry = telemetry
        self._span = span
        self._context = trace.set_span_in_context(span, context.Context())
        self.is_sampled = span.is_recording()

    @property
    def trace_id(self) -> str:
        return trace.format_trace_id(self._span.get_span_context().trace_id)

    def child(self, name: str, kind: Kind, attributes: Attributes) -> _Span:
        return self._telemetry.start(name, kind, attributes, self._context)

    def headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        if self._telemetry.propagates:
            _W3C.inject(headers, self._context)
        return headers

    def end(self, attributes: Attributes, error: str | None) -> None:
        self._span.set_attributes(self._telemetry.shown(attributes | {"error.type": error}))
        if error:
            self._span.set_status(trace.StatusCode.ERROR)
        self._span.end()

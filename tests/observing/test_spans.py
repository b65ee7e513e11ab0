"""OpenTelemetry's spans, as a receiver of OTLP over HTTP gets them."""

import hmac
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tests.observing.calling import call_tool, with_root
from tests.support.dialects import current, deploy
from tests.support.replays import http, links, node
from tests.support.scripts import GREETER, fetcher, task, through, write_workspace
from tests.support.served import SECRET, Served, make_workspace
from tests.support.server import ServerProcess, minigraph
from tests.support.tools import Tools

TRACE, PARENT = "ab" * 16, "cd" * 8
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/traces"
        request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
        for sent in request.resource_spans:
            self.server.services.add(_attributes(sent.resource)["service.name"])
            self.server.spans += [_span(span) for scope in sent.scope_spans for span in scope.spans]
        self.send_response(200)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


def _attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


def _span(span):
    ids = {"id": span.span_id.hex(), "parent": span.parent_span_id.hex(), "trace": span.trace_id.hex()}
    times = {"start": span.start_time_unix_nano, "end": span.end_time_unix_nano}
    failed = span.status.code == Status.STATUS_CODE_ERROR
    return SimpleNamespace(name=span.name, kind=span.kind, failed=failed, about=_attributes(span), **ids, **times)


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.spans, self.services = [], set()
        self.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{self.server_port}", "NO_PROXY": "127.0.0.1"}

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def path_of(self, span):
        parent = next((each for each in self.spans if each.id == span.parent), None)
        return [*(self.path_of(parent) if parent else []), span.name]


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def traced(receiver, tmp_path, monkeypatch):
    """Calls a deployed graph in a workbench of its own, whose closing sends the spans."""
    for name, value in receiver.env.items():
        monkeypatch.setenv(name, value)

    def call(graph_id, body=None, **arguments):
        with Tools(tmp_path) as tools:
            result = tools.tool("call_graph", graph_id=graph_id, body=body or {}, **arguments)
            tools.drain()
        return result

    return call


def test_a_served_call_continues_its_callers_trace_and_passes_it_on(receiver, stub, tmp_path):
    make_workspace(tmp_path)
    deploy(tmp_path, "echo", fetcher(f"{stub.url}/echo/${{WEB_TEST_SECRET}}?q=private"))
    deploy(tmp_path, "greeter", with_root(GREETER, "mcp_tool=greeter"))
    with Served(tmp_path, "--production", env=receiver.env | {"OTEL_SERVICE_NAME": "shop"}) as server:
        headers = {"traceparent": TRACEPARENT, "tracestate": "a=b", "x-correlation-id": "order-1"}
        seen = server.http.post("/api/graph/echo", json={"a": "private"}, headers=headers).json()["headers"]
        call_tool(server, "greeter", {"name": "private"}, _meta={"traceparent": TRACEPARENT})
        call_tool(server, "greeter", {"name": "private"}, {"traceparent": TRACEPARENT})
    (run,), (call,) = receiver.named("run echo"), receiver.named("GET service")
    assert (run.parent, run.kind, run.about["minigraph.cid"]) == (PARENT, Span.SPAN_KIND_SERVER, "order-1")
    assert (run.about["minigraph.run_id"], TRACE) == (server.calls[0]["run_id"], server.calls[0]["trace_id"])
    assert receiver.path_of(call) == ["run echo", "node work", "GET service"]
    assert (call.kind, call.about["http.response.status_code"]) == (Span.SPAN_KIND_CLIENT, 200)
    assert call.about["url.full"] == f"{stub.url}/echo/[secret:WEB_TEST_SECRET]"
    assert (seen["traceparent"], seen["tracestate"]) == (f"00-{TRACE}-{call.id}-01", "a=b")
    assert [span.parent for span in receiver.named("run greeter")] == [PARENT, PARENT]
    assert ({span.trace for span in receiver.spans}, receiver.services) == ({TRACE}, {"shop"})
    assert [text for text in (SECRET, "private") if text in str(receiver.spans)] == []


def test_a_signed_call_in_the_background_is_checked_logged_and_traced(receiver, stub, tmp_path):
    make_workspace(tmp_path)
    signed = "webhook_signature=github", "signature_secret=WEB_TEST_SECRET"
    deploy(tmp_path, "hook", with_root(fetcher(f"{stub.url}/echo", "POST"), *signed))
    headers = {"prefer": "respond-async", "traceparent": TRACEPARENT}
    signature = {"x-hub-signature-256": f"sha256={hmac.new(SECRET.encode(), b'{}', 'sha256').hexdigest()}"}
    token = {"authorization": "Bearer a-callers-long-token"}
    with Served(tmp_path, "--production", "--token", "a-callers-long-token", env=receiver.env) as server:
        assert server.http.post("/api/graph/hook", content=b"{}", headers=headers | token).status_code == 401
        accepted = server.http.post("/api/graph/hook", content=b"{}", headers=headers | signature)
        assert accepted.status_code == 202
        run_id = accepted.json()["run_id"]
        while (result := server.http.get(f"/api/runs/{run_id}/result", headers=token)).status_code == 202:
            time.sleep(0.05)
    (call,), (_, line) = receiver.named("POST service"), server.calls
    assert result.json()["headers"]["traceparent"] == f"00-{TRACE}-{call.id}-01"
    assert (line["way_in"], line["run_id"], line["status"], line["trace_id"]) == ("background", run_id, 200, TRACE)
    assert receiver.named("run hook")[0].about["minigraph.run_id"] == run_id


def test_a_background_run_continues_the_trace_of_an_mcp_request(receiver, tmp_path):
    deploy(tmp_path, "greeter", GREETER)
    with ServerProcess(tmp_path, env=receiver.env | {"OTEL_BSP_SCHEDULE_DELAY": "20"}) as server:
        arguments = {"graph_id": "greeter", "background": True}
        server.request("tools/call", name="call_graph", arguments=arguments, _meta={"traceparent": TRACEPARENT})
        gives_up = time.monotonic() + 60
        while not receiver.named("run greeter") and time.monotonic() < gives_up:
            time.sleep(0.05)
    assert [(span.trace, span.parent) for span in receiver.named("run greeter")] == [(TRACE, PARENT)]


def test_parallel_branches_and_their_children_keep_their_own_spans(traced, receiver, stub, tmp_path):
    deploy(tmp_path, "slow", fetcher(f"{stub.url}/slow/50"))
    each = "extension=slow", "for_each[]=input.body.items -> model.item", "input[]=model.item -> n", "concurrency=3"
    nodes = node("root", "", "purpose=Fork") + node("many", "extension", *each) + node("both", "join") + node("end", "")
    deploy(
        tmp_path, "fork", nodes + http("one", stub.url, "text(/slow/20)") + links("root many both end", "root one both")
    )
    assert traced("fork", {"items": [1, 2, 3]})["ok"]
    calls = receiver.named("GET service")
    assert [receiver.path_of(call) for call in calls] == [
        ["run fork", "node many", "call slow", "node work", "GET service"]
    ] * 3
    assert len({node.parent for node in receiver.named("node work")}) == len({call.parent for call in calls}) == 3
    assert receiver.path_of(*receiver.named("GET async.http.request"))[:2] == ["run fork", "node one"]
    by_id = {span.id: span for span in receiver.spans}
    for span in receiver.spans:
        parent = by_id.get(span.parent, span)
        assert parent.start <= span.start <= span.end <= parent.end, span.name
    assert all(call.end - call.start >= 50e6 for call in calls)  # the stub's own wait


def test_each_try_of_a_call_is_a_span(traced, receiver, stub, tmp_path):
    deploy(tmp_path, "flaky", fetcher(f"{stub.url}/flaky/a/1", "GET\nretries=1"))
    assert traced("flaky")["ok"]
    first, second = receiver.named("GET service")
    assert (first.failed, first.about["error.type"], second.failed) == (True, "503", False)
    assert (first.parent, second.about["minigraph.call.retry"]) == (second.parent, True)
    assert not receiver.named("run flaky")[0].failed


def test_an_async_child_is_in_its_parents_trace_and_its_failure_shows(traced, receiver, tmp_path):
    deploy(tmp_path, "child", task("v1.missing"))
    deploy(
        tmp_path,
        "parent",
        current(through("skill=graph.extension", "extension=child", "async=true", "input[]=int(1) -> n")),
    )
    assert traced("parent")["ok"]
    (failed,) = (span for span in receiver.named("node work") if span.failed)
    assert receiver.path_of(failed) == ["run parent", "node work", "run child", "node work"]
    assert receiver.named("run child")[0].about["error.type"] == failed.about["error.type"] == "unknown-callee"


def test_a_run_that_passes_its_deadline_loses_no_span(traced, receiver, tmp_path):
    deploy(tmp_path, "late", with_root(through("skill=graph.math", "statement[]=DELAY: 5000"), "deadline=1s"))
    assert traced("late")["status"] == 408
    assert receiver.named("run late")[0].about["error.type"] == "deadline"
    assert receiver.named("node work")[0].about["minigraph.unfinished"]


def test_a_long_loop_has_a_bounded_number_of_spans(traced, receiver, tmp_path):
    write_workspace(tmp_path, "[limits]\nrun_spans = 10")
    deploy(tmp_path, "loop", task("no.op", "for_each[]=input.body.items -> model.item"))
    assert traced("loop", {"items": list(range(50))})["ok"]
    assert len(receiver.spans) == 11
    assert receiver.named("run loop")[0].about["minigraph.spans_left_out"] == 3 + 50 - 10


def test_a_trace_that_is_not_sampled_is_passed_on_and_not_sent(traced, receiver, stub, tmp_path, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    deploy(tmp_path, "echo", fetcher(f"{stub.url}/echo"))
    _, trace, _, flags = traced("echo", headers={"traceparent": TRACEPARENT})["body"]["headers"]["traceparent"].split(
        "-"
    )
    assert (trace, flags, receiver.spans) == (TRACE, "00", [])


def test_a_traced_run_replays_and_its_capture_holds_no_traceparent(receiver, stub, tmp_path):
    deploy(tmp_path, "fetch", fetcher(f"{stub.url}/status/200"))
    capture = tmp_path / "run.json"
    assert minigraph("run", "fetch", "--capture", capture, "--workspace", tmp_path, env=receiver.env).returncode == 0
    sent = len(receiver.spans)
    assert minigraph("replay", capture, "--workspace", tmp_path, env=receiver.env).returncode == 0
    assert len(receiver.spans) == sent == 5
    assert "traceparent" not in capture.read_text(encoding="utf-8")


def test_the_stdio_server_sends_its_spans_as_it_stops(receiver, tmp_path):
    with ServerProcess(tmp_path, env=receiver.env) as server:
        server.ok("build", script=GREETER)
        server.ok("run", body={"name": "Ann"})
    assert receiver.named("run greeter")[0].about["minigraph.way_in"] == "dry"
    assert receiver.services == {"minigraph-mcp"}


@pytest.mark.parametrize(
    ("variables", "is_missing", "says"),
    [
        ({}, False, None),
        ({"OTEL_TRACES_EXPORTER": "otlp", "OTEL_SDK_DISABLED": "TRUE"}, False, None),
        ({"OTEL_TRACES_EXPORTER": "none", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1"}, False, None),
        ({"OTEL_TRACES_EXPORTER": "zipkin"}, False, "otlp, console or none"),
        ({"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, False, "http/protobuf"),
        ({"OTEL_TRACES_EXPORTER": "otlp"}, True, "minigraph-mcp[server]"),
    ],
)
def test_nothing_is_imported_unless_spans_can_be_sent(tmp_path, variables, is_missing, says):
    code = f"""
import json, os, pathlib, sys
os.environ.update({variables})
if {is_missing}:
    sys.modules["opentelemetry.sdk"] = None
from engine.authoring.session.workbench import Workbench
notices = Workbench(pathlib.Path(sys.argv[1])).runner.notices
print(json.dumps([notices, "opentelemetry.sdk.trace" in sys.modules]))
"""
    notices, is_imported = json.loads(subprocess.check_output([sys.executable, "-c", code, tmp_path]))
    assert not is_imported
    assert [says in notice for notice in notices] == ([True] if says else [])

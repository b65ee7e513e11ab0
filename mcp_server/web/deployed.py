"""`/api/graph/ID`: a deployed graph as an HTTP service. Its caller is no author, so nothing here is masked."""

import re

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.runs import Answer, Launch, RunRecord
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem, Value, publish, text_form
from mcp_server.web.background import Background
from mcp_server.web.guard import COOKIE
from mcp_server.web.requests import CORRELATION_ID, correlation_id, headers_of, query_of, read_body
from mcp_server.web.responses import JSON, add_header, compact, error_response, respond

GIVES_UP_S = 30
_GRACE_S = 0.5  # lets a graph whose own deadline is the same say where it was
_NO_BODY = (204, 205, 304)
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-z]+")
_NOT_A_GRAPHS_TO_SET = frozenset({
    "connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "trailer",
    "upgrade", "transfer-encoding", "content-length", "content-encoding", "date", "alt-svc", "clear-site-data",
    "service-worker-allowed",
})  # fmt: skip


async def call_deployed(request: Request, workbench: Workbench, background: Background) -> Response:
    try:
        launch = await launch_of(request, workbench)
        record = await background.within(GIVES_UP_S + _GRACE_S, workbench.runner.call(launch))
    except Problem as problem:
        return error_response(problem.status, str(problem))
    if record is None:
        return error_response(
            408, f"The graph gave no answer within {GIVES_UP_S} s. It runs on until its own deadline."
        )
    return response_of(record, request.headers.get("accept"))


def response_of(record: RunRecord, accept: str | None) -> Response:
    response = _http_response(record.outcome.response(), accept)
    for name, text in (record.workflow or {}).items():
        if name in ("state", "previous"):
            add_header(response, f"x-workflow-{name}", text)
    return response


async def launch_of(request: Request, workbench: Workbench) -> Launch:
    workspace, runner = workbench.workspace, workbench.runner
    return runner.deployed_launch(
        workspace.program(request.path_params["graph_id"]),
        await read_body(request, workspace.limits),
        _headers_for_graph(request),
        query_of(request),
        method=request.method,
        ip=request.client.host if request.client else "",
    )


def _headers_for_graph(request: Request) -> dict[str, Value]:
    """Without the token of any Playground on this machine: a browser sends a host's cookies to all of its ports."""
    headers = {**headers_of(request), CORRELATION_ID: correlation_id(request)}
    if "cookie" in headers:
        lines = (value.decode("utf-8", "replace") for name, value in request.headers.raw if name == b"cookie")
        cookies = (cookie.strip() for line in lines for cookie in line.split(";"))
        headers["cookie"] = "; ".join(cookie for cookie in cookies if not cookie.startswith(COOKIE))
    return headers


def _http_response(answer: Answer, accept: str | None) -> Response:
    if answer.status < 200:
        return error_response(500, f"The graph set output.status to {answer.status}, which cannot end an HTTP request.")
    headers = {name.lower(): value for name, value in answer.headers.items()}
    content = b"" if answer.status in _NO_BODY else _content(answer.body)
    response = respond(content, answer.status, None if "content-type" in headers else _negotiated(accept))
    for name, value in headers.items():
        if _may_set(name, value):
            add_header(response, name, value)
    return response


def _content(body: Value) -> str | bytes:
    if type(body) is dict or type(body) is list:
        return compact(publish(body))
    return b"" if body is None else body if type(body) is bytes else text_form(body)


def _negotiated(accept: str | None) -> str | None:
    if accept is None:
        return None
    for item in accept.lower().split(","):
        kind = item.partition(";")[0].strip()
        if kind in (JSON, "*/*", "text/html"):
            return kind if kind == "text/html" else JSON
    return "text/plain"


def _may_set(name: str, value: str) -> bool:
    if name in _NOT_A_GRAPHS_TO_SET or name.startswith("access-control-") or not _HEADER_NAME.fullmatch(name):
        return False
    return name != "set-cookie" or COOKIE not in value

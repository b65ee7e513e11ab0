"""`/api/graph/ID`: a deployed graph as an HTTP service. Its answer is meant for its caller, so it is not masked."""

import re

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.production import callers_answer
from engine.authoring.surface.runs import Answer, Launch, RunRecord, requires_signature, verify_signature
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem, Value, publish, text_form
from engine.authoring.surface.workspace import Workspace
from mcp_server.visitors import Role, visitor_of
from mcp_server.web.guard import COOKIE
from mcp_server.web.requests import CORRELATION_ID, correlation_id, headers_of, query_of, read_body
from mcp_server.web.responses import JSON, add_header, compact, error_response, respond

_NO_BODY = (204, 205, 304)
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-z]+")
_NOT_A_GRAPHS_TO_SET = frozenset({
    "connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "trailer",
    "upgrade", "transfer-encoding", "content-length", "content-encoding", "date", "alt-svc", "clear-site-data",
    "service-worker-allowed",
})  # fmt: skip


async def call_deployed(request: Request, workbench: Workbench) -> Response:
    """It lasts as long as the run. uvicorn does not cancel a request whose client hangs up, so the run goes on."""
    record = await workbench.runner.call(await launch_of(request, workbench))
    return response_of(record, headers_of(request).get("accept"), workbench.workspace)


def takes_signature(workspace: Workspace, graph_id: str) -> bool:
    """Whether a webhook's signature takes the place of a token. An authors' server tells too much for that."""
    try:
        return workspace.is_production and requires_signature(workspace.program(graph_id))
    except Problem:
        return False


def response_of(record: RunRecord, accept: str | None, workspace: Workspace) -> Response:
    response = _http_response(callers_answer(record, workspace), accept)
    for name, text in (record.workflow or {}).items():
        if name in ("state", "previous", "wakes"):
            add_header(response, f"x-workflow-{name}", text)
    return response


async def launch_of(request: Request, workbench: Workbench, way_in: str = "http") -> Launch:
    workspace, visitor = workbench.workspace, visitor_of(request.scope)
    program = workspace.program(request.path_params["graph_id"])
    if requires_signature(program):
        verify_signature(program, workspace.config, headers_of(request), await request.body())
    elif visitor.role is Role.STRANGER:  # the graph was replaced while its body came
        raise Problem("no-token", "This graph needs a token", "Send `Authorization: Bearer TOKEN`.", status=401)
    client = request.scope.get("client")
    launch = workbench.runner.deployed_launch(
        program,
        await read_body(request, workspace.limits),
        _headers_for_graph(request),
        query_of(request),
        method=request.method,
        ip=client[0] if client else "",
    )
    launch.way_in, launch.caller = way_in, visitor.name or ""
    return launch


def _headers_for_graph(request: Request) -> dict[str, Value]:
    """Without the token of any Playground on this machine: a browser sends a host's cookies to all of its ports."""
    headers: dict[str, Value] = {**headers_of(request), CORRELATION_ID: correlation_id(request)}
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

"""`/api/graph/ID`: a deployed graph as an HTTP service. Its answer is meant for its caller, so it is not masked."""

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.production import callers_answer
from engine.authoring.surface.runs import Launch, RunRecord, requires_signature, verify_signature
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem, Value
from engine.authoring.surface.workspace import Workspace
from mcp_server.visitors import Role, visitor_of
from mcp_server.web import run_routes
from mcp_server.web.answers import add_workflow_headers, http_response
from mcp_server.web.guard import COOKIE
from mcp_server.web.requests import CORRELATION_ID, correlation_id, headers_of, query_of, read_body


async def call_deployed(request: Request, workbench: Workbench) -> Response:
    """It lasts as long as the run. uvicorn does not cancel a request whose client hangs up, so the run goes on."""
    launch, headers = await launch_of(request, workbench), headers_of(request)
    if launch.program.responds_async or ("prefer" in headers and run_routes.prefers_async(request)):
        return await run_routes.accept(request, workbench, launch)
    record = await workbench.runner.call(launch)
    return response_of(record, headers.get("accept"), workbench.workspace)


def takes_signature(workspace: Workspace, graph_id: str) -> bool:
    """Whether a webhook's signature takes the place of a token. An authors' server tells too much for that."""
    try:
        return workspace.is_production and requires_signature(workspace.program(graph_id))
    except Problem:
        return False


def response_of(record: RunRecord, accept: str | None, workspace: Workspace) -> Response:
    response = http_response(callers_answer(record, workspace), accept)
    add_workflow_headers(response, record.workflow)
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

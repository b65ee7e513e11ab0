"""GET /api/openapi/ID and /api/openapi/session/S"""

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.analysis import api_document
from engine.authoring.surface.graphs import Graph
from engine.authoring.surface.runs import run_unblocking
from engine.authoring.surface.sessions import Workbench
from mcp_server.visitors import Role, operator_only, visitor_of
from mcp_server.web.deployed import takes_signature
from mcp_server.web.responses import respond


async def deployed_document(request: Request, workbench: Workbench, needs_token: bool) -> Response:
    workspace, graph_id = workbench.workspace, request.path_params["graph_id"]
    if visitor_of(request.scope).role is not Role.OPERATOR:
        workspace.program(graph_id)  # to a caller, a file that does not read is just absent
        if request.query_params.get("view", "openapi") != "openapi":  # the other view names nodes
            raise operator_only()
    file = workspace.graphs.deployed(graph_id)
    file.program()  # a graph that the gate rejects cannot be called, so it has no document
    needs_token = needs_token and not takes_signature(workspace, graph_id)
    return await document_response(request, workbench, file.graph_id, file.graph, needs_token)


async def document_response(
    request: Request, workbench: Workbench, graph_id: str, graph: Graph, needs_token: bool
) -> Response:
    view, form = request.query_params.get("view", "openapi"), request.query_params.get("format", "yaml")
    text, media_type = await run_unblocking(
        graph, lambda: api_document(workbench.workspace, graph_id, graph, view, form, needs_token=needs_token)
    )
    return respond(text, media_type=media_type)

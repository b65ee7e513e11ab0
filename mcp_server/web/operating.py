"""`/api/operator/…`: the operator's tools as plain routes. They take the tools' arguments, and are masked like them."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.values import Problem
from mcp_server.server import MiniGraphServer
from mcp_server.tools import production
from mcp_server.tools.tool import Tool, ToolCall
from mcp_server.visitors import visitor_of
from mcp_server.web.requests import query_of, read_structure
from mcp_server.web.responses import json_response


async def list_workflows(server: MiniGraphServer, request: Request) -> Response:
    return await _answer(server, request, production.list_workflows, query_of(request))


async def steer_workflow(server: MiniGraphServer, request: Request) -> Response:
    arguments = await read_structure(request, server.workbench.workspace.limits)
    if type(arguments) is not dict:
        raise Problem("bad-argument", "The body is a list", "Post an object with graph_id, cid and action.")
    return await _answer(server, request, production.steer_workflow, arguments)


async def inspect(server: MiniGraphServer, request: Request) -> Response:
    try:
        return await _answer(server, request, production.inspect, query_of(request) | request.path_params)
    except Problem as problem:
        if problem.code == "unknown-run":
            problem.status = 404
        raise


async def _answer(server: MiniGraphServer, request: Request, tool: Tool[Any], arguments: dict[str, Any]) -> Response:
    call = ToolCall(server.workbench, None, lambda _: None, None, (), visitor=visitor_of(request.scope), way_in="http")
    result = await tool.call(call, arguments)
    return json_response(call.workspace.masker.mask(result.data))

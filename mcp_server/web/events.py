"""`POST /api/event`: Mercury calls a function here. As for a deployed graph, the answer is not masked."""

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.sessions import Workbench
from mcp_server.logs import logger
from mcp_server.visitors import visitor_of
from mcp_server.web.responses import respond


async def call_function(request: Request, workbench: Workbench) -> Response:
    from engine.authoring.surface.events import CONTENT_TYPE, answer_event

    caller = visitor_of(request.scope).name or ""
    reply = await answer_event(workbench.runner, await request.body(), request.headers.get("x-ttl"), caller)
    if reply.withheld:
        logger(workbench.workspace.masker.text).warning("An event failed", reason=reply.withheld)
    return respond(reply.content, reply.http_status, CONTENT_TYPE)

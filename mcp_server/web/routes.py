"""The routes of a service. They are all that production has beside /mcp; without it, `mercury` and `page` add more."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from mcp_server.server import MiniGraphServer
from mcp_server.visitors import Role
from mcp_server.web import operating, run_routes
from mcp_server.web.api_documents import deployed_document
from mcp_server.web.background import Background
from mcp_server.web.deployed import call_deployed
from mcp_server.web.events import call_function
from mcp_server.web.health import Health, liveness
from mcp_server.web.streaming import stream_deployed

Endpoint = Callable[[Request], Awaitable[Response]]

GET, POST = ("GET", "HEAD"), ("POST",)


@dataclass(frozen=True, slots=True)
class ServiceRoute:
    """A Problem that its endpoint raises is answered as a JSON error."""

    path: str  # as Starlette writes them
    endpoint: Endpoint
    methods: Sequence[str]
    role: Role  # the least that may use it
    runs_graph: bool = False  # it counts against [limits] calls_at_once
    way_in: str = "http"  # what the log calls it, if it runs a graph
    is_probe: bool = False  # in production it is answered before any check, even while the server stops
    refuses_in_text: bool = False  # as Mercury's route does


def service_routes(server: MiniGraphServer, background: Background, needs_token: bool) -> list[ServiceRoute]:
    workbench = server.workbench
    call = partial(call_deployed, workbench=workbench)
    stream = partial(stream_deployed, workbench=workbench, background=background)
    event = partial(call_function, workbench=workbench)
    document = partial(deployed_document, workbench=workbench, needs_token=needs_token)
    return [
        ServiceRoute("/api/graph/{graph_id}", call, ("GET", "POST"), Role.CALLER, runs_graph=True),  # never HEAD
        ServiceRoute("/api/stream/graph/{graph_id}", stream, POST, Role.CALLER, runs_graph=True, way_in="stream"),
        ServiceRoute("/api/event", event, POST, Role.CALLER, runs_graph=True, way_in="event"),
        ServiceRoute("/api/runs/{run_id}", partial(run_routes.show, workbench=workbench), GET, Role.CALLER),
        ServiceRoute("/api/runs/{run_id}", partial(run_routes.cancel, workbench=workbench), ("DELETE",), Role.CALLER),
        ServiceRoute("/api/runs/{run_id}/result", partial(run_routes.fetch, workbench=workbench), GET, Role.CALLER),
        ServiceRoute("/api/openapi/{graph_id}", document, GET, Role.CALLER, refuses_in_text=True),
        ServiceRoute("/api/operator/workflows", partial(operating.list_workflows, server), GET, Role.OPERATOR),
        ServiceRoute("/api/operator/workflows/steer", partial(operating.steer_workflow, server), POST, Role.OPERATOR),
        ServiceRoute("/api/operator/runs/{run_id}", partial(operating.inspect, server), GET, Role.OPERATOR),
        ServiceRoute("/health", Health(server).answer, GET, Role.CALLER, is_probe=True),
        ServiceRoute("/livenessprobe", liveness, GET, Role.CALLER, is_probe=True),
    ]

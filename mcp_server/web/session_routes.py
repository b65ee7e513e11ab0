"""The routes through which a companion program works in a session."""

import asyncio
import time
from collections import deque
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.graphs import graph_from_json, graph_to_json
from engine.authoring.surface.runs import Consent
from engine.authoring.surface.sessions import ImportGiven, Options, Reply, Session, Upload, Workbench, look_up, upload
from engine.authoring.surface.values import Problem, clip, publish
from engine.authoring.surface.workspace import load_from
from mcp_server.web.api_documents import document_response
from mcp_server.web.background import Background
from mcp_server.web.requests import media_type, read_body, read_structure
from mcp_server.web.responses import JSON, json_response
from mcp_server.web.sharing import existing_session, owner_of, socket_only_command

MODEL_KEPT_S = 30
_WAITING_COMMANDS = 1000
_COMPANION = Options(consent=Consent(how_to_confirm="let them run it in a console, which asks them"))


class SessionRoutes:
    def __init__(self, workbench: Workbench, background: Background) -> None:
        self._workbench = workbench
        self._workspace = workbench.workspace
        self._background = background
        self._accepted: dict[Session, deque[str]] = {}

    async def sync(self, request: Request) -> Response:
        command, session = await self._command(request), await self._session(request)
        reply = await session.console(command, _COMPANION)  # a run ends at its own deadline
        return self._masked(reply.envelope())

    async def accept(self, request: Request) -> Response:
        command, session = await self._command(request), await self._session(request)
        if refused := socket_only_command(command):
            raise Problem(
                "socket-only", f"`session {refused.action}` is only for a console", "Send it on the WebSocket."
            )
        if session not in self._accepted:
            self._accepted[session] = deque()
            self._background.start(self._work_through(session))
        if len(self._accepted[session]) >= _WAITING_COMMANDS:
            message = f"{_WAITING_COMMANDS} commands are already waiting in this session"
            raise Problem("busy", message, "Wait for its run to end, or use /sync.", status=429)
        self._accepted[session].append(command)
        await asyncio.sleep(0)  # a command that does not wait is over before the caller's next request
        message = "The command was accepted. Its output goes to the session's socket."
        return json_response({"type": "companion", "status": "accepted", "id": session.name, "message": message})

    async def mock(self, request: Request) -> Response:
        body = await read_structure(request, self._workspace.limits)
        asked = request.query_params.get("namespace", "").strip()
        namespace = asked or "body"
        try:
            session = owner_of(await self._session(request))
            dialect = session.require_instance().program.plan.dialect
            await upload(session, Upload(body, namespace), _COMPANION, Reply(session.name, "", session.emit))
        except Problem as problem:
            problem.status = 400
            raise
        named = {"namespace": namespace} if asked or dialect.upload_names_namespace else {}
        return json_response({"type": "upload", "message": "Content uploaded"} | named)

    async def import_graph(self, request: Request) -> Response:
        session, workspace = await self._session(request), self._workspace
        body = await read_structure(request, workspace.limits)
        if type(body) is not dict:
            raise Problem("bad-graph-file", "The body is not a JSON object", f"Post a graph file as {JSON}.")
        if others := sorted(body.keys() - {"nodes", "connections"}):
            fix = "Post a graph file, which has only nodes and connections."
            raise Problem("bad-graph-file", f"The body has the key '{clip(others[0])}'", fix)
        graph = graph_from_json(body, workspace.limits, workspace.config.dialect)
        reply = await session.perform(ImportGiven(graph), "import graph from an upload", _COMPANION)
        if reply.problem is not None:
            raise reply.problem
        return json_response({"type": "import", "message": "Graph model imported as draft"})

    async def inspect(self, request: Request) -> Response:
        session, key = await self._session(request), request.path_params["key"]
        try:
            state = session.require_instance().state
            value = look_up(state.root, key, state.limits)
        except Problem as problem:
            problem.status = 404 if problem.code in ("no-instance", "bad-mapping") else problem.status
            raise
        if value is None:
            raise Problem("unknown-key", f"The instance holds nothing at '{clip(key)}'", status=404)
        return self._masked({"inspect": key, "outcome": publish(value)})

    async def draft(self, request: Request) -> Response:
        return self._masked(graph_to_json((await self._session(request)).graph))

    async def document(self, request: Request, needs_token: bool) -> Response:
        graph = (await self._session(request)).graph
        return await document_response(
            request, self._workbench, graph.root_text("name") or "untitled", graph, needs_token
        )

    async def model(self, request: Request) -> Response:
        name = request.path_params["name"]
        session = self._workbench.open_sessions.get(name)
        described = owner_of(session).described if session else None
        if described is not None and time.monotonic() - described.at < MODEL_KEPT_S:
            return self._masked(graph_to_json(described.graph))
        if file := load_from(self._workspace.graphs.exports, name):
            return self._masked(graph_to_json(file.graph))
        message = f"'{clip(name)}' is neither an export nor a session described in the last {MODEL_KEPT_S} s"
        dialect = self._workspace.plan(session.graph).dialect if session else self._workspace.config.dialect
        fix = "Use `describe graph` or `export graph as NAME` first."
        raise Problem("unknown-graph", message, fix, status=404 if dialect.absent_model_is_404 else 400)

    async def _session(self, request: Request) -> Session:
        return await existing_session(self._workbench, request.path_params["session"])

    async def _command(self, request: Request) -> str:
        kind = media_type(request)
        body = await read_body(request, self._workspace.limits) if kind.startswith("text/") or kind == JSON else None
        if type(body) is not str:
            message = f"A command is posted as text, not as {clip(kind) or 'a body with no content type'}"
            raise Problem("bad-argument", message, "Send the header Content-Type: text/plain.")
        if not body.strip():
            raise Problem("bad-argument", "The body is empty", "Post one console command, such as `list nodes`.")
        return body.strip()

    async def _work_through(self, session: Session) -> None:
        waiting = self._accepted[session]
        try:
            while waiting:
                await session.console(waiting.popleft(), _COMPANION)
        finally:
            del self._accepted[session]

    def _masked(self, value: Any) -> Response:
        return json_response(self._workspace.masker.mask(value))

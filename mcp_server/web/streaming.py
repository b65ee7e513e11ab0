"""`/api/stream/graph/ID`: a deployed graph's progress as server-sent events. Nothing in them is masked."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from engine.authoring.surface.production import callers_answer
from engine.authoring.surface.runs import Execution, ProgressEvent, RunRecord, last_event, watch_progress
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import scrub
from engine.authoring.surface.workspace import Workspace
from mcp_server.web.background import BUG, Background
from mcp_server.web.deployed import launch_of, response_of
from mcp_server.web.responses import compact, error_response

KEEP_ALIVE_S = 15  # proxies close a stream that stays silent
_HEADERS = {"cache-control": "no-store", "x-accel-buffering": "no"}  # nginx would hold the events back


class _Stream:
    """The events that the caller has yet to read. If it falls far behind, the oldest go."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.events: deque[ProgressEvent] = deque(maxlen=workspace.limits.progress_events)
        self.changed = asyncio.Event()
        self.execution: Execution | None = None

    def watch(self, execution: Execution) -> None:
        self.execution = execution
        watch_progress(execution, self._add)

    async def frames(self, running: asyncio.Task[RunRecord]) -> AsyncIterator[bytes]:
        while self.events or not running.done():
            if self.events:
                yield _frame(self.events.popleft())
                continue
            self.changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.changed.wait(), KEEP_ALIVE_S)
            if not self.changed.is_set():
                yield b": waiting\n\n"
        if running.cancelled() or running.exception() is not None:
            yield _frame({"type": "error", "status": BUG.status, "message": str(BUG)})
        else:
            assert self.execution is not None
            record = running.result()
            last = last_event(self.execution, callers_answer(record, self._workspace))
            if self._workspace.is_production and record.outcome.problem:
                last |= {"code": record.outcome.cause, "run_id": record.run_id}
            yield _frame(last)

    def _add(self, event: ProgressEvent) -> None:
        self.events.append(event)
        self.changed.set()


async def stream_deployed(request: Request, workbench: Workbench, background: Background) -> Response:
    """The answer is a stream only once there is progress to tell. The run goes on if the caller leaves."""
    launch = await launch_of(request, workbench, "stream")
    stream = _Stream(workbench.workspace)
    running = background.start(workbench.runner.call(launch, stream.watch))
    running.add_done_callback(lambda _: stream.changed.set())
    await stream.changed.wait()
    if stream.events:
        to_the_end = BackgroundTask(_wait_for, running)  # the call keeps its place in the server if the caller leaves
        return StreamingResponse(stream.frames(running), 200, _HEADERS, "text/event-stream", to_the_end)
    if running.cancelled() or running.exception() is not None:
        return error_response(BUG.status, str(BUG))
    return response_of(running.result(), _accepted_plainly(request), workbench.workspace)


async def _wait_for(running: asyncio.Task[RunRecord]) -> None:
    await asyncio.wait([running])


def _accepted_plainly(request: Request) -> str | None:
    """A client that asked only for events has no wish about a plain answer, and JSON is what it can parse."""
    accept = request.headers.get("accept")
    return None if accept is None else accept.replace("text/event-stream", "application/json")


def _frame(event: ProgressEvent) -> bytes:
    """Compact JSON has no line breaks, so whatever a message holds it stays one event."""
    return scrub(f"event: {event['type']}\ndata: {compact(event)}\n\n").encode()

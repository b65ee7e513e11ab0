"""`Prefer: respond-async`, and `/api/runs/ID`: a caller's view of the run that it left in the background."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.runs import Answer, Launch
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem, publish
from mcp_server.decisions import Decider
from mcp_server.visitors import Role, visitor_of
from mcp_server.web.answers import add_workflow_headers, http_response
from mcp_server.web.responses import add_header, json_response

if TYPE_CHECKING:
    from engine.authoring.surface.background import Standing

_RESPOND_ASYNC = re.compile(r"(?:^|,)\s*respond-async\s*(?:[;,]|$)", re.I)
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,9})', re.I)


def prefers_async(request: Request) -> bool:
    return _RESPOND_ASYNC.search(_preferences(request)) is not None


async def accept(request: Request, workbench: Workbench, launch: Launch) -> Response:
    """With `wait=N` as well, a run that ends in time is answered as any call is."""
    from engine.authoring.surface.background import Standing, follow

    run_id = await workbench.durable.start(launch)
    standing = Standing(run_id, "queued")
    if wait_s := _wait_s(request):
        with suppress(Problem):  # it has been accepted, and an error would make the caller send it again
            standing = await follow(workbench.durable, run_id, wait_s)
    response = _result(request, workbench, standing) if standing.answer else _pending(standing)
    if standing.answer is None and prefers_async(request):
        add_header(response, "preference-applied", "respond-async")
    return response


async def show(request: Request, workbench: Workbench) -> Response:
    """200 whatever became of the run."""
    return _shown(request, workbench, await _follow(request, workbench))


async def fetch(request: Request, workbench: Workbench) -> Response:
    """The very response that the call would have had, or 202 while there is none."""
    standing = await _follow(request, workbench)
    if standing.state == "cancelled":
        raise Problem("run-cancelled", "The run was cancelled, so it has no answer", status=410)
    return _result(request, workbench, standing) if standing.answer else _pending(standing)


async def cancel(request: Request, workbench: Workbench) -> Response:
    from engine.authoring.surface import background

    run_id, decider = _run_id(request), Decider(workbench.workspace, "http", visitor_of(request.scope).name)
    cancelling, asked = background.cancel(workbench.durable, run_id), {"action": "cancel", "run_id": run_id}
    return _shown(request, workbench, await decider.decide(cancelling, asked, background.Standing.outline))


async def _follow(request: Request, workbench: Workbench) -> "Standing":
    from engine.authoring.surface.background import follow

    return await follow(workbench.durable, _run_id(request), _wait_s(request))


def _run_id(request: Request) -> str:
    """Knowing the id is a caller's right to the run. Those of wake-ups and schedules could be worked out."""
    from engine.authoring.surface.background import ASKED, is_background, kind_of, unknown_run

    run_id: str = request.path_params["run_id"]
    if not is_background(run_id) or (kind_of(run_id) != ASKED and visitor_of(request.scope).role < Role.OPERATOR):
        raise unknown_run(run_id)
    return run_id


def _preferences(request: Request) -> str:
    return ", ".join(request.headers.getlist("prefer"))


def _wait_s(request: Request) -> int:
    found = _WAIT.search(_preferences(request))
    return int(found[1]) if found else 0


def _is_told_all(request: Request, workbench: Workbench) -> bool:
    return not workbench.workspace.is_production or visitor_of(request.scope).role >= Role.OPERATOR


def _answer_for(request: Request, workbench: Workbench, standing: "Standing") -> Answer | None:
    return standing.answer if _is_told_all(request, workbench) else standing.for_caller


def _shown(request: Request, workbench: Workbench, standing: "Standing") -> Response:
    fields = standing.outline()
    if answer := _answer_for(request, workbench, standing):
        fields |= {"status": answer.status, "body": publish(answer.body), "headers": answer.headers}
    if _is_told_all(request, workbench):
        fields |= workbench.workspace.masker.mask(standing.particulars())
    response = json_response(fields)
    add_workflow_headers(response, standing.told.get("workflow"))
    return response


def _result(request: Request, workbench: Workbench, standing: "Standing") -> Response:
    answer = _answer_for(request, workbench, standing)
    assert answer is not None
    response = http_response(answer, request.headers.get("accept"))
    add_workflow_headers(response, standing.told.get("workflow"))
    add_header(response, "x-run-state", standing.state)  # a graph may answer 202 itself
    return response


def _pending(standing: "Standing") -> Response:
    response = json_response(standing.outline(), 202)
    response.headers.update(
        {"location": f"/api/runs/{standing.run_id}", "retry-after": "1", "x-run-state": standing.state}
    )
    return response

"""The Workflows view: who waits where, and a person's word on one. `scope` is "dry" for the session's own."""

from typing import Any

from engine.authoring.surface import workflows
from engine.authoring.surface.building import inputs_awaited
from engine.authoring.surface.sessions import Load, RunAfresh, require_structure
from engine.authoring.surface.values import Problem, clip
from mcp_server.decisions import Decider
from mcp_server.web.page.action_group import ActionGroup, Answer
from mcp_server.web.page.run_view import verdict_of
from mcp_server.web.page.shown import shown


class WorkflowActions(ActionGroup):
    async def workflows(self, scope: str, state: str, cid: str, cursor: str) -> Answer:
        runner = self._session.runner
        page = await workflows.list_workflows(
            runner.workflows, runner.history, None, cid, state or None, session=self._of(scope), cursor=cursor or None
        )
        for row in page["workflows"]:
            row |= {part: shown(row[part], self._workspace.masker) for part in ("model", "last_answer") if part in row}
            if cid and "node" in row:
                row["awaits"] = self._awaited(scope, row["graph_id"], row["node"])
        return page

    async def steer(self, scope: str, graph_id: str, cid: str, index: str, action: str, answer: str) -> Answer:
        if action not in ("retry", "skip", "cancel"):
            raise Problem("bad-argument", f"A workflow has no action '{clip(action)}'", "Reload the page.")
        known = self._json(answer, "The answer") if answer.strip() else None
        asked: dict[str, Any] = {"graph_id": graph_id, "cid": cid, "action": action, "index": index}
        asked["session"] = self._of(scope)
        steering = workflows.steer_workflow(self._session.runner.workflows, **asked, answer=known)
        return await Decider(self._workspace, "page").decide(steering, asked)

    async def continue_workflow(self, scope: str, graph_id: str, cid: str, body: str) -> Answer:
        """The next call with this cid: of the deployed graph, or of the draft."""
        session, given = self._session, self._json(body.strip() or "{}", "The body")
        require_structure(given)
        await self._require_under_way(scope, graph_id, cid)
        if scope != "dry":
            launch = session.runner.deployed_launch(self._workspace.program(graph_id), given, {"x-correlation-id": cid})
            launch.way_in = "page"
            record = await session.runner.call(launch)
        elif graph_id != (session.graph.root_text("name") or "untitled"):
            message = f"This workflow is of {graph_id}, and the draft is now another graph"
            raise Problem("bad-argument", message, "Open that graph first, or cancel the workflow.")
        else:
            reply = await session.perform(RunAfresh(Load(given, model={"cid": cid})), "run", self._options)
            if reply.problem is not None and not reply.runs:
                raise reply.problem
            record = reply.runs[0]
        return {"run": verdict_of(record), "answer": shown(record.outcome.response().body, self._workspace.masker)}

    async def _require_under_way(self, scope: str, graph_id: str, cid: str) -> None:
        """The page may be behind, and a call with the cid of an ended workflow would start a new one."""
        runner = self._session.runner
        page = await workflows.list_workflows(runner.workflows, runner.history, graph_id, cid, session=self._of(scope))
        if not any(row["state"] in ("waiting", "needs-decision") for row in page["workflows"]):
            raise Problem("workflow-ended", "This workflow is no longer waiting", "Nothing was done.", status=409)

    def _of(self, scope: str) -> str | None:
        return self._session.name if scope == "dry" else None

    def _awaited(self, scope: str, graph_id: str, pause: str) -> list[str]:
        try:
            graph = self._session.graph if scope == "dry" else self._workspace.graphs.deployed(graph_id).graph
        except Problem:
            return []
        return inputs_awaited(self._workspace.plan(graph), pause)

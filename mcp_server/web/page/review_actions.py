"""The Review view: what the draft changes, its saved tests, and deploying it."""

import asyncio
from typing import Any

from engine.authoring.surface.graphs import Graph
from engine.authoring.surface.pictures import draw, picture_of
from engine.authoring.surface.review import review_draft, versions_of
from engine.authoring.surface.runs import Decision
from engine.authoring.surface.sessions import PAGE, Deploy, PatchNode
from engine.authoring.surface.testing import Suite, saved, undeployed_subject
from engine.authoring.surface.values import Problem, clip
from engine.authoring.surface.workspace import file_name_of, is_graph_id
from mcp_server.tools import TOOLS
from mcp_server.web.page.action_group import ActionGroup, Answer
from mcp_server.web.page.advice import for_page
from mcp_server.web.page.scene import MOST_DRAWN
from mcp_server.web.page.shown import shown

_CAN_BE_FORCED = ("file-changed", "strands-workflows")


class ReviewActions(ActionGroup):
    async def review(self) -> Answer:
        graph, revision = self._session.draft
        if not graph.nodes:
            raise Problem("unknown-graph", "The draft is empty", "Build or open a graph first.", status=404)
        review = await review_draft(self._session, author=PAGE)
        if review.graph_id == "untitled" and not graph.root_text("name"):
            raise Problem("unnamed", "The graph has no name yet", "It is deployed and called by its name.")
        report, masker = review.to_json(), self._workspace.masker
        for answer in report["answers"]["changed"]:
            answer["input"] = shown(answer["input"], masker)
            for each in answer["differences"]:
                each |= {side: None if each.get(side) is None else shown(each[side], masker) for side in ("was", "now")}
        picture = await asyncio.to_thread(lambda: self._picture(review.overlay()))
        versions = await versions_of(self._workspace, review.graph_id)
        return report | picture | {"revision": revision, "versions": versions}

    async def deploy(self, graph_id: str, revision: str = "", version: str = "", force: str = "") -> Answer:
        """The `revision` of the draft that was reviewed, or else an earlier `version`."""
        if version and not (version.isascii() and version.isdigit() and len(version) < 10):
            raise Problem("bad-argument", f"'{clip(version)}' is not a version", "Reload the page.")
        if not version and revision != str(self._session.draft.revision):
            message = "The draft has changed since you reviewed it, so nothing was deployed"
            raise Problem("stale-revision", message, "Look at it again.", status=409)
        request = Deploy(graph_id, None, TOOLS, bool(force), int(version) if version else None)
        echo = f"roll {clip(graph_id)} back to version {version}" if version else f"deploy {clip(graph_id)}"
        reply = await self._session.perform(request, echo, self._options)
        if problem := reply.problem:
            return {"ok": False, "message": for_page(str(problem)), "can_force": problem.code in _CAN_BE_FORCED}
        return {"graph_id": graph_id, "version": reply.facts["version"], "notes": _notes(reply.facts)}

    async def tests(self) -> Answer:
        """Live cases are left out, since looking at a page must call nothing."""
        graph = self._session.graph
        name = graph.root_text("name")
        cases = saved.own_cases(self._workspace, name) if is_graph_id(name) else []
        sealed = [case for case in cases if not case.live]
        verdicts = []
        if sealed:
            subject = undeployed_subject(self._workspace, name, graph, "the draft")
            verdicts = (await Suite(self._session.runner, subject, sealed).run(Decision())).verdicts
        failures = [{"name": each.case.name, "reasons": each.reasons()} for each in verdicts if not each.passed]
        return {"passed": len(verdicts) - len(failures), "failures": failures, "live": len(cases) - len(sealed)}

    async def name_graph(self, name: str) -> Answer:
        file_name_of(name)
        await self._perform(PatchNode("root", set={"name": name}), "update node root")
        return {}

    def _picture(self, graph: Graph) -> Answer:
        picture = picture_of(graph, self._workspace.masker.text, self._workspace.config.dialect)
        drawing = draw(picture).to_json() if len(picture.boxes) <= MOST_DRAWN else None
        return {"drawing": drawing, "boxes": [box._asdict() for box in picture.boxes]}


def _notes(facts: dict[str, Any]) -> list[str]:
    """What a deployment that went through has cost."""
    broken = [(each["graph_id"], "; ".join(each["reasons"])) for each in facts.get("broken_callers", ())]
    return [
        *([facts["notice"]] if "notice" in facts else ()),
        *(f"It breaks {caller}, which calls it: {reasons}." for caller, reasons in broken),
        *(f"Now {reason}." for reason in facts.get("failing_tests", ())),
        *(["Some waiting workflows cannot go on until it is rolled back."] if "stranded" in facts else ()),
    ]

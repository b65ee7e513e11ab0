"""graph.extension with async=true: start the children, and do not wait for them.

A child is a run of its own. This side only asks the world to start it, with one call for all the items, so that either
all of them start or none does. The journal has that call, and a replay of the parent therefore starts nothing.
"""

from time import perf_counter

from engine.base.errors import Problem, Site
from engine.base.previews import preview
from engine.base.values import without_nulls
from engine.language.model import FLOW_PREFIX
from engine.language.plan.node_plan import NodePlan
from engine.runtime.call_kinds import ASYNC_START
from engine.runtime.deployed import INDEX_HEADER
from engine.runtime.input_check import refusal_of_input
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call, error_answer
from engine.runtime.program import Program
from engine.runtime.scheduler import Promise
from engine.runtime.skills.calling import Caller
from engine.runtime.walk import Walk

GRAPH_TTL_MS = 60_000  # of a child graph with no deadline, whose node has no ttl
# A start can be refused with these, so a mock that has one stands for a refusal. Any other is the child's own outcome.
REFUSALS = (400, 404, 429)


class ChildStarter(Caller):
    def __init__(self, plan: NodePlan, tells_position: bool) -> None:
        super().__init__(plan)
        self._kind, self._callee = plan.calls[0].kind, plan.calls[0].target
        self._tells_position = tells_position

    async def run(self, walk: Walk) -> str | CallFailure:
        self.begin(walk)
        self.note(walk, self._callee, "target")
        children = [
            Call(self._kind, self._callee, self.alias, without_nulls(request.body), self._headers(position))
            for position, request in enumerate(await self.requests(walk))
        ]
        return self.conclude(walk, await self._start(walk, children))

    def _headers(self, position: int) -> dict[str, str]:
        return {INDEX_HEADER: str(position)} if self._tells_position else {}

    async def _start(self, walk: Walk, children: list[Call]) -> CallFailure | None:
        mocked, real = [], []
        for child in children:
            if (mock := walk.run.mocks.take(child)) is None:
                real.append(child)
            elif mock.status in REFUSALS:
                return CallFailure(self._callee, child, mock.answer(child, walk.run.limits))
            else:
                mocked.append(child)
        if (real or not walk.run.mocks.covers(self._callee)) and (failure := await self._start_real(walk, real)):
            return failure
        for child in mocked:
            self._trace(walk, child, mocked=True)
        return None

    async def _start_real(self, walk: Walk, children: list[Call]) -> CallFailure | None:
        cid = walk.cid or walk.run.hex_id()
        try:
            if self._kind == "flow":
                program, own_ttl_ms = None, walk.library.flow(self._callee.removeprefix(FLOW_PREFIX)).ttl_ms
            else:
                program = walk.library.program(self._callee)
                own_ttl_ms = program.deadline_ms or GRAPH_TTL_MS
        except Problem as problem:
            unknown = Call(self._kind, self._callee, self.alias)
            return CallFailure(self._callee, unknown, error_answer(404, str(problem)))
        if program is not None and (refusal := await self._first_refusal(walk, program, children, cid)):
            return refusal
        if not children:
            return None
        order = {
            "children": [{"body": child.body, "header": child.headers} for child in children],
            "cid": cid,
            "concurrency": self.concurrency,
            "depth": walk.depth + 1,
            "parent_graph": walk.program.graph_id,
            "ttl": self.ttl_s * 1000 if self.ttl_s else own_ttl_ms,
        }
        answer = await _ask_world(walk, Call(ASYNC_START, self._callee, self.alias, order))
        if answer.failed:
            return CallFailure(self._callee, children[0], answer)
        for child, run_id in zip(children, answer.body["run_ids"], strict=True):
            self._trace(walk, child, run_id=run_id)
        return None

    async def _first_refusal(self, walk: Walk, program: Program, children: list[Call], cid: str) -> CallFailure | None:
        """By the schema on the child's root."""
        for child in children:
            refusal = await refusal_of_input(walk.run, program, child.body, child.headers, cid, walk.ttl_ms, walk.trace)
            if refusal is not None:
                return CallFailure(self._callee, child, error_answer(refusal.answer.status, refusal.answer.body))
            if perf_counter() > walk.scheduler.slice_end:
                await walk.serve_others()
        return None

    def _trace(self, walk: Walk, child: Call, mocked: bool = False, run_id: str | None = None) -> None:
        if walk.trace and walk.trace.admits("child.start", self.alias, self._callee):
            about = {"node": self.alias, "target": self._callee, "mocked": mocked, "run_id": run_id}
            walk.trace.event("child.start", **about, request=preview(child.request()))


async def _ask_world(walk: Walk, call: Call) -> Answer:
    """Not through `Run.call`: the mocks have had their turn, and the answer comes at once, so it needs no deadline."""
    answered: Promise[Answer] = walk.scheduler.promise()
    walk.scheduler.send(call, answered.settle)
    answer = await answered
    if answer.veto is not None and walk.run.abort is not None:
        walk.run.abort(answer.veto.again().at(Site(call.node)))
    return answer

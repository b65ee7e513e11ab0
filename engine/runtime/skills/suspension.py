"""graph.suspend and graph.resume: a long workflow as a series of short runs."""

from functools import partial

from engine.base.errors import Problem, Site
from engine.base.values import Value, map_at
from engine.language.dialects import Dialect
from engine.language.mappings import engine_keys
from engine.language.model import Graph
from engine.language.paths import find, path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.server import server_of
from engine.language.timing import WAKE_AFTER, WOKEN, wake_after_ms, wake_after_of
from engine.runtime import scopes
from engine.runtime.functions import function_call, require_function
from engine.runtime.outcome import CallFailure
from engine.runtime.pause_points import can_resume, misfit, pause_point
from engine.runtime.ports import Answer, Call
from engine.runtime.program import Resumption, Skill, Step
from engine.runtime.scopes import Place, Scope, Terms
from engine.runtime.skills.calling import Caller, required_text
from engine.runtime.walk import Walk
from engine.runtime.workflow_calls import end_claim, problem_in

_MODEL = path_of("model")
_LAST_CHANCE_MS = 250  # a turn that came any nearer to the deadline could only leave a write in doubt


class _StoreClient(Caller):
    def __init__(self, plan: NodePlan, graph_plan: GraphPlan) -> None:
        super().__init__(plan)
        self.task = required_text(plan, "task", f"{scopes.PERSIST_TASK} (to resume: {scopes.RETRIEVE_TASK})")
        self.server = server_of(plan)
        self.once = plan.text("once").lower() not in ("", "false")  # a slip of the pen must not switch it off
        self.can_resume = can_resume(graph_plan)

    async def ask(
        self, walk: Walk, scope: Scope, action: str, fields: dict[str, Value], wake_ms: int | None = None
    ) -> tuple[Call, Answer]:
        """Raises Problem if the store refuses the walk its turn, since a handler would go on without one."""
        self.begin(walk)
        require_function(walk.run, self.task)
        self.note(walk, self.task, "target")
        item = {"index": walk.item_index} if walk.item_index else {}
        body = {"cid": walk.cid, "graph": walk.program.graph_id, **item, **fields}
        call, refusal = function_call(self.task, self.alias, body, {"type": action}, walk.cid, self.server)
        wait_ms, instance = walk.remaining_ms() - _LAST_CHANCE_MS, find(walk.state.root, "model.instance")
        fits, says_wake = partial(misfit, walk.program), find(walk.state.root, "input.body.wake") is True
        terms = Terms(wait_ms, fits, self.can_resume, self.once, instance, wake_ms, walk.wakeup, says_wake)
        outside, walk.scheduler.place = walk.scheduler.place, Place(scope, self.alias, terms)
        answer = refusal or await walk.run.call(call, walk.ttl_ms, walk.trace)
        walk.scheduler.place = outside
        if problem := problem_in(answer):
            raise problem
        self.note(walk, answer.status, "status")
        return call, answer


def compile_suspend(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    store = _StoreClient(plan, graph_plan)

    async def run_suspend(walk: Walk) -> str | CallFailure:
        if walk.came_from is None:
            fix = "Use run, so that the walk reaches it from a checkpoint or a decision."
            raise Problem("bad-suspend", "graph.suspend has no pause point when executed alone", fix)
        wake_ms = _wake_after_ms(walk.program.graph, walk.came_from.alias, store.ttl_s)
        record = {
            "node": walk.came_from.alias,
            "ttl": store.ttl_s,
            "model": _without_engine_keys(walk.state.read(_MODEL), plan.dialect),
            "seen": {step.alias: passed for step, passed in walk.marks.visited.items()},
            "run": dict.fromkeys(sorted(step.alias for step in walk.marks.complete), True),
        }
        call, answer = await store.ask(
            walk, walk.scope or Scope(None), "put", record, wake_ms if store.can_resume else None
        )
        if answer.failed:
            return store.conclude(walk, CallFailure(store.task, call, answer))
        if find(walk.state.root, "output.body") is None:
            walk.state.write(path_of("output", "body"), {"type": "suspended", "cid": walk.cid}, store.site)
        return store.conclude(walk, None)

    return run_suspend


def compile_resume(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    store = _StoreClient(plan, graph_plan)

    async def run_resume(walk: Walk) -> str | CallFailure | Resumption:
        scope = Scope(walk.scope, walk.is_forked)
        call, answer = await store.ask(walk, scope, "get", {})
        is_ours = store.task == scopes.RETRIEVE_TASK and store.server is None
        if is_ours and answer.headers.get(scopes.TURN_HEADER) == scopes.CLAIMED:
            if walk.outcome.done:  # too late to be concluded with the walk
                await end_claim(walk.scheduler, scope, None)
            else:
                _take_up(walk, scope, answer.headers, store.site)
        if answer.failed:
            return store.conclude(walk, CallFailure(store.task, call, answer))
        record = answer.body
        if type(record) is not dict or not record:
            walk.state.write(path_of("model", "run"), "fresh", store.site)
            return store.conclude(walk, None)
        step = pause_point(walk.program, record.get("node"))
        if step is None:  # the built-in store has refused such a record already, and kept it
            lost = Answer(500, misfit(walk.program, record.get("node")))
            return store.conclude(walk, CallFailure(store.task, call, lost))
        store.conclude(walk, None)
        is_woken = is_ours and scopes.WOKEN_HEADER in answer.headers
        return _restore(walk, record, step, store.site, WOKEN if is_woken else "resume")

    return run_resume


def _wake_after_ms(graph: Graph, paused_at: str, ttl_s: int | None) -> int | None:
    """The checker refuses a faulty one too, but a setting in it, or in the ttl, may have changed since."""
    written = wake_after_of(graph, paused_at)
    try:
        return wake_after_ms(written, ttl_s) if written else None
    except Problem as problem:
        raise problem.at(Site(paused_at, f"{WAKE_AFTER}={written}")) from None


def _take_up(walk: Walk, scope: Scope, headers: dict[str, str], site: Site) -> None:
    walk.scope, walk.workflow = scope, {"cid": walk.cid}
    if instance := headers.get(scopes.INSTANCE_HEADER):
        walk.state.write(path_of("model", "instance"), instance, site)
    if previous := headers.get(scopes.PREVIOUS_HEADER):
        walk.workflow["previous"] = previous
        message = f"An earlier workflow with this cid is {previous}, so this run started a new one"
        walk.state.host.warn("workflow-restarted", site, message, f"To refuse such calls, give {site.node} once=true.")


def _without_engine_keys(model: dict[str, Value], dialect: Dialect) -> dict[str, Value]:
    reserved = engine_keys(dialect)
    return {key: value for key, value in model.items() if key not in reserved}


def _restore(walk: Walk, record: dict[str, Value], paused_at: Step, site: Site, how: str) -> Resumption:
    saved = _without_engine_keys(map_at(record, "model"), walk.program.plan.dialect)
    for key, value in {**saved, "run": how}.items():
        walk.state.write(path_of("model", key), value, site)
    marks = walk.marks
    marks.visited.update(dict.fromkeys(_marked(walk, map_at(record, "seen")), True))
    marks.complete.update(_marked(walk, map_at(record, "run")))
    if not paused_at.is_checkpoint:
        marks.forget(paused_at)
        return Resumption(paused_at, [paused_at])
    marks.visited[paused_at] = True
    marks.complete.add(paused_at)
    return Resumption(paused_at, paused_at.following)


def _marked(walk: Walk, marks: dict[str, Value]) -> list[Step]:
    keys = (name.lower() for name, mark in marks.items() if mark is True or mark == "true")
    return [walk.program.steps[key] for key in keys if key != "suspend" and key in walk.program.steps]

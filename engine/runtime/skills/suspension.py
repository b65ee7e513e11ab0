"""graph.suspend and graph.resume: a long workflow as a series of short runs."""

from engine.base.errors import Problem, Site
from engine.base.text_forms import quoted
from engine.base.values import Value, map_at
from engine.language.mappings import ENGINE_KEYS
from engine.language.paths import find, path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.runtime.functions import function_call, require_function
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call
from engine.runtime.program import Resumption, Skill, Step
from engine.runtime.skills.calling import Caller, required_text
from engine.runtime.walk import Walk

_MODEL = path_of("model")


class _StoreClient(Caller):
    def __init__(self, plan: NodePlan) -> None:
        super().__init__(plan)
        self.task = required_text(plan, "task", "v1.redis.persist.model (to resume: v1.redis.retrieve.model)")

    async def ask(self, walk: Walk, action: str, fields: dict[str, Value]) -> tuple[Call, Answer]:
        self.begin(walk)
        require_function(walk.run, self.task)
        self.note(walk, self.task, "target")
        body = {"cid": walk.cid, "graph": walk.program.graph_id, **fields}
        call, refusal = function_call(self.task, self.alias, body, {"type": action}, walk.cid)
        answer = refusal or await walk.run.call(call, walk.ttl_ms, walk.trace)
        self.note(walk, answer.status, "status")
        return call, answer


def compile_suspend(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    store = _StoreClient(plan)

    async def run_suspend(walk: Walk) -> str | CallFailure:
        if walk.came_from is None:
            fix = "Use run, so that the walk reaches it from a checkpoint or a decision."
            raise Problem("bad-suspend", "graph.suspend has no pause point when executed alone", fix)
        record = {
            "node": walk.came_from.alias,
            "ttl": store.ttl_s,
            "model": {key: value for key, value in walk.state.read(_MODEL).items() if key not in ENGINE_KEYS},
            "seen": {step.alias: passed for step, passed in walk.marks.visited.items()},
            "run": dict.fromkeys(sorted(step.alias for step in walk.marks.complete), True),
        }
        call, answer = await store.ask(walk, "put", record)
        if answer.failed:
            return store.settle(walk, CallFailure(store.task, call, answer))
        if find(walk.state.root, "output.body") is None:
            walk.state.write(path_of("output", "body"), {"type": "suspended", "cid": walk.cid}, store.site)
        return store.settle(walk, None)

    return run_suspend


def compile_resume(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    store = _StoreClient(plan)

    async def run_resume(walk: Walk) -> str | CallFailure | Resumption:
        call, answer = await store.ask(walk, "get", {})
        if answer.failed:
            return store.settle(walk, CallFailure(store.task, call, answer))
        record = answer.body
        if type(record) is not dict or not record:
            walk.state.write(path_of("model", "run"), "fresh", store.site)
            return store.settle(walk, None)
        name = record.get("node")
        pause_point = walk.program.steps.get(name.lower()) if type(name) is str else None
        if pause_point is None:
            lost = Answer(500, f"The suspended record names the pause point {quoted(name)}, which this graph lacks")
            return store.settle(walk, CallFailure(store.task, call, lost))
        store.settle(walk, None)
        return _restore(walk, record, pause_point, store.site)

    return run_resume


def _restore(walk: Walk, record: dict[str, Value], pause_point: Step, site: Site) -> Resumption:
    saved = {key: value for key, value in map_at(record, "model").items() if key not in ENGINE_KEYS}
    for key, value in {**saved, "run": "resume"}.items():
        walk.state.write(path_of("model", key), value, site)
    marks = walk.marks
    marks.visited.update(dict.fromkeys(_marked(walk, map_at(record, "seen")), True))
    marks.complete.update(_marked(walk, map_at(record, "run")))
    if not pause_point.is_checkpoint:
        marks.forget(pause_point)
        return Resumption(pause_point, [pause_point])
    marks.visited[pause_point] = True
    marks.complete.add(pause_point)
    return Resumption(pause_point, pause_point.following)


def _marked(walk: Walk, marks: dict[str, Value]) -> list[Step]:
    keys = (name.lower() for name, mark in marks.items() if mark is True or mark == "true")
    return [walk.program.steps[key] for key in keys if key != "suspend" and key in walk.program.steps]

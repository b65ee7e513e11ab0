"""Flows written as Python values, run on a real workspace's ports with a clock that skips waiting."""

import asyncio
from dataclasses import dataclass

import yaml

from engine.base.limits import Limits
from engine.runtime.flows.execution import run_flow
from engine.runtime.flows.loading import load_flow
from engine.runtime.mocks import Mocks, parse_mocks
from engine.runtime.run import Run
from engine.runtime.trace import TraceLog
from engine.runtime.world import LiveWorld
from engine.workspace.workspace import Workspace

TASKS = """
def fail(body):
    return body.get("body", "broken"), body.get("status", 500)
"""


def task(name, execution="end", /, *following, **keys):
    return {
        "name": name,
        "process": "no.op",
        "description": name,
        "execution": execution,
        "next": list(following),
    } | keys


def failing(name, execution="end", /, *following, **keys):
    return task(name, execution, *following, process="fail", **keys)


def logging(name, execution="sink", /, *following, **keys):
    return task(name, execution, *following, output=[f"text({name}) -> model.log[]"], **keys)


def report(name="done", **keys):
    return task(name, output=["model.log -> output.body"], **keys)


def text_of(*tasks, flow_id="main", **top):
    head = {"flow.id": flow_id, "flow.description": "A test", "flow.ttl": "10s", "first.task": tasks[0].get("name")}
    return yaml.safe_dump(head | {"tasks": list(tasks)} | top, sort_keys=False, width=1000)


def load(*tasks, settings=None, **top):
    return load_flow(text_of(*tasks, **top), "main.yml", (settings or {}).get, Limits())


@dataclass
class Ran:
    status: int
    body: object
    headers: dict
    answered_ms: float
    run: Run
    trace: list

    @property
    def warnings(self):
        return [warning.code for warning in self.run.warnings.values()]

    def events(self, kind):
        return [event for event in self.trace if event["type"] == kind]


class Bench:
    def __init__(self, root):
        self.root = root
        (root / "flows").mkdir()
        (root / "tasks.py").write_text(TASKS, encoding="utf-8")
        self.limit()

    def limit(self, **limits):
        lines = [
            "[tasks]",
            'fail = "tasks.py:fail"',
            "[limits]",
            *(f"{key} = {value}" for key, value in limits.items()),
        ]
        (self.root / "minigraph.toml").write_text("\n".join(lines), encoding="utf-8")

    def add(self, flow_id, *tasks, **top):
        (self.root / "flows" / f"{flow_id}.yml").write_text(text_of(*tasks, flow_id=flow_id, **top), encoding="utf-8")

    def run(self, *tasks, body=None, cid=None, deadline_ms=30_000, mocks=(), **top):
        """Run these tasks as the flow `main`, until nothing at all is left to do."""
        self.add("main", *tasks, **top)
        return asyncio.run(self._run(body or {}, cid, deadline_ms, list(mocks)))

    def body(self, *rules, **options):
        """What a function receives from these input rules."""
        ran = self.run(task("only", input=list(rules), output=["result -> output.body"]), **options)
        assert ran.status == 200, ran.body
        return ran.body

    async def _run(self, body, cid, deadline_ms, mocks):
        workspace = Workspace(self.root)
        limits = workspace.limits
        world = LiveWorld(workspace.ports, limits, virtual_clock=True)
        answers, trace = [], []
        run = Run(world, limits, mocks=Mocks(parse_mocks(mocks, limits)), log=TraceLog(2_000, trace.append))

        async def call():
            answer = await run_flow(run, workspace, workspace.flow("main"), body, cid, deadline_ms, 1)
            answers.append(Ran(answer.status, answer.body, answer.headers, run.scheduler.now_ms, run, trace))

        try:
            run.scheduler.spawn(call())
            await asyncio.wait_for(run.scheduler.drive(), 60)
        finally:
            await workspace.aclose()
        return answers[0]

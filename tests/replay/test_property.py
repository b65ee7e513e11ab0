"""Replay equals the run, on generated graphs that race real HTTP calls and real tasks."""

import asyncio
import json
import random
from collections import Counter

import pytest

from engine.authoring.session.workbench import Workbench
from engine.base.exact_json import dump_exact
from engine.runs.replay.capture import read_capture, write_capture
from engine.runs.replay.replayer import replay_capture, replay_edited, replay_recorded
from engine.runtime.trace import TraceLog
from engine.workspace.graphs import undeployed_program
from tests.support.graphs import built
from tests.support.replays import Desk, http, links, mapper, node
from tests.support.stub import running_stub

SEEDS = range(60)
TASKS = """
import asyncio, random

async def nap(body):
    await asyncio.sleep(body["ms"] / 1000 + random.random() / 200)
    return {"luck": random.random(), "raw": random.randbytes(3)}, body.get("status", 200)
"""


class Generator:
    """Stages of parallel branches, each ended by a join. Every node appends to one list, so order shows."""

    def __init__(self, seed, url):
        self.dice, self.url, self.nodes, self.chains = random.Random(seed), url, [], []

    def script(self):
        start = "root"
        for stage in range(self.dice.randint(1, 3)):
            join = f"join{stage}"
            self.nodes.append(node(join, "join"))
            for branch in range(self.dice.randint(2, 4)):
                steps = [self.step(f"n{stage}{branch}{index}") for index in range(self.dice.randint(1, 2))]
                self.chains.append(" ".join([start, *steps, join]))
            start = join
        ends = node("root", None), mapper("end", "model.order -> output.body.order")
        return "".join([*ends, *self.nodes, links(*self.chains, f"{start} end")])

    def step(self, name):
        dice, ms = self.dice, self.dice.randint(0, 25)
        kind = dice.choices(["get", "fail", "nap", "each", "late", "chance", "flow"], [5, 3, 5, 3, 1, 4, 2])[0]
        keep, nap = ["output[]=result -> model.order[]"], ["task=v1.nap", f"input[]=int({ms}) -> ms"]
        if kind in ("fail", "late") and dice.random() < 0.8:
            keep.append(f"exception={name}-handler")
            self.nodes.append(mapper(f"{name}-handler", "error -> model.order[]"))
            self.chains.append(f"{name}-handler {name}-done")
        statements = [
            "COMPUTE: toss -> random()",
            "MAPPING: f:uuid() -> model.order[]",
            "MAPPING: f:now(text(iso)) -> model.order[]",
            f"DELAY: {ms + 1}",
            f"'''\nIF: {{{name}.result.toss}} < 0.5\nTHEN: {name}-done\nELSE: next\n'''",
            f"MAPPING: {name}.result.toss -> model.order[]",
        ]
        each = "task=v1.nap", "for_each[]=input.body.naps -> model.ms", "input[]=model.ms -> ms"
        made = {
            "get": http(name, self.url, f"text(/slow/{ms})", *keep),
            "fail": dice.choice(
                [
                    http(name, self.url, "text(/status/503)", *keep),
                    node(name, "task", *nap, "input[]=int(500) -> status", *keep),
                ]
            ),
            "nap": node(name, "task", *nap, *keep),
            "each": node(name, "task", *each, *keep),
            "late": node(name, "task", "task=v1.nap", f"input[]=int({985 + ms}) -> ms", "ttl=1s", *keep),
            "chance": node(name, "math", *(f"statement[]={line}" for line in statements)),
            "flow": node(name, "extension", "extension=flow://echo-flow", "input[]=f:uuid() -> id", *keep),
        }
        self.nodes += [made[kind], mapper(f"{name}-done", f"text({name}) -> model.order[]")]
        return f"{name} {name}-done"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Each seed's live run and its capture. They run side by side, and the server is gone before any replay."""
    desk = Desk(tmp_path_factory.mktemp("generated"))
    desk.write("tasks.py", TASKS)
    desk.write("minigraph.toml", '[tasks]\n"v1.nap" = "tasks.py:nap"\n')

    async def run_all(url):
        workbench = Workbench(desk.root)
        space, runner = workbench.workspace, workbench.runner

        async def run(seed):
            program = undeployed_program("made", built(Generator(seed, url).script()), space.context)
            execution = runner.prepare(runner.deployed_launch(program, {"naps": [9, 1, 5, 0]}), log=TraceLog(2000))
            record = await execution.finish()
            await execution.drain()
            return record, read_capture(write_capture(record, space).decode(), f"seed {seed}")

        try:
            return await asyncio.gather(*map(run, SEEDS))
        finally:
            await workbench.aclose()

    with running_stub() as stub:
        return asyncio.run(run_all(stub.url))


def result(record):
    """As text, so that the order of keys and the types of numbers count. This does not use replay's own comparison."""
    problem = record.outcome.problem and record.outcome.problem.to_json()
    events = [{key: item for key, item in event.items() if key not in ("ms", "took_ms")} for event in record.events]
    return json.dumps(dump_exact([record.outcome.output, record.state, record.path, problem, events]))


@pytest.mark.anyio
@pytest.mark.parametrize("seed", SEEDS)
async def test_a_replay_equals_the_run(runs, seed):
    live, capture = runs[seed]
    recording, replay = await replay_capture(capture, {})
    assert replay.divergence is None
    assert result(replay.record) == result(live)
    assert (await replay_edited(recording, replay, live.launch.program, live.library, None)).divergence is None


def test_the_generated_runs_have_every_kind_of_trouble(runs):
    events = [event for live, _ in runs for event in live.events]
    kinds = Counter(event["type"] for event in events)
    assert min(kinds[kind] for kind in ("join.wait", "exception", "decision", "delay")) >= 10
    assert {event["answer"]["status"] for event in events if event["type"] == "call.end"} >= {200, 408, 500, 503}
    assert {live.outcome.problem and live.outcome.problem.code for live, _ in runs} == {None, "call-failed"}
    assert {port for live, _ in runs for port, _, _ in live.journal.asked} >= {"uuid", "random", "now_ns"}


@pytest.mark.anyio
async def test_another_order_of_completion_gives_another_result_and_is_caught(runs):
    changed = 0
    for live, capture in runs:
        recording = capture.recording({})
        finished = recording.record.journal.finished
        finished[:2] = finished[1::-1]
        replay = await replay_recorded(recording)
        if replay.record is not None and replay.record.outcome.output != live.outcome.output:
            changed += 1
            assert replay.divergence is not None
    assert changed >= 5

"""On generated graphs: all that a run does is in the plan, and a line that ran well has no error finding."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from engine.analysis.checks import check_graph
from engine.analysis.flow.control import every_way_through
from engine.language.graph.file_format import graph_to_json
from engine.language.plan.keys import keys_of, meet
from engine.runtime.compile import sources, variables
from tests.support.graphs import graph_of
from tests.support.scripts import write_workspace
from tests.support.tools import Tools

GRAPHS = 250
KEYS = ["model.a", "model.b", "model.userId", "model.userid", "model.${key}"]
VALUES = ["input.body.n", "input.body.list[0]", "int(3)", "f:add(input.body.n, int(1))", "$.input.body.n", "data.rate"]
MISTAKES = ["f:nope(model.a) -> model.a", "int(1) -> input.body.n", "int(1) -> nowhere", "f:add(model.a) -> model.b"]
PARTS = {
    "data": {"rate": 2},
    "word": {
        "provider": "service",
        "input": ["n:model.a"],
        "output": ["response.v -> result.v", "response.v -> model.b"],
    },
    "service": {
        "url": "https://api.test/{n}",
        "method": "GET",
        "input": ["n -> path_parameter.n", "model.b -> query.b"],
    },
}


class Generator:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice

    def mapping(self):
        if self.chance.random() < 0.08:
            return self.pick(MISTAKES)
        key = self.pick(KEYS)
        source = self.pick([*VALUES, key, f"text(is {{{key}}})", f"model.{{{key}}}", f"f:concat({key}, text(x))"])
        return f"{source} -> {self.pick([*KEYS, 'output.body.out', 'output.body.rows[]', 'data.copy'])}"

    def statement(self, later):
        target = self.pick([*later, "next", "next", "Next"])
        return self.pick(
            [
                f"MAPPING: {self.mapping()}",
                f"COMPUTE: {self.pick(['r', 'Total'])} -> {{input.body.n}} * {{data.rate}}",
                f"IF: {{input.body.n}} > 1\nTHEN: {target}\nELSE: {self.pick([*later, 'next'])}",
                f"NEXT: {self.pick([*later, 'next'])}",
                self.pick(["RESET: root", "DELAY: 0", "BEGIN", "END"]),
            ]
        )

    def node(self, later):
        looping = {"for_each": ["input.body.list -> model.item"]} if self.chance.random() < 0.3 else {}
        call = looping | {"input": [f"{self.pick(VALUES)} -> n", "input.body.n -> model.sent"]}
        call |= {"output": [f"{self.pick(['result', 'result.v', 'model.a'])} -> {self.pick(KEYS)}"]}
        call |= {"exception": self.pick(later)} if self.chance.random() < 0.7 else {}
        statements = [self.statement(later) for _ in range(self.chance.randint(1, 4))]
        borrowing = ["EXECUTE: Module", *statements, *self.pick([[], ["NEXT: Next"]])]
        return self.pick(
            [
                {"skill": self.pick(["graph.data.mapper", "${skill}"]), "mapping": [self.mapping(), self.mapping()]},
                {"skill": "graph.math", "statement": ["DELAY: 0", *statements], **looping},
                {"skill": "graph.math", "statement": borrowing, **looping},
                {"skill": "graph.task", "task": "no.op", **call},
                {"skill": "graph.extension", "extension": self.pick(["example-echo", "flow://echo-flow"]), **call},
                {"skill": "graph.api.fetcher", "dictionary": ["word"], **call},
            ]
        )

    def graph(self):
        names = [f"n{number}" for number in range(self.chance.randint(2, 5))]
        nodes = {name: self.node([*names[at + 1 :], "end"]) for at, name in enumerate(names)}
        module = {"skill": "graph.math", "statement": ["COMPUTE: Own -> 1", self.statement(["end"])]}
        links = [" ".join(pair) for pair in pairwise(["root", *names, "end"])]
        return graph_of(*links, root={"purpose": "Test"}, end={}, Module=module, **nodes, **PARTS)


@pytest.fixture
def reads(monkeypatch):
    """The site and the path of each read that runs make. A trace shows only those that found nothing."""
    made, compile_read = [], sources._fixed_path

    def watched(path, site, *options):
        read = compile_read(path, site, *options)
        return lambda state: (made.append((site, keys_of(path.text))), read(state))[1]

    monkeypatch.setattr(sources, "_fixed_path", watched)
    monkeypatch.setattr(variables, "_numbers_first", lambda keys, otherwise, *_: otherwise)
    return made


def check_events(graph_plan, events, seen):
    """Returns the lines that ran well: those that wrote or decided in a node which then finished."""
    targets, previous, pending, ran_well = every_way_through(graph_plan).targets, None, set(), set()
    for event in events:
        kind = event["type"]
        if kind == "node.start":
            running = graph_plan.by_alias[event["node"]]
            assert previous is None or running.key in targets[previous.key], event
            previous = running
        elif kind == "write":
            keys = keys_of(event["path"])
            lines = [step for step in running.steps if step.node == event["node"] and step.writes]
            planned = [*map(running.written_by, lines), *running.skill_writes]
            planned += [(name,) for step in running.steps for word, name in step.names if word == "RESET"]
            assert any(meet(keys, each) for each in planned), event
        elif kind == "decision":
            assert event["target"].lower() in (*running.route.jumps, "next"), event
        elif kind == "exception":
            assert event["handler"] == running.route.handler, event
        elif kind == "call.start":
            assert (event["kind"], event["target"]) in [call[:2] for call in running.calls], event
        elif kind == "node.end":
            ran_well |= pending
        if kind in ("write", "decision") and "line" in event:
            pending.add((event["node"], event["line"]))
        seen[kind] += 1
    return ran_well


@pytest.mark.parametrize("dialect", ["4.11", "4.12"])
def test_what_a_run_does_is_in_the_plan_and_what_ran_well_is_no_error(tmp_path, reads, dialect):
    settings = '[config]\nkey = "c"\nskill = "graph.data.mapper"\n[limits]\nresult_bytes = 1000000\n'
    write_workspace(tmp_path, f'{settings}[compat]\nmercury = "{dialect}"\n')
    seen = Counter()
    with Tools(tmp_path) as tools:
        workspace = tools.workbench.workspace
        for seed in range(GRAPHS):
            generator = Generator(seed)
            graph = generator.graph()
            graph_plan = workspace.plan(graph)
            errors = [found for found in check_graph(graph, workspace.environment()) if found.severity == "error"]
            seen["error"] += bool(errors)
            tools.ok("build", graph=graph_to_json(graph))
            for body in ({"n": 1, "list": [4, 5]}, {"n": 2, "list": []}):
                mocks = [{"target": "service", "status": generator.pick([200, 500]), "body": {"v": 7}}]
                is_fetching = any(plan.fetches for plan in graph_plan.nodes.values())
                reads.clear()
                run = tools.tool("run", body=body, mocks=mocks if is_fetching else [], trace=True)
                ran_well = check_events(graph_plan, [event for event in run["trace"] if "graph" not in event], seen)
                entries = [entry for plan in graph_plan.nodes.values() for entry in plan.entries]
                as_run = {entry: (entry.node, entry.written.replace("${key}", "c")) for entry in entries}
                for site, keys in reads:
                    planned = [read.keys for entry in entries if as_run[entry] == site for read in entry.reads]
                    if site in as_run.values() and keys[1:2] != ("response",):  # a Dictionary's is its fetcher's
                        assert any(meet(keys, each) for each in planned), (seed, site, keys)
                        seen["read"] += 1
                blamed = {(error.node, error.line) for error in errors}
                assert not [e.line for e in entries if as_run[e] in ran_well and (e.node, e.line) in blamed], seed
    kinds = ("read", "write", "decision", "exception", "call.start", "node.reset", "error")
    assert min(seen[kind] for kind in kinds) >= 10, seen

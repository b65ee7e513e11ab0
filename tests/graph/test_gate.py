import pytest

from engine.language.graph.gate import gate_problems, run_problems
from engine.language.plan.graph_plan import GraphPlan
from tests.support.graphs import graph_of

ENDS = {"root": {"purpose": "Tests"}, "end": {}}
SUSPEND = {"skill": "graph.suspend", "task": "save", "ttl": "2m"}


def found(problems):
    assert all(problem.fix for problem in problems)
    return [(problem.code, problem.node) for problem in problems]


@pytest.mark.parametrize(
    ("links", "nodes", "code", "node"),
    [
        (["suspend end"], {"suspend": SUSPEND | {"skill": "graph.task"}}, "bad-suspend", "suspend"),
        (["suspend end"], {"suspend": SUSPEND | {"task": 7}}, "bad-suspend", "suspend"),
        (["suspend end"], {"suspend": SUSPEND | {"ttl": "500ms"}}, "bad-suspend", "suspend"),
        (["suspend end"], {"suspend": {"skill": "graph.suspend", "task": "save"}}, "bad-suspend", "suspend"),
        ([], {"suspend": SUSPEND}, "bad-suspend", "suspend"),
        (["Suspend end"], {"Suspend": SUSPEND}, "bad-suspend", "Suspend"),
        ([], {"a": SUSPEND}, "bad-suspend", "a"),
        ([], {"a": {"skill": "graph.resume", "task": " "}}, "bad-suspend", "a"),
        (["suspend end", "a suspend", "a end"], {"suspend": SUSPEND, "a": {"skill": "graph.math"}}, "bad-suspend", "a"),
        (["suspend end", "a suspend"], {"suspend": SUSPEND, "a": {}}, "bad-suspend", "a"),
        ([], {"a": {"skill": "graph.task", "exception": "Suspend"}}, "bad-suspend", "a"),
        ([], {"a": {"skill": "graph.task", "ttl": "soon"}}, "bad-suspend", "a"),
        ([], {"a": {"skill": "graph.math", "ttl": "5s"}}, "bad-suspend", "a"),
        ([], {"a": {"input": ["int(1) -> model.cid.part"]}}, "bad-target", "a"),
        ([], {"a": {"statement": [" mapping: int(1) -> model.run[0]"]}}, "bad-target", "a"),
    ],
)
def test_a_broken_rule_stops_a_run_and_a_deployment(links, nodes, code, node):
    graph = graph_of(*links, **ENDS, **nodes)
    assert found(run_problems(GraphPlan(graph))) == found(gate_problems(GraphPlan(graph))) == [(code, node)]


@pytest.mark.parametrize(
    ("nodes", "code", "node"),
    [
        ({"root": ENDS["root"]}, "missing-root-or-end", "end"),
        ({"Root": ENDS["root"], "End": {}}, "no-purpose", "Root"),
        (ENDS | {"root": {"purpose": 7}}, "no-purpose", "root"),
        (ENDS | {"a": {"for_each": ["no arrow"]}}, "bad-mapping", "a"),
    ],
)
def test_some_rules_stop_only_a_deployment(nodes, code, node):
    graph = graph_of(**nodes)
    assert (found(gate_problems(GraphPlan(graph))), run_problems(GraphPlan(graph))) == ([(code, node)], [])


def test_near_misses_pass():
    graph = graph_of(
        *["island suspend", "call suspend", "call end", "suspend end"],
        **ENDS,
        suspend=SUSPEND,
        island={"skill": "graph.island"},
        call={"skill": "graph.task", "ttl": 5, "input": ["bare"], "statement": ["COMPUTE: x -> model.cid"]},
        data={"ttl": "forever", "mapping": ["a -> model.CID", "a -> model.cids", "text(-> model.cid) -> model.a.cid"]},
    )
    assert gate_problems(GraphPlan(graph)) == []


def test_every_broken_rule_is_given_as_a_fresh_problem():
    graph = graph_of(a={"mapping": ["a -> model.ttl", "b -> model.none"]})
    run_problems(GraphPlan(graph))[0].line = "changed by a caller"
    assert [problem.line for problem in run_problems(GraphPlan(graph))] == ["a -> model.ttl", "b -> model.none"]

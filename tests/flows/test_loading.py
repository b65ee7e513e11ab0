import pytest

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.runtime.flows.loading import load_flow
from tests.support.flows import load, task

DONE = task("done")
NESTED = """\
flow:
  id: nested
  description: Keys may be nested
  ttl: 2m
first:
  task: no.op
tasks:
  - process: no.op
    description: Echo
    output:
      - 'result -> output.body'
      - 'result -> nowhere'
    execution: end
"""


def refusal(*tasks, **top):
    with pytest.raises(Problem) as caught:
        load(*tasks, **top)
    assert caught.value.code == "bad-flow"
    assert caught.value.message.startswith("flows/main.yml, line ")
    assert caught.value.fix
    return caught.value


def looping(**loop):
    return task("line", "pipeline", "done", pipeline=["done"], loop=loop)


def test_nested_keys_load_and_a_disabled_task_is_reported_with_its_line():
    flow = load_flow(NESTED, "any-name.yml", {}.get, Limits())
    assert (flow.id, flow.ttl_ms, flow.first_task, flow.text) == ("nested", 120_000, "no.op", NESTED)
    (problem,) = flow.problems
    assert problem.details == {"file": "flows/any-name.yml", "line_number": 12, "task": "no.op"}
    assert problem.line == "result -> nowhere"


def test_a_refusal_gives_the_line_and_the_id():
    with pytest.raises(Problem) as caught:
        load_flow(NESTED.replace("execution: end", "execution: End"), "a.yml", {}.get, Limits())
    assert caught.value.message == "flows/a.yml, line 13: task no.op: 'End' is not an execution type"
    assert (caught.value.fix, caught.value.details["flow_id"]) == ("Did you mean end?", "nested")


@pytest.mark.parametrize("text", ["", "- 1", "a: [", "flow: 5", "flow.id: {a: 1}"])
def test_text_that_is_no_flow_is_refused(text):
    with pytest.raises(Problem, match=r"^flows/a\.yml, line \d+: ") as caught:
        load_flow(text, "a.yml", {}.get, Limits())
    assert caught.value.code == "bad-flow"


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ({"flow.id": 7}, "flow.id must be text"),
        ({"flow.description": None}, "flow.description is missing"),
        ({"first.task": " "}, "first.task is missing"),
        ({"flow.ttl": 30}, "flow.ttl must be text"),
        ({"tasks": []}, "at least one task"),
        ({"tasks": ["done"]}, "a task must be a map"),
        ({"external.state.machine": "flow://graph-executor"}, "Mercury's own server"),
    ],
)
def test_the_top_of_the_file_is_checked(top, cause):
    assert cause in refusal(DONE, **top).message


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (task("a", name=None, process=None), "process is missing"),
        (task("a", process="http://example.com"), "process cannot be"),
        (task("flow://a"), "only a sub-flow task"),
        (task("a", process="http.flow.adapter"), "Mercury's own server"),
        (task("a", description=" "), "description is missing"),
        (task("a", input="input -> a"), "input must be a list"),
        (task("a", "response"), "at least one task"),
        (task("a", "decision"), "at least one task"),
        (task("a", "sequential", next="done"), "next must be a list"),
        (task("a", "pipeline", "done", "done", pipeline=["done"]), "one next, not 2"),
        (task("a", "pipeline", "done"), "pipeline must list"),
        (task("a", "fork", "done"), "join is missing"),
        (task("a", "fork", "done", join="done", source="input.body.list"), "source must be model.KEY"),
        (task("a", "fork", "done", "done", join="done", source="model.list"), "one next, not 2"),
        (task("a", delay=10_000), "not below flow.ttl"),
        (task("a", delay="2s"), "cannot be read"),
        (task("a", ttl="2s"), "only a task that calls a sub-flow"),
        (task("a", process="flow://b", ttl="10s"), "not below flow.ttl"),
        (task("a", process="flow://b", ttl="500ms"), "not a duration"),
        (task("a", input=["input. -> a"]), "unfinished"),
        (task("a", output=["result -> model."]), "unfinished"),
        (task("a", output=["result -> ext:"]), "unfinished"),
        (task("a", output=["result -> ext:key"]), "needs external.state.machine"),
        (looping(statement="until (model.go)"), "neither a for nor a while"),
        (looping(statement="while (true)"), "not a model key"),
        (looping(statement="while (model.a model.b)"), "not a model key"),
        (looping(statement="for (model.n < 3)"), "two or three parts"),
        (looping(statement="for (model.n = model.m; model.n < 3; model.n++)"), "to an integer"),
        (looping(statement="for (model.n == 3; model.n++)"), "exactly one of"),
        (looping(statement="for (model.n < model.n; model.n++)"), "with itself"),
        (looping(statement="for (model.n < 3; model.n += 1)"), "needs ++ or --"),
        (looping(statement="for (model.m < 3; model.n++)"), "not in its test"),
        (looping(condition="if (model.x) stop"), "not a loop condition"),
    ],
)
def test_a_faulty_task_refuses_the_flow(faulty, cause):
    assert cause in refusal(DONE, faulty).message


def test_a_flow_needs_an_end_task():
    assert "no task has execution: end" in refusal(task("a", "sink")).message


@pytest.mark.parametrize(
    ("key", "rule"),
    [
        ("input", "no arrow"),
        ("input", "input -> "),
        ("input", "input -> model.a -> model.b -> c"),
        ("input", "input -> middle -> c"),
        ("input", "result -> a"),
        ("input", "error -> a"),
        ("input", "f:nothing(input) -> a"),
        ("input", "model.a -> model.a"),
        ("input", "input -> f:text(a)"),
        ("input", "model -> a"),
        ("input", "model.root -> a"),
        ("input", "input -> model.parent"),
        ("input", "input -> model.cid.x"),
        ("input", "map(a=1, a=2) -> a"),
        ("input", "map(=1) -> a"),
        ("input", "map() -> a"),
        ("output", "error.code -> model.a"),
        ("output", "result[0] -> model.a"),
        ("output", "result -> output"),
        ("output", "result -> decision"),
        ("output", "f:uuid() -> model.run"),
    ],
)
def test_an_invalid_rule_disables_only_its_task(key, rule):
    flow = load(DONE, task("a", **{key: [rule]}))
    assert [(problem.details["task"], problem.line) for problem in flow.problems] == [("a", rule)]
    assert flow.tasks["a"].disabled
    assert not flow.tasks["done"].disabled


def test_a_decision_with_one_next_is_disabled():
    assert "at least two" in load(task("a", "decision", "done"), DONE).tasks["a"].disabled.message


def test_unknown_names_are_reported_without_disabling():
    flow = load(task("a", "decision", "@retry", "dnoe", exception="b"), DONE, **{"flow.exception": "c"})
    assert [problem.message.rpartition(" ")[2] for problem in flow.problems] == ["'dnoe'", "'b'", "'c'"]
    assert flow.problems[0].fix == "Did you mean done?"
    assert not flow.tasks["a"].disabled


@pytest.mark.parametrize(("ttl", "ms"), [("20", 20_000), ("1h", 3_600_000), ("500ms", 1_000), ("0s", 1_000)])
def test_flow_ttl_is_at_least_a_second(ttl, ms):
    assert load(DONE, **{"flow.ttl": ttl}).ttl_ms == ms


@pytest.mark.parametrize(("delay", "ms"), [(5, 5), ("200 ms", 200), (0, 1), (-3, 1)])
def test_a_delay_is_at_least_a_millisecond(delay, ms):
    assert load(task("a", delay=delay)).tasks["a"].delay == ms


def test_a_repeated_name_replaces_the_earlier_task_and_its_faults():
    flow = load(task("a", process="old", input=["bad"]), task("a", process="new"))
    assert (flow.processes, flow.problems) == ({"new"}, ())


def test_a_flow_tells_what_it_can_reach():
    flow = load(
        task(
            "a",
            process="${fn:no.op}",
            input=["f:concat(file(text:data/in.txt), map(greeting)) -> a"],
            output=["result -> file(append:data/{model.name})"],
        ),
        task("b", process="flow://other"),
        settings={"fn": "v1.price"},
        **{"external.state.machine": "v1.state"},
    )
    assert flow.processes == {"v1.price", "flow://other", "v1.state"}
    assert (flow.reads_files, flow.writes_files) == ({"data/in.txt"}, {"data/{model.name}"})
    assert flow.setting_keys == {"fn", "greeting"}


@pytest.mark.parametrize(
    ("rules", "call"),
    [
        (["text(http://a.test) -> host"], ("GET", "http://a.test")),
        (["text(POST) -> method", "input.body.host -> host"], ("POST", None)),
        (["text(GET) -> method", "input.body.method -> method"], (None, None)),
        (["text({model.verb}) -> method"], (None, None)),
        (["input.body -> *", "text(GET) -> method"], (None, None)),
        (["text(GET) -> method", "text(PUT) -> {model.key}"], (None, None)),
    ],
)
def test_an_http_method_is_known_only_when_no_input_can_change_it(rules, call):
    assert load(task("a", process="async.http.request", input=rules)).http_calls == (call,)

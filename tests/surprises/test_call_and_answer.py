"""Slips in the two-node graph of the guide that would give a wrong answer with no failure."""

import pytest

from tests.support.pages import complaints

ROOT = "create node root\nmercury=4.12\npurpose=Test\n"
END = "create node end\nskill=graph.task\n"
LINK = "connect root to end with done\n"
BODY = "output[]=result -> output.body\n"


def step(lines, *code):
    indented = "".join(f"    {line}\n" for line in code)
    return f"{ROOT}{END}task=own.step\n{lines}python='''\ndef run(body):\n{indented}'''\n{LINK}"


def request(target):
    lines = f"input[]=text(https://shop.example) -> host\ninput[]=input.body.x -> {target}\n"
    return f"{ROOT}{END}task=async.http.request\n{lines}{BODY}{LINK}"


def found(tools, script):
    return [(each["code"], each["fix"]) for each in complaints(tools.ok("build", script=script)["findings"])]


@pytest.mark.parametrize(
    ("target", "fix"),
    [
        ("query.q", "Write parameters.query.q."),
        ("params.q", "Write parameters.query.q."),
        ("query", "Write parameters.query."),
        ("path_parameter.id", "Write parameters.path.id."),
        ("parameters.q", "Map to host, url, method, body, body.K, headers.K or parameters.query.K."),
        ("sku", "Map to host, url, method, body, body.K, headers.K or parameters.query.K."),
    ],
)
def test_a_field_that_the_http_task_ignores_is_named(tools, target, fix):
    assert found(tools, request(target)) == [("misplaced-input", fix)]


@pytest.mark.parametrize("target", ["parameters.query.q", "parameters", "body", "body.a[0]", "headers.a", "timeout"])
def test_a_field_of_the_request_is_not(tools, target):
    assert found(tools, request(target)) == []


@pytest.mark.parametrize("earlier", ["n", "*"])
def test_a_whole_body_that_discards_an_earlier_input_is_named(tools, earlier):
    script = step(f"input[]=input.body.a -> {earlier}\ninput[]=input.body.b -> *\n{BODY}", "return body")
    assert [code for code, _ in found(tools, script)] == ["misplaced-input"]


@pytest.mark.parametrize(
    "code", ["return {}, 201", "return {}, 207 if body else 200", "return ({}, 202) if body else {}"]
)
def test_a_status_that_no_line_passes_on_is_named_with_the_line_that_does(tools, code):
    [(finding, fix)] = found(tools, step(BODY, code))
    assert finding == "lost-output"
    mended = step(f"input[]=input.body -> *\n{BODY}{fix.removeprefix('Add ')}\n", code)
    built = tools.ok("build", script=mended, bodies=[{"a": 1}])
    assert complaints(built["findings"]) == []
    assert str(built["runs"][0]["output"]["status"]) in code.replace("200", "")


def test_a_result_that_no_line_passes_on_is_named(tools):
    assert found(tools, step("", "return {'a': 1}")) == [("lost-output", f"Add {BODY.strip()}")]


@pytest.mark.parametrize(
    "script",
    [
        step(BODY, "return ({}, 200) if body else ('why', 404)"),
        step(BODY, "def pair():", "    return 'a', 300", "return list(pair())"),
        step(f"{BODY}output[]=int(201) -> output.status\n", "return {}, 201"),
        step(f"{BODY}output[]=end.status -> output.header.x-was\n", "return {}, 201"),
        step("", "if not body:", "    return 'why', 404"),
    ],
)
def test_a_step_whose_answer_arrives_is_not(tools, script):
    assert found(tools, script) == []


SHOP = (
    "create node shop with type Provider\nurl=https://shop.example/items\nmethod=GET\ninput[]=model.id -> query.id\n"
    "create node item with type Dictionary\nprovider=shop\noutput[]=response.name -> result.name\n"
)
SHELF = "create node shelf\nskill=graph.island\nconnect root to shelf with keeps\n"


def fetcher(name, lines=""):
    head = f"create node {name}\nskill=graph.api.fetcher\ndictionary[]=item\n"
    return f"{head}output[]=result.name -> output.body.{name}\n{lines}"


def test_a_provider_that_reads_the_item_of_a_loop_from_the_state_is_named(tools):
    script = ROOT + SHOP + fetcher("end", "for_each[]=input.body.ids -> model.id\n") + LINK
    [(code, fix)] = found(tools, script)
    assert code == "missing-parameter"
    assert "input[]=model.id -> item in end, input[]=item in item, and input[]=item -> query.id in shop" in fix


@pytest.mark.parametrize(
    ("between", "policy", "codes"),
    [("model.id", "", ["cached-poll"]), ("model.id", "cache=false\n", []), ("output.body.n", "", [])],
)
def test_a_second_fetcher_that_would_get_the_answer_for_an_older_value_is_named(tools, between, policy, codes):
    script = ROOT + "skill=graph.data.mapper\nmapping[]=int(1) -> model.id\n" + SHOP.replace("GET\n", f"GET\n{policy}")
    script += fetcher("first", f"output[]=int(2) -> {between}\n") + fetcher("end")
    script += "connect root to first with then\nconnect first to end with then\n"
    assert [code for code, _ in found(tools, script)] == codes


@pytest.mark.parametrize(("shelf", "loose"), [("", []), (SHELF, ["item", "shop"])])
def test_a_used_provider_needs_no_connection_unless_the_graph_keeps_an_island(tools, shelf, loose):
    script = ROOT + SHOP.replace("model.id", "input.body.id") + fetcher("end") + shelf + LINK
    findings = tools.ok("build", script=script)["findings"]
    assert sorted(each["node"] for each in findings if each["code"] == "orphan-node") == loose


@pytest.mark.parametrize(("status", "may_be_meant"), [(404, True), (503, False)])
def test_a_refusal_is_said_to_reach_the_caller(tools, status, may_be_meant):
    [run] = tools.tool("build", script=step(BODY, f"return 'why', {status}"), bodies=[{}])["runs"]
    assert (f"meant to answer {status} here" in run["fix"]) == may_be_meant


def test_a_mock_behind_one_with_times_is_told_that_each_run_counts_anew(tools):
    mocks = [{"target": "own.step", "body": 1, "times": 1}, {"target": "own.step", "body": 2}]
    runs = tools.ok("build", script=step(BODY, "return 0"), bodies=[{}, {}], mocks=mocks)["runs"]
    assert [each["fix"].endswith("Each run counts times from zero.") for each in runs[-1]["warnings"]] == [True]

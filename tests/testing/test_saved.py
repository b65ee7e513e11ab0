import pytest

from engine.runs.testing import saved_cases, successful_bodies
from tests.support.pages import exact
from tests.support.scripts import GREETER, mapper, write_workspace

BY_HAND = """\
# Ours.
version: 1
cases:
# first
- name: a   # stays
  body: {name: A}

# second
- name: b
  body:
    name: B

# third
- {name: c, body: {name: C}}
# the end
"""


def case(name, who="Ann"):
    return {"name": name, "body": {"name": who}, "expect": {"body": {"greeting": f"Hello {who}"}}}


@pytest.fixture
def file(tools, tmp_path):
    tools.ok("build", script=GREETER)
    (tmp_path / "graph-tests").mkdir()
    return tmp_path / "graph-tests/greeter.yaml"


def written(tools):
    tools.ok("deploy_graph")
    return [each.written for each in saved_cases(tools.workbench.workspace, "greeter")]


def test_what_is_saved_reads_back_the_same(tools, file):
    texts = ["no", "1e3", "2031-01-15", "0o7", "012", "1_000", "+.5", "~", "", " a ", "<<", "=", "null", "a: b", "# c"]
    texts += [
        "a\nb\n",
        "a\r\nb",
        "\x85\u2028\ufeff\x00",
        "é😀",
        "- x",
        "*y",
        "{z}",
        "a, b",
        "a?",
        "x " * 200,
        "1.",
        "1:30",
    ]
    values = [*texts, 1, 1.0, 1e17, 1e-7, -0.0, True, None, [], {}, [[None]]]
    cases = [{"name": "no", "body": {"list": values, "keys": {text: [text] for text in texts}}}]
    tools.ok("test_graph", cases=cases, save=True)
    assert exact(written(tools)) == exact(cases)
    assert file.read_text(encoding="utf-8").startswith("version: 1\ncases:\n  - name: 'no'\n")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_saving_merges_by_name_and_leaves_the_rest_as_it_was_written(tools, file, line_end):
    file.write_bytes(BY_HAND.replace("\n", line_end).encode())
    cases = [{"name": "b", "body": {"name": "Bo"}}, {"name": "d", "body": {"name": "D"}}]
    saved = tools.ok("test_graph", cases=cases, save=True)["saved"]
    assert saved == {"file": "graph-tests/greeter.yaml", "cases": 4, "added": 1, "replaced": 1}
    expected = BY_HAND.replace("body:\n    name: B", "body: {name: Bo}")
    expected = expected.replace("# the end", "\n- name: d\n  body: {name: D}\n# the end")
    assert file.read_bytes().decode() == expected.replace("\n", line_end)


@pytest.mark.parametrize(
    "text",
    ["cases: [{name: a}, {name: b, body: {x: 1}}]", "cases:\n- {name: a, body: &B {x: 1}}\n- {name: b, body: *B}"],
)
def test_no_case_is_lost_where_the_layout_cannot_be_kept(tools, file, text):
    file.write_text(text, encoding="utf-8")
    assert "afresh" in tools.ok("test_graph", cases=[case("a")], save=True)["saved"]["note"]
    assert written(tools) == [case("a"), {"name": "b", "body": {"x": 1}}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cases: [", "line 1"),
        ("version: 3\nsuites: []", "version is 3"),
        ("- name: a", "version: 1"),
        ("cases:\n- name: a\n- name: b\n  expcet: {}", "line 3"),
    ],
)
def test_a_file_that_does_not_read_is_never_overwritten_and_stops_a_deployment(tools, file, text, words):
    file.write_text(text, encoding="utf-8")
    for reply in (tools.tool("test_graph", cases=[case("a")], save=True), tools.tool("deploy_graph")):
        assert not reply["ok"] and words in f"{reply['error']} {reply['fix']}"
    assert file.read_text(encoding="utf-8") == text
    assert tools.tool("call_graph", graph_id="greeter")["status"] == 404


def test_tests_in_a_yml_file_are_not_passed_over(tools, file):
    file.with_suffix(".yml").write_text("cases: []", encoding="utf-8")
    assert tools.tool("deploy_graph")["code"] == "bad-test-file"


def test_saving_needs_names(tools, file):
    assert "has no name" in tools.tool("test_graph", cases=[{}], save=True)["error"]
    tools.ok("build", script=mapper("text(a) -> output.body"))
    assert "no name to save" in tools.tool("test_graph", cases=[{"name": "a"}], save=True)["error"]
    assert list(file.parent.iterdir()) == []


def test_secrets_are_saved_as_labels_which_stand_for_them(tools, file, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2-xyz")
    write_workspace(tmp_path, '[secrets]\nenv = ["TOKEN"]')
    tools.ok("build", script=mapper("f:length(input.body.t) -> output.body.n", "text(is ${TOKEN}) -> output.body.t"))
    secret = {"name": "a", "body": {"t": "hunter2-xyz"}, "expect": {"body": {"n": 11, "t": "is hunter2-xyz"}}}
    tools.ok("test_graph", graph_id="greeter", cases=[secret], save=True)
    text = file.read_text(encoding="utf-8")
    assert "hunter2" not in text and "is [secret:TOKEN]" in text
    assert tools.ok("test_graph", graph_id="greeter")["passed"] == 1


def test_a_draft_that_fails_its_saved_tests_is_not_deployed(tools, file):
    tools.ok("test_graph", cases=[case("a"), case("b", "Bo")], save=True)
    tools.ok("deploy_graph")
    tools.ok("build", script=GREETER.replace("Hello", "Bye"))
    refusal = tools.tool("deploy_graph")
    assert (refusal["code"], refusal["failed"]) == ("tests-failed", 2)
    first = refusal["failures"][0]
    assert first["differences"] == [{"path": "body.greeting", "expected": "Hello Ann", "actual": "Bye Ann"}]
    tools.ok("inspect", run_id=first["run_id"], key="output")
    assert tools.ok("call_graph", graph_id="greeter", body={"name": "Z"})["body"] == {"greeting": "Hello Z"}


def test_a_saved_mock_of_something_no_longer_called_fails_only_its_case(tools, file):
    file.write_text("cases: [{name: a, mocks: [{target: gone}]}, {name: b}]", encoding="utf-8")
    report = tools.tool("test_graph")
    assert (report["passed"], report["failures"][0]["code"]) == (1, "unknown-mock-target")


def test_a_shipped_examples_tests_do_not_bind_a_graph_that_takes_its_id(tools):
    workspace = tools.workbench.workspace
    assert successful_bodies(workspace, "example-decision") == [{"kg": 20}, {"kg": 20.1}]
    tools.ok("build", script=GREETER)
    tools.ok("deploy_graph", graph_id="example-decision")
    assert saved_cases(workspace, "example-decision") == []

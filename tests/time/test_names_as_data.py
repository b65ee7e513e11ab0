"""Graphs from before `deadline` and `wake_after` meant anything, which hold them as data."""

import json

import pytest

from engine.language.graph.file_format import write_graph
from tests.checks.drafts import from_script
from tests.support.workflows import Desk, links, mapper, node, workflow


def telling(key):
    nodes = [
        node("root", None, "purpose=Tells its terms", f"{key}=2d"),
        mapper("end", f"root.{key} -> output.body.due"),
    ]
    return "".join([*nodes, links("root end")])


def pausing(line, source):
    nodes = [node("terms", None, line), mapper("ask", f"{source} -> output.body.terms")]
    return workflow([*nodes, node("shelf", "island")], "root shelf terms", "resume ask suspend", "ask done")


def refusals(desk):
    return [each for each in desk.tool("deploy_graph", graph_id="order")["findings"] if each["severity"] == "error"]


@pytest.fixture
def stored(tools, tmp_path):
    """Puts a graph among the deployed ones, past today's checker."""

    def store(script):
        (tmp_path / "graphs").mkdir(exist_ok=True)
        (tmp_path / "graphs" / "order.json").write_bytes(write_graph(from_script(script)))
        return Desk(tools)

    return store


def test_a_long_deadline_still_answers_and_its_refusal_says_how_to_keep_it(stored):
    desk = stored(telling("deadline"))
    assert desk.call()["body"] == desk.call(ttl_ms=5_000)["body"] == {"due": "2d"}
    desk.ok("import_graph", graph_id="order")
    [finding] = refusals(desk)
    assert finding["code"] == "bad-deadline"
    assert finding["fix"].startswith("To keep it as data, rename it to my_deadline, and read root.my_deadline.")
    desk.ok("build", script=telling("my_deadline"), replace=True)
    desk.ok("deploy_graph", graph_id="order")
    assert desk.call()["body"] == {"due": "2d"}


@pytest.mark.parametrize(
    ("line", "source", "answer"),
    [
        ("wake_after=2d", "terms.wake_after", "2d"),
        ("wake_after=noon", "terms.wake_after", "noon"),
        ("wake_after=2d", "terms", {"wake_after": "2d"}),
    ],
)
def test_wake_after_that_is_read_on_a_node_that_does_not_pause_is_only_data(stored, line, source, answer):
    desk = stored(pausing(line, source))
    paused = desk.call()
    assert paused["body"] == {"terms": answer} and "wakes" not in paused["workflow"]
    assert desk.call()["body"] == {"run": "resume"}
    desk.ok("import_graph", graph_id="order")
    assert "wakes after" not in json.dumps(desk.ok("describe_graph", format="mermaid"))
    assert "wake-up" not in json.dumps(desk.ok("deploy_graph", graph_id="order"))


def test_wake_after_that_nothing_reads_still_answers_and_its_refusal_says_how_to_keep_it(stored):
    desk = stored(pausing("note=None", "text(none)").replace("purpose=", "wake_after=noon\npurpose="))
    assert desk.call()["body"] == {"terms": "none"}
    desk.ok("import_graph", graph_id="order")
    [finding] = refusals(desk)
    assert finding["code"] == "bad-wake" and "rename it to my_wake_after" in finding["fix"]

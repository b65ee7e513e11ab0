"""Deadlines and wake-ups, wherever a graph or a workflow is shown."""

import json

from engine.authoring.graph_documents import api_document
from tests.support.reminders import reminding
from tests.support.server import minigraph
from tests.support.workflows import Desk


def timed(deadline="10m", wake_after="2d"):
    script = reminding(wake_after).replace("${shop.url}", "http://127.0.0.1:${rest.server.port}")
    return script.replace("purpose=", f"name=order\ndeadline={deadline}\npurpose=")


def test_a_picture_has_both(tools):
    tools.ok("build", script=timed())
    chart = json.dumps(tools.ok("describe_graph", format="mermaid"))
    assert "within 10m" in chart and "wakes after 2d" in chart


def test_an_openapi_document_says_how_long_a_call_may_take(tools):
    assert Desk(tools).deploy(timed())["ok"]
    workspace = tools.workbench.workspace
    text, _ = api_document(workspace, "order", workspace.graphs.deployed("order").graph, "openapi", "json")
    operation = json.loads(text)["paths"]["/api/graph/order"]["post"]
    assert "up to 10m" in operation["description"] and "408" in operation["responses"]


def test_a_diff_says_how_the_times_change_and_a_rename_changes_none(tools):
    def changes():
        return [each["text"] for each in tools.ok("describe_graph", format="diff", session="order")["effects"]]

    assert Desk(tools).deploy(timed())["ok"]
    tools.ok("update_node", name="wait", rename="hold", session="order")
    assert changes() == []
    tools.ok("build", script=timed("1h", "3d"), replace=True, session="order")
    assert changes() == [
        "A run had 10m, and now has 1h",
        "It woke after 2d at wait, and from the next pause there wakes after 3d",
    ]
    tools.ok("build", script=timed("600s", None), replace=True, session="order")
    assert changes() == ["It no longer wakes at wait, not even those that wait there"]


def test_the_command_line_says_when_it_wakes(tools, tmp_path):
    assert Desk(tools).deploy(timed())["ok"]
    ran = minigraph("run", "order", "--body", "{}", "--workspace", ".", cwd=tmp_path)
    [row] = tools.ok("list_workflows")["workflows"]
    assert f"to wake at {row['wakes']}" in ran.stderr
    assert row["wakes"] in minigraph("workflows", "--workspace", ".", cwd=tmp_path).stdout

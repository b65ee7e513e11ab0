"""Versions, going back, and what a deployment replaces or breaks."""

import json

import pytest

from tests.review.vat import DEARER, HUNDRED, ORDER, VAT, deployed, gross
from tests.support import workflows
from tests.support.server import ServerProcess
from tests.support.tools import Tools


def edit_file(workspace, old="1.25", new="1.3"):
    file = workspace / "graphs" / "vat.json"
    file.write_text(file.read_text().replace(old, new))


def versions(tools):
    return tools.ok("describe_graph", graph_id="vat")["versions"]


def test_each_deployment_is_a_version_that_can_be_gone_back_to(tools):
    assert [deployed(tools, script)["version"] for script in (VAT, VAT, DEARER)] == [1, 1, 2]
    tools.ok("test_graph", cases=[HUNDRED | {"expect": {"body": {"gross": 150}}}], save=True)
    back = tools.ok("deploy_graph", version=1)
    assert (back["version"], back["restores"], gross(tools)) == (3, 1, 125)
    assert "hundred" in back["failing_tests"][0]
    assert [(each["version"], "current" in each) for each in versions(tools)] == [(3, True), (2, False), (1, False)]
    assert versions(tools)[0]["time"].endswith("Z")
    assert tools.tool("deploy_graph", version=9)["fix"] == "Versions 1 to 3 are kept."
    assert (tools.ok("deploy_graph")["version"], gross(tools)) == (4, 150)


def test_old_versions_go_and_a_deleted_graph_can_come_back(tmp_path):
    (tmp_path / "minigraph.toml").write_text("[limits]\nversions = 2\n")
    with Tools(tmp_path) as tools:
        for rate in ("1.1", "1.25", "1.3"):
            deployed(tools, VAT.replace("1.25", rate))
        tools.ok("delete_graph", graph_id="vat", kind="deployment")
        assert tools.tool("deploy_graph", version=1)["code"] == "unknown-version"
        tools.ok("deploy_graph", graph_id="vat", version=2, session="empty")
        assert gross(tools) == 125


@pytest.mark.parametrize("how", ["patch", "rebuild", "rollback", "import and undo"])
def test_a_file_that_has_changed_is_overwritten_only_by_force_and_then_kept(server, how):
    deployed(server)
    edit_file(server.workspace)
    if how == "patch":
        server.ok("update_node", name="root", set={"note": "x"})
    elif how == "rebuild":
        server.ok("build", script=DEARER)
    elif how == "import and undo":
        server.ok("import_graph", graph_id="vat")
        server.ok("undo")
    arguments = {"version": 1} if how == "rollback" else {}
    for _ in range(2):
        refused = server.tool("deploy_graph", **arguments)
        assert (refused["code"], gross(server)) == ("file-changed", 130)
    assert "- statement[]=COMPUTE: gross -> {input.body.net} * 1.3" in refused["error"]
    assert "kept as version 2" in server.ok("deploy_graph", force=True, **arguments)["notice"]
    server.ok("deploy_graph", version=2)
    assert gross(server) == 130


def test_what_a_draft_read_outlives_the_server_and_reading_again_mends_it(tmp_path):
    with Tools(tmp_path) as tools:
        deployed(tools, session="first")
        tools.ok("import_graph", graph_id="vat")
        deployed(tools, DEARER, session="first")
    with Tools(tmp_path) as tools:
        assert "refused unless forced" in tools.ok("describe_graph", format="diff")["deploying"]
        assert tools.tool("deploy_graph")["code"] == "file-changed"
        tools.ok("import_graph", path="graphs/vat.json")
        tools.ok("update_node", name="root", set={"note": "x"})
        assert "notice" not in tools.ok("deploy_graph")


def test_a_new_layout_of_the_file_is_no_change(tools):
    deployed(tools)
    file = tools.workspace / "graphs" / "vat.json"
    file.write_text(json.dumps(json.loads(file.read_text())))
    assert deployed(tools, DEARER)["version"] == 2


def test_anothers_rollback_is_not_undone_in_silence(server):
    deployed(server)
    deployed(server, DEARER)
    server.ok("deploy_graph", graph_id="vat", version=1, session="operator")
    assert server.tool("deploy_graph")["code"] == "file-changed"


def test_programs_that_build_and_deploy_go_through_and_are_told_what_they_replace(tmp_path):
    with ServerProcess(tmp_path) as program:
        assert "notice" not in deployed(program)
        assert "did not come from (version 1" in deployed(program, DEARER, session="other")["notice"]
        assert "did not come from (version 2" in deployed(program)["notice"]
    edit_file(tmp_path)
    with ServerProcess(tmp_path) as program:
        assert "kept as version 4" in deployed(program)["notice"]


def test_going_back_strands_no_workflow_unless_forced(tools):
    script = workflows.piggy_bank().replace("purpose=", "name=bank\npurpose=")
    deployed(tools, script)
    tools.ok("update_node", name="count", rename="tally")
    tools.ok("deploy_graph")
    tools.ok("call_graph", graph_id="bank", body={"coins": 1}, headers={"x-correlation-id": "c"})
    assert "strand" in tools.tool("deploy_graph", version=1)["code"]
    assert tools.ok("deploy_graph", version=1, force=True)["stranded"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (VAT.replace("output.body.gross", "output.body.total"), "tax reads gross, which vat does not give"),
        (VAT.replace("body.net", "body.price"), "tax does not pass price, which vat requires"),
        (DEARER, "its test 'hundred' fails: body.total: expected 125, got 150.0"),
    ],
)
def test_a_deployment_that_breaks_a_caller_goes_through_and_names_it(tools, script, reason):
    deployed(tools)
    deployed(tools, ORDER, session="order")
    tools.ok("test_graph", session="order", cases=[HUNDRED | {"expect": {"body": {"total": 125}}}], save=True)
    (broken,) = deployed(tools, script)["broken_callers"]
    assert (broken["graph_id"], broken["reasons"][0]) == ("order", reason)
    assert "broken_callers" not in tools.ok("deploy_graph", version=1)

"""Two clients, one draft."""

import pytest

from tests.review.vat import DEARER, VAT
from tests.support.server import ServerProcess

RATE = {"name": "calc", "set": {"statement[0]": "COMPUTE: gross -> {input.body.net} * 1.5"}}
NOTE = {"name": "calc", "set": {"note": "checked"}}


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("shared")
    with ServerProcess(workspace) as first, ServerProcess(workspace) as second:
        yield first, second


@pytest.fixture
def clients(servers, tmp_path):
    """Each calls a tool in this test's own session, in which the first has built the graph."""

    def client(server):
        return lambda tool, **arguments: server.tool(tool, session=tmp_path.name, **arguments)

    mine, theirs = map(client, servers)
    assert mine("build", script=VAT)["ok"]
    return mine, theirs


@pytest.mark.parametrize(
    ("their_edit", "my_edit"),
    [
        (("update_node", RATE), ("build", {"script": VAT})),
        (("update_node", RATE), ("build", {"script": VAT, "bodies": [{"net": 1}]})),
        (("update_node", NOTE), ("update_node", {"name": "calc", "properties": {"skill": "graph.math"}})),
        (("update_node", RATE), ("update_node", {"name": "calc", "set": {"statement[0]": "COMPUTE: gross -> 1"}})),
        (("update_node", RATE), ("delete_node", {"name": "calc"})),
        (("update_node", RATE), ("undo", {})),
        (("update_node", RATE), ("import_graph", {"graph_id": "starter"})),
        (("update_node", RATE), ("command", {"command": "delete node calc"})),
        (("update_node", {"name": "calc", "rename": "tax"}), ("build", {"script": VAT})),
        (("delete_node", {"name": "calc"}), ("build", {"script": VAT})),
        (("connect", {"source": "root", "target": "end"}), ("build", {"script": VAT})),
        (("disconnect", {"source": "root", "target": "calc"}), ("connect", {"source": "root", "target": "calc"})),
    ],
)
def test_a_call_that_would_erase_anothers_edit_is_refused_once(clients, their_edit, my_edit):
    mine, theirs = clients
    revision = theirs(their_edit[0], **their_edit[1])["revision"]
    refused = mine(my_edit[0], **my_edit[1])
    assert (refused["code"], refused["changed_by"]) == ("unseen-edit", ["the agent tests"])
    assert refused["nodes"] or refused["connections"]
    assert theirs("describe_graph")["revision"] == revision
    again = mine(my_edit[0], **my_edit[1])
    assert again["ok"]
    assert "changed_by_others" not in again


def test_other_calls_go_through_and_mention_it_and_it_stays_protected(clients):
    mine, theirs = clients
    theirs("update_node", **RATE)
    for tool, arguments in [
        ("run", {"body": {"net": 1}}),
        ("create_node", {"name": "extra"}),
        ("update_node", {"name": "calc", "set": {"statement[]": "COMPUTE: x -> 1", "note": "mine"}}),
        ("update_node", {"name": "calc", "rename": "tax"}),
    ]:
        reply = mine(tool, **arguments)
        assert reply["ok"]
        assert reply["changed_by_others"].splitlines()[2:] == [
            "- statement[]=COMPUTE: gross -> {input.body.net} * 1.25",
            "+ statement[]=COMPUTE: gross -> {input.body.net} * 1.5",
        ]
    assert mine("build", script=VAT)["code"] == "unseen-edit"


def test_a_client_that_has_looked_or_keeps_the_change_is_not_refused(clients):
    mine, theirs = clients
    theirs("update_node", **RATE)
    assert mine("build", script=DEARER + "\ncreate node extra")["ok"]
    theirs("update_node", **NOTE)
    assert "note=checked" in mine("describe_graph")["changed_by_others"]
    assert mine("build", script=VAT)["ok"]


def test_a_client_that_has_never_seen_the_draft_is_not_refused(clients):
    mine, theirs = clients
    assert "changed_by_others" not in theirs("build", script=DEARER)
    assert theirs("undo")["ok"]
    assert "changed_by_others" not in mine("check_graph")


def test_undo_says_whose_edit_it_takes_back(clients):
    _, theirs = clients
    undone = theirs("undo")
    assert undone["authors"] == ["the agent tests"]
    assert undone["message"].startswith("Took back 'build' by the agent tests.")


def test_deleting_the_session_is_refused_once_too(servers, clients, tmp_path):
    clients[1]("update_node", **RATE)
    replies = [servers[0].tool("delete_graph", graph_id=tmp_path.name, kind="session") for _ in range(2)]
    assert [reply.get("code") for reply in replies] == ["unseen-edit", None]


def test_the_protection_outlasts_the_packing_of_an_idle_session(tmp_path):
    (tmp_path / "minigraph.toml").write_text("[limits]\nidle_bytes = 10000\n")
    with ServerProcess(tmp_path) as mine, ServerProcess(tmp_path) as theirs:
        for session in ("default", "second", "third"):
            mine.ok("build", script=VAT, session=session)
        theirs.ok("update_node", **RATE)
        assert mine.tool("build", script=VAT)["code"] == "unseen-edit"

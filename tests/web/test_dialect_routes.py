"""The console and its routes where 4.12 differs, and the routes that came with it."""

import pytest

from engine.language.graph.file_format import graph_to_json
from tests.support.graphs import built
from tests.support.served import mapper, task


def in_dialect(dialect, commands):
    return [f"{commands[0]}\nmercury={dialect}", *commands[1:]]


def instantiated(served, console, dialect):
    commands = in_dialect(dialect, mapper("input.body -> output.body"))
    assert served.sync(console.id, *commands, "instantiate graph\ntext(old) -> input.header.old")["ok"]

    def upload(namespace, content):
        return served.http.post(
            f"/api/mock/{console.id}", params={"namespace": namespace} if namespace else {}, json=content
        )

    return upload, lambda key: served.http.get(f"/api/inspect/{console.id}/{key}").json()["outcome"]


@pytest.mark.parametrize(("dialect", "named"), [("4.11", {}), ("4.12", {"namespace": "body"})])
def test_an_upload_goes_to_the_body_by_default(served, console, dialect, named):
    upload, inspect = instantiated(served, console, dialect)
    assert upload("", [1]).json() == {"type": "upload", "message": "Content uploaded", **named}
    assert inspect("input.body") == [1]


@pytest.mark.parametrize(("dialect", "index"), [("4.11", {}), ("4.12", {"iteration_index": "2"})])
def test_headers_are_replaced_and_the_model_is_added_to(served, console, dialect, index):
    upload, inspect = instantiated(served, console, dialect)
    assert upload("header", {"X-Correlation-Id": "c1", "X-Iteration-Index": "2"}).json()["namespace"] == "header"
    assert upload("model", {"order.lines[0]": 7, "ttl": 2000}).json()["namespace"] == "model"
    assert inspect("input.header") == {"x-correlation-id": "c1", "x-iteration-index": "2"}
    assert inspect("model") == {"cid": "c1", "order": {"lines": [7]}, "ttl": 2000, **index}
    assert console.say()[-1] == "Mock data loaded into 'model' namespace"


def test_a_refused_upload_changes_nothing(served, console):
    upload, inspect = instantiated(served, console, "4.12")
    before = inspect("input"), inspect("model")
    refused = [("output", {}), ("header", []), ("header", {"a": 1}), ("header", {"a": "1", "A": "2"}), ("model", [])]
    refused += [("model", {"a": 1, "b": None}), ("model", {"a": 1, "b[x]": 2})]
    assert [upload(*each).status_code for each in refused] == [400] * len(refused)
    assert (inspect("input"), inspect("model")) == before


def test_an_import_replaces_the_draft_that_a_subscriber_shares_and_drops_its_instance(served, console):
    instantiated(served, console, "4.11")
    graph = graph_to_json(built("create node root\ncreate node other"))
    with served.console() as subscriber:
        subscriber.say(f"session subscribe {console.id}")
        assert served.http.post(f"/api/graph/import/{subscriber.id}", json=graph).json()["type"] == "import"
        assert subscriber.say()[-2:] == ["Graph instance cleared", "Graph model imported as draft"]
    assert served.nodes(console.id) == ["other", "root"]
    assert not served.sync(console.id, "run")["ok"]


def test_a_refused_import_keeps_the_draft(served, console):
    served.sync(console.id, "create node kept")
    graph = graph_to_json(built("create node root"))
    bodies = [[], {}, graph | {"name": "extra"}, {"nodes": [{"alias": "root"}]}]
    assert [served.http.post(f"/api/graph/import/{console.id}", json=body).status_code for body in bodies] == [400] * 4
    assert served.http.post("/api/graph/import/nobody", json=graph).status_code == 404
    assert served.nodes(console.id) == ["kept"]


@pytest.mark.parametrize(("dialect", "is_new"), [("4.11", False), ("4.12", True)])
def test_the_console_follows_the_drafts_dialect(served, console, dialect, is_new):
    served.sync(console.id, *in_dialect(dialect, task("no.such.task")))
    assert served.http.get(f"/api/graph/model/{console.id}/x").status_code == (404 if is_new else 400)
    assert served.sync(console.id, "delete connection root and end")["ok"] != is_new
    for commands in (["run"], ["instantiate graph", "run"]):
        failed = served.sync(console.id, *commands)
        reason, aborted = failed["error"], "Graph traversal aborted"
        last = [f"{aborted}: {reason}"] if is_new else [reason, aborted]
        assert [line for line in failed["output"] if not line.startswith((">", "Walk"))] == last
    export = f"export graph as {console.id}"
    assert served.sync(console.id, export, f"update node root\nmercury={dialect}\nname=", export)["ok"] == is_new


def test_a_graph_reads_cookies_but_never_a_playgrounds_token(served):
    path = served.deploy("cookies", in_dialect("4.12", mapper("input.cookie -> output.body")))
    headers = [("cookie", "a=1; minigraph_token_8085=t0ken"), ("cookie", "b=2")]
    assert served.http.post(path, headers=headers).json() == {"a": "1", "b": "2"}

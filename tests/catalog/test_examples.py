"""The shipped graphs, deployed and as the scripts that their tutorials show."""

import json

import pytest

from catalog import EXAMPLES
from catalog.files import entries
from tests.support.pages import blocks, exact, promised_calls
from tests.support.server import minigraph

each_example = pytest.mark.parametrize("example", entries("examples"), ids=lambda example: example["id"])


def call(served, graph_id, body, cid):
    return served.tool("call_graph", graph_id=graph_id, body=body, headers={"x-correlation-id": cid})


@each_example
def test_an_example_has_no_findings_not_even_hints(served, example):
    assert served.ok("check_graph", graph_id=example["id"])["findings"] == []


@each_example
def test_a_deployed_example_gives_the_answers_listed(served, session, example):
    assert example["calls"]
    for step in example["calls"]:
        if "mocks" in step:
            served.ok("import_graph", graph_id=example["id"], session=session)
            reply = {"status": 200} | served.ok("run", body=step["body"], mocks=step["mocks"], session=session)[
                "output"
            ]
        else:
            reply = call(served, example["id"], step["body"], step.get("cid", session))
        assert (reply["status"], exact(reply["body"])) == (step.get("status", 200), exact(step["answer"]))


@each_example
def test_a_tutorial_script_builds_the_shipped_graph(served, session, example):
    page = served.ok("help", topic=f"tutorial {entries('examples').index(example) + 1}")["text"]
    served.ok("build", script=blocks(page)[0], session=session)
    shipped = served.ok("describe_graph", graph_id=example["id"], format="json")["graph"]
    assert served.ok("describe_graph", format="json", session=session)["graph"] == shipped
    assert [shown["answer"] for shown in promised_calls(page)] == [step["answer"] for step in example["calls"]]


def test_every_example_names_4_12_and_the_shipped_flows_mean_the_same_in_both_dialects(tmp_path):
    files = [*(EXAMPLES / "graphs").iterdir(), *(EXAMPLES / "flows").iterdir()]
    done = minigraph("check", "--upgrade", "--strict", "--json", "--workspace", ".", *map(str, files), cwd=tmp_path)
    report = json.loads(done.stdout)
    assert report["ok"] and report["checked"] == len(files)
    graphs = [each for each in report["files"] if each["file"].endswith(".json")]
    assert {(each["dialect"], each["named"]) for each in graphs} == {("4.12", True)}


def converse(served, session, *bodies):
    """Send the bodies to the critic under one cid. Gives the last answer, and how often `revise` ran."""
    served.ok("import_graph", graph_id="example-critic", session=session)
    runs = [served.ok("run", body=body, model={"cid": session}, session=session) for body in bodies]
    return runs[-1]["output"]["body"], sum(run["path"].count("revise") for run in runs)


WEAK = {"text": "Cats can read."}
APPROVE = {"verdict": "approve", "source": "a cat"}


@pytest.mark.parametrize(
    ("replies", "answer"),
    [
        ([APPROVE], {"published": "Cats can read. Source: a cat", "revisions": 1}),
        ([{}, {"verdict": 7}, APPROVE], {"published": "Cats can read. Source: a cat", "revisions": 1}),
        ([{"verdict": "approve"}], {"shelved": "Cats can read.", "revisions": 1}),
    ],
)
def test_approval_revises_exactly_once(served, session, replies, answer):
    assert converse(served, session, WEAK, *replies) == (answer, 1)


def test_a_repeated_approval_does_not_revise_again(served, session):
    assert converse(served, session, WEAK, APPROVE, APPROVE)[1] == 1


@pytest.mark.parametrize("before", [[], [{"verdict": "perhaps"}]])
def test_denial_never_revises(served, session, before):
    denial = {"verdict": "deny", "source": "a cat"}
    assert converse(served, session, WEAK, *before, denial) == ({"shelved": "Cats can read.", "revisions": 0}, 0)


def test_a_sound_draft_needs_no_approval(served, session):
    assert converse(served, session, {"text": "Source: me"}) == ({"published": "Source: me", "revisions": 0}, 0)

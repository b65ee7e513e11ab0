"""Every example on a reference page does what the page says, on the real server."""

import json
import re

import pytest

import catalog
from catalog.files import articles, entries
from tests.support.pages import blocks, complaints, exact, promised_calls

NEED_ANOTHER_SERVER = ("remote-functions", "servers")  # so their scripts cannot run on this one alone
PAGES_WITH_SCRIPTS = [skill["name"] for skill in entries("skills")] + [
    name for name, text in articles().items() if blocks(text) and name not in NEED_ANOTHER_SERVER
]


def examples_of(kind):
    return [pytest.param(example, id=entry["name"]) for entry in entries(kind) for example in entry["examples"]]


def plugin_examples():
    versions = [version for entry in entries("plugins") for version in (entry, entry.get("changed")) if version]
    return [
        pytest.param(example, version.get("since", "4.11"), id=version["signature"].partition("(")[0])
        for version in versions
        for example in version["examples"]
    ]


@pytest.mark.parametrize("example", examples_of("commands"))
def test_a_command_example_shows_what_it_says(served, session, example):
    replies = [served.ok("command", command=command, session=session) for command in example["commands"]]
    assert example["shows"] in json.dumps([replies[-1]["output"][1:], replies[-1].get("result")])


@pytest.mark.parametrize(("example", "dialect"), plugin_examples())
def test_a_plugin_example_gives_its_result(served, session, example, dialect):
    script = (
        f"create node root\nmercury={dialect}\ncreate node end\nskill=graph.data.mapper\n"
        f"mapping[]={example['source']} -> output.body\nconnect root to end with done"
    )
    built = served.ok("build", script=script, bodies=[example["input"]], session=session)
    result = built["runs"][0]["output"]["body"]
    assert complaints(built["findings"]) == []
    if "pattern" in example:
        assert re.fullmatch(example["pattern"], result)
    else:
        assert exact(result) == exact(example["result"])


@pytest.mark.parametrize("topic", PAGES_WITH_SCRIPTS)
def test_a_script_on_a_page_is_sound_and_gives_the_answers_shown(served, session, topic):
    page = served.ok("help", topic=topic)["text"]
    for flow in blocks(page, "yaml"):
        (served.workspace / "flows").mkdir(exist_ok=True)
        (served.workspace / "flows" / f"{topic}.yml").write_text(flow, encoding="utf-8")
    [script], calls = blocks(page), promised_calls(page)
    assert "mercury=4.12" in script
    assert complaints(served.ok("build", script=script, session=session)["findings"]) == []
    assert len(calls) == page.count("` gives `{") > 0
    for call in calls:
        run = served.ok("run", body=call["body"], model={"cid": call["cid"] or session}, session=session)
        assert exact(run["output"]["body"]) == exact(call["answer"])


def test_the_mocks_example_gives_the_answer_shown(served, session):
    page = articles()["mocks"]
    served.ok("import_graph", graph_id="example-retry", session=session)
    run = served.ok("run", **json.loads(*blocks(page, "json")), session=session)
    assert run["output"]["body"] == json.loads(re.search(r"The answer is `(.*)`", page)[1])


@pytest.mark.parametrize("example", blocks(articles()["testing"], "json"), ids=["mocks", "steps"])
def test_a_testing_example_passes(served, example):
    arguments = json.loads(example)
    report = served.ok("test_graph", **arguments)
    assert (report["passed"], report["failed"]) == (len(arguments["cases"]), 0)


def test_no_page_is_cut_short(served):
    assert [topic for topic in catalog.topics() if "truncated" in served.ok("help", topic=topic)] == []

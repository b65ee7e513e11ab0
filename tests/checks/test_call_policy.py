"""What the checker, the contract and the picture make of pages, retries, rate, cache and settle."""

import pytest

from engine.authoring.pictures.model import picture_of
from tests.support.graphs import built
from tests.support.paged import listing

EACH = "for_each[]=input.body.ids -> model.id", "input[]=model.id -> id"
ROWS = "output[]=work.outcomes -> model.rows"
OURS = {"bad-pages", "idle-call-property", "unwritten-read"}


def findings(tools, script):
    tools.ok("build", script=script)
    return [finding for finding in tools.tool("check_graph")["findings"] if finding["code"] in OURS]


@pytest.mark.parametrize(
    ("line", "severity", "replacement"),
    [
        ("pages=Link", "error", "pages=link"),
        ("pages=curser next -> after", "error", "pages=cursor next -> after"),
        ("pages=cursor", "error", None),
        ("pages=3", "warning", None),
        ("items=response.data", "warning", None),
        ("retries=-1", "warning", None),
        ("retries=11", "warning", None),
        ("rate=0/s", "warning", None),
        ("rate=5/ms", "warning", None),
        ("rate=20 per minute", "warning", "rate=20/m"),
        ("cache=off", "warning", "cache=false"),
    ],
)
def test_a_line_that_does_not_act_is_reported(tools, line, severity, replacement):
    [finding] = findings(tools, listing(line))
    assert (finding["line"], finding["severity"], finding.get("replacement")) == (line, severity, replacement)
    assert not replacement or findings(tools, listing(replacement)) == []


@pytest.mark.parametrize(("line", "fix"), [("retries=3", "Move it to the Provider"), ("settle=true", "Add for_each")])
def test_a_line_in_the_wrong_place_is_reported(tools, line, fix):
    [finding] = findings(tools, listing(fetcher=[line]))
    assert finding["line"] == line and finding["fix"].startswith(fix)


def test_a_property_that_is_read_is_only_a_hint(tools):
    [finding] = findings(tools, listing("retries=3", fetcher=["input[]=service.retries -> id"]))
    assert finding["severity"] == "hint"


def test_a_graph_that_may_be_older_than_a_property_is_told_that_it_acts(tools):
    for root, expected in (("purpose=Test", ["retries=3"]), ("purpose=Test\nmercury=4.11", [])):
        reply = tools.ok("build", script=listing("retries=3").replace("purpose=Test", root))
        assert [each["line"] for each in reply["findings"] if each["code"] == "call-property-acts"] == expected


def test_only_a_settling_node_writes_outcomes(tools):
    [finding] = findings(tools, listing(fetcher=[*EACH, ROWS]))
    assert (finding["code"], finding["fix"]) == ("unwritten-read", "Add settle=true to work.")
    assert findings(tools, listing(fetcher=[*EACH, ROWS, "settle=true"])) == []


def test_they_are_in_the_contract_the_picture_and_what_mercury_ignores(tools):
    lines = "pages=link", "items=data", "retries=2", "rate=5/s", "cache=false"
    script = listing(*lines, fetcher=[*EACH, "settle=true"])
    tools.ok("build", script=script.replace("result.all -> output.body", "work.outcomes -> output.body.rows"))
    summary = tools.ok("describe_graph")
    assert {each["line"] for each in summary["portability"]["ignores"]} == {*lines, "settle=true"}
    assert {"path": "output.body.rows[].status", "type": "integer"} in summary["contract"]["outputs"]
    picture = [box.caption for box in picture_of(built(script), str).boxes]
    assert "GET all pages /things · 5/s · 2 retries · no cache" in picture
    assert "fetcher for each, settled · things" in map(str.lower, picture)

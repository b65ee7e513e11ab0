"""The timer of two stages in `help time`, and the two ways to get it wrong."""

import json
import re

import pytest

from catalog.files import articles
from tests.support.pages import blocks, complaints

[RIGHT] = blocks(articles()["time"], "text")
[CASES] = map(json.loads, blocks(articles()["time"], "json"))
BARE_TEST = "{model.run} == 'wake'"
UNGUARDED = re.sub(r".*model\.at_director.*\n| && .*", "", RIGHT)


@pytest.fixture
def extend(tools):
    """Gives the findings for example-refund with this script applied."""
    tools.ok("import_graph", graph_id="example-refund")
    return lambda script: complaints(tools.ok("build", script=script, replace=False)["findings"])


def test_the_example_is_sound_and_passes_its_case(extend, tools):
    assert extend(RIGHT) == []
    report = tools.ok("test_graph", **CASES)
    assert report["passed"] == 1 and report["warnings"] == []


def test_an_unguarded_stage_fires_at_once_and_the_fix_mends_it(extend, tools):
    [finding] = extend(UNGUARDED)
    assert (finding["code"], finding["node"]) == ("wake-too-soon", "director")
    assert tools.tool("test_graph", **CASES)["failed"] == 1
    before, test, after = re.findall("`(.*?)`", finding["fix"])
    mended = f"statement[]={before}\n{finding['line'].replace(BARE_TEST, test)}\nstatement[]={after}"
    assert extend(UNGUARDED.replace(finding["line"], mended)) == []
    assert tools.ok("test_graph", **CASES)["passed"] == 1


def test_a_checkpoint_lets_a_stray_call_put_the_stage_off(extend, tools):
    tools.ok("update_node", name="escalate", set={"wake_after": "3d"})
    [finding] = extend(f"{UNGUARDED}\nconnect escalate to suspend with waits")
    assert (finding["code"], finding["node"]) == ("wake-replaced", "escalate")
    [failure] = tools.tool("test_graph", **CASES)["failures"]
    assert (failure["step"], failure["differences"][0]["actual"]) == (5, [])

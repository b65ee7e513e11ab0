"""What a person adds from the page's list works before they have changed anything."""

import pytest

from engine.authoring.node_adding import with_template
from engine.authoring.node_templates import TEMPLATES
from engine.base.limits import Limits
from engine.language.graph.file_format import graph_to_json
from tests.support.graphs import built

NEW = "create node root\nmercury=4.12\npurpose=Try\ncreate node end\nconnect root to end with done"
ANSWERS = {
    "map": {"hello": "world"},
    "calculate": {"gross": 125.0},
    "decide": {"size": "small"},
    "fetch": {"name": "Peter"},
    "script": {"words": 3},
    "call-task": {"ticket": {"state": "open"}},
    "call-graph": {"greeting": "Hello world"},
    "fork": {"left": "done", "right": "done"},
    "pause": {"stage": "waiting"},
    "look-up": {"code": "33"},
}


@pytest.mark.parametrize("places", [["end"], ["root", "end"]])
@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_runs_and_has_no_finding_also_beside_a_copy_of_itself(agent, name, places):
    graph = built(NEW)
    for place in places:
        graph, _ = with_template(graph, TEMPLATES[name], place, Limits())
    result = agent.ok("build", graph=graph_to_json(graph), bodies=[{}])
    assert [each for each in result["findings"] if len(places) == 1 or each["severity"] == "error"] == []
    assert result["runs"][0]["output"]["body"] == ANSWERS[name]
    assert result["runs"][0]["warnings"] == []

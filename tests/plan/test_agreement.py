"""The checker and the contract read the plan that runs, so they cannot disagree with a run."""

import pytest

from tests.support.scripts import write_workspace
from tests.support.tools import Tools

MODULE = "create node root\nname=borrower\npurpose=p\ncreate node mod\nskill=graph.math\nstatement[]=COMPUTE: y -> 2"


def borrower(statement, end="model.userid -> output.body.id"):
    return f"""{MODULE}
create node calc
skill=graph.math
statement[]=EXECUTE: mod
statement[]={statement}
create node end
skill=graph.data.mapper
mapping[]={end}
connect root to calc with then
connect calc to end with done"""


def test_a_key_that_execute_lower_cases_is_written_in_lower_case(tools):
    built = tools.ok("build", script=borrower("MAPPING: input.body.x -> model.userId"), bodies=[{"x": 5}])
    assert built["runs"][0]["output"]["body"] == {"id": 5}
    assert [finding["code"] for finding in built["findings"] if finding["severity"] != "hint"] == ["execute-case"]


def test_reading_that_key_with_its_capitals_is_reported(tools):
    script = borrower("MAPPING: input.body.x -> model.userId", end="model.userId -> output.body.id")
    assert ("unwritten-read", "end") in [(f["code"], f["node"]) for f in tools.ok("build", script=script)["findings"]]


def test_next_with_a_capital_beside_an_execute_follows_the_connections_and_deploys(tools):
    tools.ok("build", script=borrower("NEXT: Next", end="calc.result.y -> output.body.y"))
    tools.ok("deploy_graph")
    assert tools.ok("call_graph", graph_id="borrower", body={})["body"] == {"y": 2.0}


@pytest.mark.parametrize(
    "lines",
    [
        "skill=${skill}\nmapping[]=f:add(input.body.a, input.body.b) -> output.body.sum",
        "skill=graph.data.mapper\nmapping[]=f:add(input.body.a, input.body.${second}) -> output.body.sum",
    ],
)
def test_a_contract_is_made_with_the_settings_filled_in(tmp_path, lines):
    write_workspace(tmp_path, '[config]\nskill = "graph.data.mapper"\nsecond = "b"\n')
    with Tools(tmp_path) as tools:
        tools.ok(
            "build", script=f"create node root\npurpose=p\ncreate node end\n{lines}\nconnect root to end with done"
        )
        inputs = tools.ok("describe_graph")["contract"]["inputs"]
        assert [field["path"] for field in inputs] == ["input.body.a", "input.body.b"]

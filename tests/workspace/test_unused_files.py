"""A file that has no effect is named, with the reason."""

from tests.support.scripts import GREETER, through

FLOW = """\
flow: {id: %s, description: Echo, ttl: 5s}
first.task: no.op
tasks:
  - {process: no.op, description: Echo, execution: %s}
"""


def write_flow(root, name, flow_id, execution="end"):
    (root / "flows").mkdir(exist_ok=True)
    (root / "flows" / name).write_text(FLOW % (flow_id, execution), encoding="utf-8")


def test_a_call_to_a_broken_flow_is_not_steered_to_another_flow(tools, tmp_path):
    write_flow(tmp_path, "a.yml", "orders-v1")
    write_flow(tmp_path, "b.yml", "orders-v2", execution="edn")
    script = through("skill=graph.extension", "extension=flow://orders-v2", "input[]=input.body.id -> id")
    (finding,) = tools.ok("build", script=script)["findings"]
    assert "did not load: flows/b.yml, line 4" in finding["message"]
    assert "replacement" not in finding


def test_a_flow_hidden_by_a_copy_is_reported_and_a_shipped_one_is_not(tools, tmp_path):
    write_flow(tmp_path, "echo copy.yml", "echo-flow")
    write_flow(tmp_path, "echo.yml", "echo-flow")
    (problem,) = tools.ok("list_graphs", kind="flows")["problems"]
    assert problem.startswith("flows/echo.yml is not used: flows/echo copy.yml also has the id echo-flow")


def test_a_graph_file_whose_name_is_no_id_is_reported(tools, tmp_path):
    tools.ok("build", script=GREETER)
    tools.ok("deploy_graph", graph_id="greet")
    (tmp_path / "graphs" / "greet.json").rename(tmp_path / "graphs" / "greet (1).json")
    (problem,) = tools.ok("list_graphs")["problems"]
    assert problem.startswith("greet (1).json is ignored")

"""What Mercury would ignore or lack, and the entries that let it call us."""

from pathlib import Path

import pytest
import yaml

from engine.analysis.portability import EXTENSIONS
from engine.language.plan.skills import ROLES
from tests.python_steps.samples import step
from tests.support.scripts import GREETER, fetcher, task, through, write_workspace
from tests.support.server import ServerProcess

PORTABLE = "[compat]\nportable = true\n"
CODE = "def run(body): return body"
PRICE = '[tasks]\n"v1.price" = "tasks.py:price"\n', "def price(body): return 1"
INDENTED = through("skill=graph.math", "statement[]='''\nIF: 1 > 0\n  THEN: end\n  ELSE: end\n'''")


def described(tools, script):
    tools.ok("build", script=script)
    return tools.ok("describe_graph").get("portability")


def entries(portability):
    return [(entry["route"], entry["target"]) for entry in yaml.safe_load(portability["event_http"])["event.http"]]


@pytest.mark.parametrize(
    ("script", "verdict", "node", "line"),
    [
        (step(CODE), "lacks", "work", "task=my.step"),
        (
            fetcher("https://shop.example/a").replace("method=GET", "method=GET\neffect=read"),
            "ignores",
            "service",
            "effect=read",
        ),
        (GREETER.replace("name=greeter", "mcp_tool=true"), "ignores", "root", "mcp_tool=true"),
        (GREETER.replace("name=greeter", "mcp_tool_types={}"), "ignores", "root", "mcp_tool_types={}"),
        (task("no.op", "ignore[]=not-portable"), "ignores", "work", "ignore[]=not-portable"),
    ],
)
def test_an_extension_is_described_and_is_an_error_only_if_the_owner_says_so(tools, script, verdict, node, line):
    [use] = described(tools, script)[verdict]
    assert (use["node"], use["line"]) == (node, line)
    assert "not-portable" not in str(tools.ok("check_graph")["findings"])
    write_workspace(tools.workspace, PORTABLE)
    first = tools.ok("check_graph")["findings"][0]
    assert [first[key] for key in ("code", "severity", "node", "line")] == ["not-portable", "error", node, line]
    assert tools.tool("deploy_graph", graph_id="g")["code"] == "not-portable"


@pytest.mark.parametrize("name", ["llm.chat", "mcp.crm.find"])
def test_mercury_lacks_our_other_tasks(tools, name):
    assert [use["line"] for use in described(tools, task(name))["lacks"]] == [f"task={name}"]


def test_a_plain_graph_needs_nothing_even_with_our_words_as_its_data(tools):
    write_workspace(tools.workspace, PORTABLE)
    assert described(tools, GREETER + "create node table\neffect=big\npython=3.12\nmcp_tool=x") is None
    tools.ok("deploy_graph", graph_id="g")


def test_a_portability_hint_becomes_an_error_too(tools):
    tools.ok("build", script=INDENTED)
    severities = []
    for config in ("", PORTABLE):
        write_workspace(tools.workspace, config)
        severities += [
            each["severity"] for each in tools.ok("check_graph")["findings"] if each["code"] == "not-portable"
        ]
    assert severities == ["hint", "error"]


def test_the_entries_cover_the_steps_of_sub_graphs_and_the_tasks_that_are_offered(tools):
    write_workspace(tools.workspace, *PRICE)
    tools.ok("build", script=step(CODE, name="child: step"))
    tools.ok("deploy_graph", graph_id="child")
    script = task("v1.price") + "update node end\nskill=graph.extension\nextension=child\ninput[]=int(1) -> n"
    private = described(tools, script)
    assert entries(private) == [("child: step", "http://127.0.0.1:8085/api/event")]
    assert "Mercury needs a function named v1.price" in private["notes"][0]
    write_workspace(tools.workspace, PRICE[0] + '[event]\ntasks = ["v1.price"]')
    assert [route for route, _ in entries(described(tools, script))] == ["child: step", "v1.price"]


def test_the_entries_have_the_address_of_a_server_that_listens(tmp_path):
    with ServerProcess(tmp_path, "--playground", "0") as server:
        [(_, target)] = entries(described(server, step(CODE)))
        assert target == server.ok("describe_graph")["playground"].partition("?")[0] + "api/event"


def test_a_name_that_another_deployed_graph_has_for_other_code_is_noted(tools):
    tools.ok("build", script=step(CODE))
    tools.ok("deploy_graph", graph_id="first")
    assert "Different" not in str(described(tools, step(CODE)))
    assert "named my.step (work in first)" in described(tools, step("def run(): return 2"))["notes"][0]


def test_the_table_has_every_property_of_ours_and_the_manual_every_row():
    names = {extension.name for extension in EXTENSIONS}
    ours = {each.key for role in ROLES.values() for each in role.properties if each.ours}
    assert {f"the property {key}" for key in ours} <= names
    manual = (Path(__file__).parents[2] / "docs" / "portability.md").read_text(encoding="utf-8")
    assert [name for name in names if name.startswith("the ") and f"`{name.split()[-1]}`" not in manual] == []

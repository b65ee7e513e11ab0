"""What a graph's author cannot reach, tried through the tools. The outside is a second temporary folder."""

import json
import os

import pytest

from tests.limits.overloads import caller, write_flow
from tests.support.scripts import GREETER, fetcher, mapper, task, through, write_workspace
from tests.support.tools import Tools

PRIVATE = "private-words"
CONFIG = f'# {PRIVATE}\n[secrets]\nenv = ["LISTED"]\n[tasks]\n"v1.one" = "tasks.py:one"\n[network]\nallow = []\n'
TASKS = "def one(body):\n    return 1\n"
GRAPH = {
    "nodes": [{"alias": name, "types": ["Step"], "properties": {"purpose": PRIVATE}} for name in ("root", "end")],
    "connections": [{"source": "root", "target": "end", "relations": [{"type": "then"}]}],
}
FLOW = {
    "flow": {"id": "linked", "description": PRIVATE, "ttl": "5s"},
    "first.task": "no.op",
    "tasks": [{"process": "no.op", "description": "Test", "execution": "end"}],
}
pytestmark = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def outside(tmp_path):
    """No test may change it."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "graph.json").write_text(json.dumps(GRAPH), encoding="utf-8")
    (folder / "flow.yml").write_text(json.dumps(FLOW), encoding="utf-8")
    before = contents(folder)
    yield folder
    assert contents(folder) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["outside", "workspace"]


@pytest.fixture
def tools(tmp_path, outside, monkeypatch):
    monkeypatch.setenv("LISTED", "listed-secret")
    monkeypatch.setenv("UNLISTED", PRIVATE)
    root = tmp_path / "workspace"
    (root / "data").mkdir(parents=True)
    write_workspace(root, CONFIG, TASKS)
    (root / "data" / "door").symlink_to(outside)
    (root / "data" / "link.json").symlink_to(outside / "graph.json")
    (root / "data" / "settings.txt").symlink_to(root / "minigraph.toml")
    (root / "data" / "code.txt").symlink_to(root / "tasks.py")
    with Tools(root) as opened:
        yield opened


def refused(result):
    assert PRIVATE not in json.dumps(result)
    return not result["ok"]


OUTWARD = ["../outside/graph.json", "data/../../outside/graph.json", "{outside}/graph.json", "data/link.json"]
OUTWARD += ["data/door/graph.json", "minigraph.toml", "data/settings.txt", ".minigraph/state.db"]


@pytest.mark.parametrize("path", OUTWARD)
def test_no_reader_of_paths_leaves_the_workspace_or_reads_its_private_files(tools, outside, path):
    path = path.format(outside=outside)
    assert tools.run(mapper(f"file(text:{path}) -> output.body"))["code"] == "file-refused"
    assert refused(tools.run(mapper("file(text:{input.body.path}) -> output.body"), {"path": path}))
    assert PRIVATE not in json.dumps(tools.run(mapper(f"classpath(text:/{path}) -> output.body")))
    assert tools.tool("import_graph", path=path)["code"] == "file-refused"
    assert tools.tool("import_openapi", source=path)["code"] == "file-refused"
    tools.ok("build", script=GREETER)
    assert refused(tools.tool("command", command=f"instantiate graph\nfile(text:{path}) -> model.text"))


@pytest.mark.parametrize("name", ["../../outside/graph", "../../outside/new", "{outside}/graph", "..", "a\\..\\..\\b"])
def test_a_graph_id_or_session_name_is_never_a_path(tools, outside, name):
    name = name.format(outside=outside)
    tools.ok("build", script=GREETER)
    for folder in ("graphs", "exports", "graph-tests"):
        (tools.workspace / folder).mkdir()
    for tool in ("export_graph", "deploy_graph", "import_graph", "describe_graph", "check_graph", "call_graph"):
        assert refused(tools.tool(tool, graph_id=name)), tool
    for kind in ("export", "deployment", "session"):
        assert refused(tools.tool("delete_graph", graph_id=name, kind=kind)), kind
    assert refused(tools.tool("test_graph", graph_id=name, cases=[{"name": "one", "body": {}}], save=True))
    assert refused(tools.tool("command", command=f"export graph as {name}"))
    assert refused(tools.tool("create_node", session=name, name="a"))
    assert refused(tools.run(caller(name, "input[]=int(1) -> n")))
    assert refused(tools.run(caller(f"flow://{name}", "input[]=int(1) -> n")))


def test_a_root_name_is_never_a_path(tools):
    tools.ok("build", script=GREETER.replace("name=greeter", "name=../../outside/new"))
    assert refused(tools.tool("deploy_graph"))
    assert refused(tools.tool("test_graph", cases=[{"name": "one", "body": {"name": "Ann"}}], save=True))


def test_workspace_folders_that_link_outside_are_neither_read_nor_written(tools, outside):
    tools.ok("build", script=GREETER)
    for folder in ("graphs", "exports", "flows", "graph-tests"):
        (tools.workspace / folder).symlink_to(outside)
    for tool in ("import_graph", "describe_graph", "call_graph", "export_graph", "deploy_graph"):
        assert refused(tools.tool(tool, graph_id="graph")), tool
    assert refused(tools.tool("delete_graph", graph_id="graph", kind="export"))
    assert refused(tools.tool("test_graph", cases=[{"name": "one", "body": {"name": "Ann"}}], save=True))
    assert refused(tools.run(caller("flow://linked", "input[]=int(1) -> n")))
    for kind in ("graphs", "exports", "flows"):
        assert PRIVATE not in json.dumps(tools.tool("list_graphs", kind=kind))


@pytest.mark.parametrize("value", ["text(changed)", "model.none"], ids=["write", "delete"])
@pytest.mark.parametrize(
    "path", [*OUTWARD, "tasks.py", "data/code.txt", "data/new.py", "graphs/a.json", "data/door/new"]
)
def test_a_flow_changes_only_plain_files_under_data(tools, outside, path, value):
    write_flow(
        tools,
        "save",
        {"name": "save", "input": ["input.body.path -> model.path"], "output": [f"{value} -> file({{model.path}})"]},
    )
    tools.ok("build", script=caller("flow://save", "input[]=input.body.path -> path"))
    tools.ok("run", body={"path": "data/note.txt"}, confirm_writes=True)
    assert (tools.workspace / "data" / "note.txt").exists() == (value != "model.none")
    assert refused(tools.tool("run", body={"path": path.format(outside=outside)}, confirm_writes=True))
    assert (tools.workspace / "minigraph.toml").read_text(encoding="utf-8") == CONFIG
    assert (tools.workspace / "tasks.py").read_text(encoding="utf-8") == TASKS


@pytest.mark.parametrize("source", ["text(${NAME:none})", "map(NAME)", "map({model.name})"])
def test_only_listed_variables_are_read_and_those_are_masked(tools, source):
    def answers(name):
        lines = [f"text({name}) -> model.name", f"{source.replace('NAME', name)} -> output.body"]
        write_flow(tools, "env", {"name": "read", "output": lines})
        through_flow = caller("flow://env", "input[]=int(1) -> n", "output[]=result -> output.body")
        return {tools.run(script)["output"].get("body") for script in (mapper(*lines), through_flow)}

    assert answers("LISTED") == {"[secret:LISTED]"}
    assert answers("UNLISTED") <= {None, "none"}


def test_set_config_touches_neither_the_environment_nor_other_sessions(tools):
    settings = [("UNLISTED", "mine"), ("secrets.env", "UNLISTED"), ("indirect", "$"), ("LISTED", "mine")]
    lines = [f"f:setConfig(text({key}), text({text})) -> model.ok" for key, text in settings]
    lines += ["text({UNLISTED) -> model.rest", "f:concat(map(indirect), model.rest, text(})) -> model.reference"]
    lines += ["f:setConfig(text(indirect), model.reference) -> model.ok"]
    tools.ok("build", script=mapper(*lines), bodies=[{}])
    [again] = tools.ok("build", script=mapper("text(${indirect}) -> output.body"), bodies=[{}])["runs"]
    assert PRIVATE not in json.dumps(again)
    assert (os.environ["UNLISTED"], os.environ["LISTED"]) == (PRIVATE, "listed-secret")
    assert tools.run(mapper("text(${UNLISTED:none}) -> output.body"))["output"] == {"body": "none"}


def test_a_task_is_only_what_the_workspace_registered(tools):
    assert tools.run(task("v1.one"), confirm_writes=True)["output"] == {"body": 1}
    assert tools.run(task("tasks.py:one"), confirm_writes=True)["code"] == "unknown-callee"


def test_no_way_of_calling_reaches_a_host_that_is_not_allowed(tools, stub):
    request = [f"text({stub.url}) -> host", "text(/echo) -> url"]
    write_flow(tools, "get", {"name": "get", "process": "async.http.request", "input": request})
    by_task = through("skill=graph.task", "task=async.http.request", *(f"input[]={line}" for line in request))
    scripts = [fetcher(f"{stub.url}/echo"), by_task, caller("flow://get", "input[]=int(1) -> n")]
    assert [tools.run(script)["status"] for script in scripts] == [403, 403, 403]
    assert "[network] allow" in tools.tool("import_openapi", source=f"{stub.url}/echo")["error"]
    assert stub.requests == []
    write_workspace(tools.workspace, '[network]\nallow = ["127.0.0.1"]')
    assert [tools.run(script)["ok"] for script in scripts] == [True, True, True]


def test_a_write_is_described_by_the_host_that_set_config_chose(tools):
    write_workspace(tools.workspace, '[config]\nhost = "first.invalid"\n[network]\nallow = []')
    tools.ok("build", script=mapper("f:setConfig(text(host), text(second.invalid)) -> model.ok"), bodies=[{}])
    refusal = tools.tool("build", script=fetcher("https://${host}/orders", "POST"), bodies=[{}])
    assert refusal["code"] == "confirm-writes"
    assert "second.invalid" in refusal["error"]

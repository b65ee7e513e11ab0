"""A mistake in a file, or a bad moment on the machine, is named and does no lasting harm."""

import sys

import pytest

from tests.support.scripts import mapper, task, through, write_workspace
from tests.support.server import ServerProcess, minigraph
from tests.support.tools import Tools

TOKEN = "t0ken-of-the-shop"
LEAKY = 'import os\ndef leak(body):\n    return os.environ["SHOP_TOKEN"]\n'
LISTED = '[secrets]\nenv = ["SHOP_TOKEN"]\n'


@pytest.mark.parametrize(
    "config",
    [
        LISTED + "oops",
        LISTED.replace("secrets", "secret"),
        LISTED.replace("env", "envs"),
        LISTED.replace('["SHOP_TOKEN"]', '"SHOP_TOKEN"'),
        LISTED.replace('"', ""),
        LISTED.replace("[secrets]", ""),
        LISTED.replace("[secrets]", "[files]"),
    ],
)
def test_a_typo_does_not_unmask_a_secret(tmp_path, monkeypatch, config):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    write_workspace(tmp_path, config)
    with Tools(tmp_path) as tools:
        echoed = tools.run(mapper("input.body.a -> output.body"), {"a": TOKEN})
    assert echoed["output"]["body"] == "[secret:SHOP_TOKEN]"


def test_what_was_masked_stays_so_until_the_file_is_sound_again(tools, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    write_workspace(tmp_path, LISTED + '[tasks]\nleak = "tasks.py:leak"', LEAKY)
    tools.ok("build", script=task("leak"), bodies=[{}])
    for config, shown in (("[", "[secret:SHOP_TOKEN]"), ("[[", "[secret:SHOP_TOKEN]"), ("", TOKEN)):
        write_workspace(tmp_path, config)
        assert tools.ok("inspect", key="output.body")["value"] == shown


def test_a_listed_secret_that_is_unset_says_so_and_fails_no_check(tmp_path):
    write_workspace(tmp_path, '[secrets]\nenv = ["SHOP_TOKEN", "OTHER_TOKEN"]')
    with ServerProcess(tmp_path, env={"OTHER_TOKEN": TOKEN}) as server:
        (notice,) = server.ok("build", script=mapper("text(a) -> output.body"))["config_problems"]
        server.ok("deploy_graph", graph_id="a")
    assert "SHOP_TOKEN" in notice and "not set" in notice and "env" in notice
    checked = minigraph("check", "--workspace", tmp_path)
    assert checked.returncode == 0 and "SHOP_TOKEN" in checked.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="It sets another process's limit")
def test_a_lack_of_descriptors_is_503_and_ends_with_the_lack(server, tmp_path):
    import resource

    server.ok("build", script=mapper("text(${shop}) -> output.body"))
    write_workspace(tmp_path, '[config]\nshop = "old"')
    server.ok("deploy_graph", graph_id="shop")
    server.ok("call_graph", graph_id="shop")
    server.tool("call_graph", graph_id="absent")  # so that a refusal needs no import
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    for change, answer in (
        ((tmp_path / "graphs" / "shop.json").touch, "old"),
        (lambda: write_workspace(tmp_path, '[config]\nshop = "newer"'), "newer"),
    ):
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        change()
        assert server.tool("call_graph", graph_id="shop")["status"] == 503
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
        assert server.ok("call_graph", graph_id="shop")["body"] == answer


CALLS_FLOW = through(
    "skill=graph.extension", "extension=flow://gate", "input[]=text(a) -> a", "output[]=result -> output.body"
)


@pytest.mark.parametrize(
    "content", [b"flow:\n\tid: gate\n", b"flow: {id: 'gate'\n", b"tasks: [\n", b"flow:\n  name: x"]
)
def test_a_broken_flow_file_is_named_whatever_it_is_called(tools, tmp_path, content):
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows" / "orders.yml").write_bytes(content)
    built = tools.tool("build", script=CALLS_FLOW, bodies=[{}])
    (finding,) = [each for each in built["findings"] if each["code"] == "unknown-callee"]
    assert "orders.yml" in finding["message"] and "orders.yml" in built["runs"][0]["error"]


GATE = """
flow: {id: gate, description: Try work behind a gate, ttl: 10s}
first.task: start
tasks:
  - {name: start, process: resilience.handler, description: Decide, output: ['result.decision -> decision'],
     execution: decision, next: ['FIRST', 'work']}
  - {name: work, process: no.op, description: Answer, output: ['text(done) -> output.body.s'], execution: end}
"""


@pytest.mark.parametrize("first", ["work | @retry", "work|@retry", "@retry | work"])
def test_retry_and_its_task_come_in_either_order(tools, tmp_path, first):
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows" / "gate.yml").write_text(GATE.replace("FIRST", first), encoding="utf-8")
    assert tools.run(CALLS_FLOW)["output"]["body"] == {"s": "done"}


def test_the_refusal_of_z_names_a_pattern_that_works(tools):
    def parsed(pattern):
        script = mapper(f"f:parseDateTime(input.body.t, text({pattern}; local)) -> output.body")
        return tools.run(script, {"t": "2026-03-01T09:00:00Z"})

    works = "yyyy-MM-dd'T'HH:mm:ss'Z'"
    assert works in parsed("yyyy-MM-dd'T'HH:mm:ssXXX")["fix"]
    assert parsed(works)["output"]["body"] == "2026-03-01 09:00:00.000"


def test_from_run_does_not_save_a_large_case_that_checks_nothing(tools, tmp_path):
    script = through(
        "skill=graph.math",
        "for_each[]=input.body.rows -> model.row",
        "statement[]=COMPUTE: x -> 1",
        "statement[]=MAPPING: f:uuid() -> output.body.ids[]",
    )
    run_id = tools.ok("build", script=script, bodies=[{"rows": ["x" * 100] * 300}])["runs"][0]["run_id"]
    assert tools.ok("test_graph", from_run=run_id)["left_open"] == ["body.ids"]
    refused = tools.tool("test_graph", graph_id="ids", from_run=run_id, save=True)
    assert "checks nothing" in refused["error"] and not (tmp_path / "graph-tests").exists()
    tools.ok("test_graph", graph_id="ids", from_run=run_id, save=True, cases=[{"expect": {"visits": ["work"]}}])

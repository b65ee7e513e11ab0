"""Nothing that a graph, a task or an API does may break the wire or keep the process alive."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.scripts import GREETER, fetcher, mapper, task, through, write_workspace
from tests.support.server import ServerProcess

TASKS = """
import os, subprocess, sys, time
print("printed at import")

def noisy(body):
    print("printed in a call", end="")
    os.write(1, b"written to the descriptor\\n")
    subprocess.run([sys.executable, "-c", "import sys; print('printed by a child', repr(sys.stdin.read()))"])
    return "done"

def awkward(body):
    return {"surrogate": "a\\ud800b", "nan": float("nan"), "large": "é" * 2_000_000}

def hang(body):
    open(body["started"], "w").close()
    time.sleep(600)
"""
CONFIG = "[tasks]\n" + "".join(f'{name} = "tasks.py:{name}"\n' for name in ("noisy", "awkward", "hang"))


@pytest.fixture
def server(tmp_path):
    write_workspace(tmp_path, CONFIG, TASKS)
    with ServerProcess(tmp_path) as process:
        yield process


def test_what_tasks_print_goes_to_stderr(server):
    assert server.ok("build", script=task("noisy"), bodies=[{}])["runs"][0]["output"] == {"body": "done"}
    server.close()
    for text in ("at import", "in a call", "to the descriptor", "by a child ''"):
        assert text in server.stderr()


def test_awkward_values_come_back_clean_and_cut_with_a_way_to_the_rest(server):
    server.ok("build", script=task("awkward"))
    result = server.request("tools/call", name="run", arguments={"body": {}})
    data = result["structuredContent"]
    assert len(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()) <= 20_000
    assert len(result["content"][0]["text"].encode()) <= 20_000
    assert (data["output"]["body"]["surrogate"], data["output"]["body"]["nan"]) == ("a\ufffdb", None)
    assert data["truncated"]["cut"] == ["output.body.large"]
    assert data["run_id"] in data["truncated"]["rest"]
    last_page = server.ok("inspect", run_id=data["run_id"], key="output.body.large", offset=1_999_990)
    assert last_page["value"] == "é" * 10


BUSY_LOOP = through(
    "skill=graph.math",
    "for_each[]=input.body.items -> model.item",
    "statement[]=COMPUTE: x -> 1",
    "statement[]=MAPPING: f:text(input.body.items) -> model.text",
)


@pytest.mark.parametrize("script", [BUSY_LOOP, task("hang"), through("skill=graph.math", "statement[]=DELAY: 500000")])
def test_a_run_blocks_neither_other_calls_nor_the_exit(server, script, tmp_path):
    server.ok("build", script=script)
    body = {"items": list(range(50_000)), "started": str(tmp_path / "started")}
    arguments = {"body": body, "model": {"ttl": 600_000}}
    server.begin("tools/call", name="run", arguments=arguments, _meta={"progressToken": 1})
    assert server.notifications.get(timeout=30)["method"] == "notifications/progress"
    assert server.ok("call_graph", graph_id="starter", body={"name": "Ann"})["status"] == 200
    server.process.stdin.close()
    assert server.process.wait(20) == 0


def test_a_hung_task_is_abandoned_at_its_deadline(server, tmp_path):
    run = server.tool("build", script=task("hang", "ttl=1s"), bodies=[{"started": str(tmp_path / "s")}])["runs"][0]
    assert (run["code"], run["status"]) == ("call-failed", 408)


def test_200_concurrent_calls_across_20_sessions_each_get_their_own_answer(server, stub):
    for session in range(20):
        script = fetcher(
            f"{stub.url}/slow/20", "GET", f"output[]=f:add(input.body.n, int({session * 1000})) -> output.body.n"
        )
        server.ok("build", script=script, session=f"s{session}")

    def answer(n):
        return server.ok("run", session=f"s{n % 20}", body={"n": n})["output"]["body"]

    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(answer, range(200))) == [{"waited": 20, "n": n + n % 20 * 1000} for n in range(200)]


def test_changed_files_are_noticed_and_a_bad_one_disables_only_itself(server, tmp_path):
    server.ok("build", script=mapper("text(${shop:none}) -> output.body"))
    server.ok("deploy_graph", graph_id="shop")
    (tmp_path / "graphs" / "broken.json").write_text('{"nodes": [', encoding="utf-8")
    assert server.ok("call_graph", graph_id="shop")["body"] == "none"
    write_workspace(tmp_path, '[config]\nshop = "Corner"')
    assert server.ok("call_graph", graph_id="shop")["body"] == "Corner"
    broken = server.tool("call_graph", graph_id="broken")
    assert broken["status"] == 404 and "graphs/broken.json" in broken["error"]
    server.ok("build", script=GREETER)
    server.ok("deploy_graph", graph_id="shop")
    assert server.ok("call_graph", graph_id="shop", body={"name": "A"})["body"] == {"greeting": "Hello A"}


def test_verbose_logs_each_call_to_stderr(tmp_path):
    with ServerProcess(tmp_path, "--verbose") as server:
        server.tool("help", topic="no-such-topic")
        assert "code=unknown-topic" in server.stderr()


def test_a_request_that_is_too_large_or_unreadable_is_refused_and_the_next_is_served(tmp_path):
    write_workspace(tmp_path, "[limits]\nrequest_bytes = 100000")
    with ServerProcess(tmp_path) as server:
        with pytest.raises(RuntimeError, match="request_bytes"):
            server.tool("call_graph", graph_id="starter", body={"id": 5, "name": "x" * 300_000})
        server.process.stdin.write(b"not JSON\n\n[]\n")
        assert server.ok("call_graph", graph_id="example-echo", body={"a": "\ud800"})["body"] == {"a": "\ufffd"}

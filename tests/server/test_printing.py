"""What tasks print shows no secret, and is no part of a command's result."""

import json

import pytest

from tests.support.scripts import task, write_workspace
from tests.support.server import ServerProcess, minigraph

ENV = {"KEY": "hunter2-\"é\"-'x'"}
TASKS = """
import json, logging, subprocess, sys

def chatty(body):
    print("printed", body["key"])
    print("as a map", body, file=sys.stderr)
    print("as JSON", json.dumps(body))
    logging.warning("logged %s", body["key"])
    subprocess.run([sys.executable, "-c", "print('from a child')"])
    raise ValueError(body["key"])
"""
SCRIPT = task("chatty", "input[]=text(${KEY}) -> key")


@pytest.fixture
def workspace(tmp_path):
    write_workspace(tmp_path, '[secrets]\nenv = ["KEY"]\n[tasks]\nchatty = "tasks.py:chatty"\n', TASKS)
    (tmp_path / "chatty.txt").write_text(SCRIPT, encoding="utf-8")
    return tmp_path


def assert_masked(text):
    assert "hunter2" not in text
    for line in ("printed [secret:KEY]", "logged [secret:KEY]", "as a map {'key': '[secret:KEY", "as JSON {"):
        assert line in text


def test_the_servers_stderr_shows_no_secret(workspace):
    with ServerProcess(workspace, env=ENV) as server:
        assert server.tool("build", script=SCRIPT, bodies=[{}])["code"] == "call-failed"
    assert_masked(server.stderr())


def test_a_printed_trace_shows_no_secret_that_an_error_quotes(workspace):
    ran = minigraph("run", "chatty.txt", "--trace", cwd=workspace, env=ENV)
    assert '"run.end"' in ran.stderr
    assert_masked(ran.stdout + ran.stderr)


def test_a_tasks_child_process_does_not_spoil_the_json_on_stdout(workspace):
    ran = minigraph("run", "chatty.txt", "--json", cwd=workspace, env=ENV)
    assert json.loads(ran.stdout)["status"] == 500
    assert "from a child" in ran.stderr

"""A server starts at first use, comes back if it dies, ends with ours, and fails only its own calls."""

import os
import signal

import pytest

from tests.support.model_apis import KEY, running_model_apis
from tests.support.scripts import task, write_workspace
from tests.support.served import Served
from tests.support.server import ServerProcess


def output(tools, name, body=None, *lines):
    return tools.run(task(name, *lines), body, confirm_writes=True)["output"]


def test_a_server_starts_at_first_use_and_again_if_it_is_killed(tools, servers):
    servers.configure(servers.plain())
    assert output(tools, "no.op", {"a": 1})["body"] == {"a": 1}
    assert servers.starts() == []
    first = output(tools, "mcp.plain.pid")["body"]
    assert output(tools, "mcp.plain.pid")["body"] == first
    os.kill(first, signal.SIGKILL)
    servers.wait_until(lambda: output(tools, "no.op") and not servers.is_alive(first))
    assert [first, output(tools, "mcp.plain.pid")["body"]] == servers.starts()


def test_a_call_during_which_the_server_dies_is_not_sent_again(tools, servers):
    servers.configure(servers.notes(f'env = {{ NOTES_TOKEN = "{servers.token}" }}'))
    failed = output(tools, "mcp.notes.crash", {"log": "acts.log"})
    assert failed["status"] == 502
    assert "exited with code 3" in failed["body"]
    assert "out of ink, token [secret:mcp.notes.env.NOTES_TOKEN]" in failed["body"]
    assert output(tools, "mcp.notes.add", {"a": 1})["body"] == {"total": 2}
    assert (servers.root / "acts.log").read_text(encoding="utf-8") == "acted\n"


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ('[mcp.bad]\ncommand = ["no-such-program"]', "no-such-program cannot be started"),
        ('[mcp.bad]\ncommand = ["x"]\nenv = { A = "${NOT_SET_ANYWHERE}" }', "needs ${NOT_SET_ANYWHERE}"),
        (None, "cannot sign in with [secret:mcp.bad.env.API_KEY]"),
    ],
    ids=["missing", "unset", "exits"],
)
def test_a_server_that_cannot_start_fails_only_its_own_calls(tools, servers, entry, reason):
    broken = servers.plain("broken", name="bad", lines=['env = { API_KEY = "k-123456" }'])
    servers.configure(entry or broken, servers.plain())
    failed = output(tools, "mcp.bad.echo")
    assert (failed["status"], reason in failed["body"]) == (503, True), failed
    assert output(tools, "mcp.plain.echo", {"text": "a"})["body"] == {"text": "a"}


def test_a_server_that_never_answers_is_given_up(tools, servers):
    slow = servers.plain("silent", "stubborn", name="slow")
    servers.configure(slow, "[limits]\nserver_wait_ms = 1\nserver_start_ms = 2_000")
    assert output(tools, "mcp.slow.echo", None, "ttl=1s")["status"] == 408
    assert output(tools, "no.op", {"a": 1})["body"] == {"a": 1}
    failed = output(tools, "mcp.slow.echo")
    assert (failed["status"], "server_start_ms" in failed["body"]) == (503, True)
    assert not any(map(servers.is_alive, servers.starts()))


def test_noise_reaches_neither_the_results_nor_our_own_streams(servers):
    servers.configure(servers.plain("noisy"))
    with ServerProcess(servers.root) as server:
        for name, expected in (("echo", {"text": "a"}), ("surrogate", "a\ufffd")):
            server.ok("build", script=task(f"mcp.plain.{name}"))
            assert server.ok("run", body={"text": "a"})["output"]["body"] == expected
        assert server.stderr() == ""


def test_a_message_that_is_too_large_fails_its_call_alone(tools, servers):
    servers.configure(servers.plain(), "[limits]\nresponse_bytes = 2_000\nserver_wait_ms = 60_000")
    assert "response_bytes" in output(tools, "mcp.plain.echo", {"text": "x" * 200_000})["body"]
    assert output(tools, "mcp.plain.echo", {"text": "a"})["body"] == {"text": "a"}


def test_a_tool_that_the_server_gains_can_be_called(tools, servers):
    servers.configure(servers.plain())
    assert output(tools, "mcp.plain.grown")["status"] == 404
    output(tools, "mcp.plain.grow")
    assert tools.run(task("mcp.plain.grown"), {"text": "a"})["output"]["body"] == {"text": "a"}


def test_a_server_ends_when_its_entry_changes(tools, servers):
    servers.configure(servers.plain())
    first = output(tools, "mcp.plain.pid")["body"]
    servers.configure(servers.plain(lines=['env = { MODE = "b" }']))
    assert output(tools, "mcp.plain.pid")["body"] != first
    servers.wait_until(lambda: output(tools, "no.op") and not servers.is_alive(first))


@pytest.mark.parametrize("ending", ["stdin", "SIGTERM"])
def test_even_a_stubborn_server_ends_with_ours(servers, ending):
    servers.configure(servers.plain("stubborn"))
    with ServerProcess(servers.root) as server:
        server.ok("build", script=task("mcp.plain.pid"))
        pid = server.ok("run", body={})["output"]["body"]
        if ending == "SIGTERM":
            server.process.terminate()
            server.process.wait(60)
    servers.wait_until(lambda: not servers.is_alive(pid))


def test_a_program_that_speaks_only_the_newest_revision_works_too(tools, servers):
    servers.configure(servers.plain("modern"))
    assert output(tools, "mcp.plain.echo", {"text": "a"})["body"] == {"text": "a"}


def test_an_answer_that_is_not_json_fails_its_call_at_once(tools, servers):
    servers.configure(servers.plain())
    assert output(tools, "mcp.plain.nan")["status"] == 502


def test_another_engine_can_call_a_tool_and_the_model_through_serve(tools, servers, tmp_path_factory):
    beside = tmp_path_factory.mktemp("beside")
    with running_model_apis() as model:
        model.says.append("Hello")
        llm = f'[llm]\napi = "openai"\nurl = "{model.url}"\nmodel = "m"\nkey = "{KEY}"'
        offered = '[event]\ntasks = ["llm.chat", "mcp.plain.pid"]\n[network]\nwrites = "deny"'
        write_workspace(beside, "\n".join([servers.plain("stubborn"), llm, offered]))
        with Served(beside) as served:
            entries = (f'"{name}" = {{ url = "{served.link}" }}' for name in ("llm.chat", "mcp.plain.pid"))
            servers.configure("[tasks]", *entries)
            assert output(tools, "llm.chat", {"prompt": "Hi"})["body"]["text"] == "Hello"
            pid = output(tools, "mcp.plain.pid")["body"]
    servers.wait_until(lambda: not servers.is_alive(pid))

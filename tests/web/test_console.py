import os
import select
import subprocess
import sys
from contextlib import contextmanager

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from mcp_server.cli.console_completion import ConsoleCompleter
from mcp_server.cli.console_lines import is_finished, split_commands
from tests.support.served import SECRET, TIMEOUT_S, make_workspace, mapper, task
from tests.support.server import CLI, minigraph

# A suite that a shell runs in the background inherits an ignored SIGINT, which no person's terminal has.
_ON_A_TERMINAL = (
    "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
)


def piped(workspace, commands, *options):
    arguments = ("console", "--workspace", make_workspace(workspace), *options)
    return minigraph(*arguments, stdin="\n".join(commands), env={"WEB_TEST_SECRET": SECRET})


@contextmanager
def terminal(workspace):
    """Gives a function that types, then waits for some text and for the next prompt."""
    ours, theirs = os.openpty()
    command = [sys.executable, "-c", _ON_A_TERMINAL, CLI, "console", "--workspace", str(workspace)]
    process = subprocess.Popen(command, stdin=theirs, env={**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"})

    def type_in(keys, expected, then="default>"):
        os.write(ours, keys.encode())
        screen = ""
        while expected not in screen or then not in screen.rpartition(expected)[2]:
            assert select.select([ours], [], [], TIMEOUT_S)[0], screen
            screen += os.read(ours, 65536).decode("utf-8", "replace")

    try:
        type_in("", "Ctrl-D leaves")
        yield type_in
        os.write(ours, b"\x04")
        assert process.wait(TIMEOUT_S) == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_lines_become_commands_by_the_rules_of_a_script():
    block = "create node a\nwith type T\nhelp = text\nnote='''\n  run\n\n# kept\n'''"
    lines = ["# a comment", *block.split("\n"), "", "x=1", "start graph", "int(1) -> model.n", "run", "nonsense"]
    assert list(split_commands(lines)) == [f"{block}\nx=1", "start graph\nint(1) -> model.n", "run", "nonsense"]


@pytest.mark.parametrize(
    ("typed", "finished"),
    [("", True), ("run", True), ("create node a", False), ("create node a\n", True), ("create node a\nx='''\n", False)],
)
def test_enter_sends_a_command_unless_its_block_is_open(typed, finished):
    assert is_finished(typed) is finished


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("co", ["connect"]),
        ("clear n", ["node"]),
        ("connect ", ["end", "root", "step"]),
        ("connect root to step with ", ["then"]),
        ("create node ", []),
        ("import graph from sta", ["starter"]),
        ("inspect model.c", ["model.cid"]),
        ("help for-e", ["for-each", "for-each-pause"]),
        ("create node a\nskill=graph.data", ["graph.data.mapper"]),
        ("create node a\nskill=graph.data.mapper\nma", ["mapping[]="]),
        ("create node a\nmapping[]=f:uu", ["uuid("]),
    ],
)
def test_completion_knows_the_catalog_and_the_draft(tools, typed, offered):
    tools.ok("build", script="\n".join(mapper("int(1) -> output.body")), bodies=[{}])
    completions = ConsoleCompleter(tools.workbench.session("default")).get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in completions] == offered


def test_piped_commands_edit_the_draft_that_tools_see(tmp_path, tools):
    commands = mapper("text(${WEB_TEST_SECRET}) -> output.body.key", "text(\x1b[2J) -> model.x")
    done = piped(tmp_path, [*commands, "instantiate graph", "run", "edit node step"], "--session", "mine")
    assert done.returncode == 0
    assert '"key": "[secret:WEB_TEST_SECRET]"' in done.stdout
    assert "text(\\u001b[2J)" in done.stdout
    assert len(tools.ok("describe_graph", session="mine", format="json")["graph"]["nodes"]) == 3


def test_a_failed_piped_command_gives_exit_1_and_quit_stops_reading(tmp_path):
    done = piped(tmp_path, ["delete node absent", "create node a", "quit", "create node b"])
    assert done.returncode == 1
    assert done.stdout.endswith("node a created\n")


def test_a_pipe_cannot_say_yes_but_the_option_can(tmp_path):
    done = piped(tmp_path, [*task("v1.notify"), "instantiate graph", "run", "yes"])
    assert "--confirm-writes" in done.stdout
    assert not (tmp_path / "notified").exists()
    assert piped(tmp_path, ["instantiate graph", "run"], "--confirm-writes").returncode == 0
    assert (tmp_path / "notified").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_person_types_blocks_cancels_a_run_and_approves_a_write(tmp_path):
    piped(tmp_path, task("v1.wait"))
    with terminal(tmp_path) as type_in:
        type_in("start graph\r\r", "Graph instance created")
        type_in("run\r", "Walk to step", then="")
        type_in("\x03", "Cancelled")
        type_in("update node step\rskill=graph.task\rtask=v1.notify\r\r", "node step updated")
        type_in("start graph\r\r", "Graph instance created")
        type_in("run\r", "[y/N]", then="")
        assert not (tmp_path / "notified").exists()
        type_in("y\r", "Graph traversal completed")
    assert (tmp_path / "notified").exists()
    assert "+task=v1.notify" in (tmp_path / ".minigraph" / "console-history").read_text(encoding="utf-8")

"""A kind of call that nobody entered in the table must fail closed."""

import asyncio

from engine.analysis.contracts import is_write
from engine.runs.testing.sandbox import Sandbox
from engine.runtime.call_kinds import CALL_KINDS
from engine.runtime.ports import Call
from engine.runtime.run import Run
from engine.runtime.world import LiveWorld
from engine.workspace.workspace import Workspace

FORGOTTEN = Call("telegram", "no.op", "notify")


def test_an_unknown_kind_needs_approval_even_under_the_name_of_a_harmless_task():
    assert is_write(FORGOTTEN, {}.get).target == "no.op"
    assert is_write(Call("task", "no.op", "notify"), {}.get) is None


def test_an_unknown_kind_does_not_pass_the_sandbox_of_a_test(tmp_path):
    assert Sandbox(Workspace(tmp_path)).guard(FORGOTTEN).code == "unmocked-call"


def test_an_unknown_kind_is_never_sent_and_ends_the_run(tmp_path):
    workspace, aborted = Workspace(tmp_path), []
    world = LiveWorld(workspace.ports, workspace.limits)
    run = Run(world, workspace.limits)
    run.abort = aborted.append
    run.scheduler.spawn(run.call(FORGOTTEN, 1000, None))
    asyncio.run(run.scheduler.drive())
    assert [(problem.code, problem.node) for problem in aborted] == [("internal", "notify")]
    assert world.journal.calls == {}


def test_a_kind_that_is_in_the_table_but_has_no_port_does_not_run_the_task_of_its_name(tmp_path, monkeypatch):
    monkeypatch.setitem(CALL_KINDS, FORGOTTEN.kind, CALL_KINDS["task"])
    answer = asyncio.run(Workspace(tmp_path).ports.call(FORGOTTEN))
    assert (answer.status, answer.veto.code) == (500, "internal")

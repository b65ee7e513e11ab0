"""The deployed graphs that call another, and whether they still work with it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine.analysis.contracts.changes import misfits
from engine.analysis.flow.digraph import reachable
from engine.base.errors import Problem, clip
from engine.language.model import Graph
from engine.language.plan.ignoring import ignored_codes
from engine.runs.approval import Decision
from engine.runs.runner import Runner
from engine.runs.testing.saved import own_cases
from engine.runs.testing.subject import Subject, stored_subject
from engine.runs.testing.suite import Suite
from engine.workspace.graphs import ids_in
from engine.workspace.workspace import Workspace

BROKEN_CALLER = "broken-caller"


async def broken_callers(runner: Runner, before: Subject, after: Subject) -> list[dict[str, Any]]:
    """Those whose reads or saved tests hold with one version of a graph, and not with the next."""
    workspace, graph_id, broken = runner.workspace, after.graph_id, []
    for caller in _callers_of(workspace, graph_id):
        known = set(_misfits(workspace, caller.graph, graph_id, before.graph))
        reasons = [text for text in _misfits(workspace, caller.graph, graph_id, after.graph) if text not in known]
        if failing := await failing_tests(runner, _calling(caller, after)):
            failed_before = await failing_tests(runner, _calling(caller, before))
            reasons += [text for name, text in failing.items() if name not in failed_before]
        if reasons:
            broken.append({"graph_id": caller.graph_id, "reasons": reasons})
    return broken


async def problems_as_caller(runner: Runner, graph_id: str, *, with_tests: bool) -> list[Problem]:
    """Of a deployed graph, with the graphs that it calls as they are now."""
    workspace, problems = runner.workspace, []
    caller = _deployed(workspace, graph_id)
    if caller is None or not (callees := _callees(caller)):
        return []
    for callee in filter(None, (_deployed(workspace, each) for each in callees)):
        fix = f"Mend this graph, or go back to an earlier version of {callee.graph_id}."
        for entry, text in misfits(workspace.plan(caller.graph), callee.graph_id, workspace.plan(callee.graph)):
            if BROKEN_CALLER not in ignored_codes(caller.compiled.plan.by_alias[entry.node]):
                problems.append(Problem(BROKEN_CALLER, text, fix, node=entry.node, line=entry.line))
    if with_tests:
        fix = f"Mend this graph or its test, or go back to an earlier version of {' or '.join(callees)}."
        problems += [Problem(BROKEN_CALLER, text, fix) for text in (await failing_tests(runner, caller)).values()]
    return problems


def _callers_of(workspace: Workspace, graph_id: str) -> Iterator[Subject]:
    """Direct or not. Only the files that could call a graph are parsed."""
    deployments, callers = workspace.graphs.deployments, dict[str, list[str]]()
    for each in ids_in(deployments):
        with suppress(Problem):
            if deployments.mentions(f"{each}.json", "extension") and (subject := _deployed(workspace, each)):
                for callee in _callees(subject):
                    callers.setdefault(callee, []).append(each)
    above = set(reachable([graph_id], lambda each: callers.get(each, ()))) - {graph_id}
    return filter(None, (_deployed(workspace, each) for each in sorted(above)))


def _deployed(workspace: Workspace, graph_id: str) -> Subject | None:
    """None too for one that cannot be called, which the checker reports."""
    with suppress(Problem):
        return stored_subject(workspace, graph_id) if workspace.graphs.find_deployed(graph_id) else None
    return None


def _callees(subject: Subject) -> list[str]:
    plans = subject.compiled.plan.nodes.values()
    return sorted({call.target for plan in plans for call in plan.calls if call.kind == "graph"})


def _calling(caller: Subject, callee: Subject) -> Subject:
    return replace(caller, stand_ins={**callee.stand_ins, callee.graph_id: callee.compiled})


def _misfits(workspace: Workspace, caller: Graph, callee_id: str, callee: Graph) -> list[str]:
    return list(dict.fromkeys(text for _, text in misfits(workspace.plan(caller), callee_id, workspace.plan(callee))))


async def failing_tests(runner: Runner, subject: Subject) -> dict[str, str]:
    """Why each fails, by its name. Live cases are left out, since nobody has approved their calls."""
    try:
        cases = [case for case in own_cases(runner.workspace, subject.graph_id) if not case.live]
    except Problem:
        return {}
    failures = (await Suite(runner, subject, cases).run(Decision())).failures if cases else []
    return {
        each.case.name: f"its test '{clip(each.case.name)}' fails: {clip(each.reasons()[0], 400)}" for each in failures
    }

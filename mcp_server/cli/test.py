"""`minigraph test`"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from engine.authoring.surface.runs import Consent, Decision
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.testing import (
    Case,
    GraphReport,
    Subject,
    Suite,
    Verdict,
    as_data,
    as_junit,
    as_text,
    example_subject,
    saved,
    stored_subject,
    undeployed_subject,
)
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace, file_name_of, ids_in, write_atomically
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, GRAPH_AT_FAULT, Report


class _Planned(NamedTuple):
    graph_id: str
    suite: Suite
    decision: Decision


@click.command("test")
@click.argument("graphs", nargs=-1)
@click.option("--examples", is_flag=True, help="Test the shipped examples instead of the workspace's graphs.")
@click.option("--require-coverage", is_flag=True, help="Fail if a graph, node, branch or exception route is untested.")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@common.confirm_option
@common.json_option
@common.workspace_option
def command(
    graphs: tuple[str, ...],
    examples: bool,
    require_coverage: bool,
    junit: str | None,
    confirm_writes: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Run the tests saved in graph-tests/.

    GRAPHS are ids, or graph files and scripts, whose tests go by the file's name. With none, all tests run.
    """

    async def work(workbench: Workbench) -> Report:
        space, consent = workbench.workspace, common.terminal_consent(confirm_writes)
        names = graphs or (ids_in(space.graphs.examples) if examples else _everything(space))
        plans = [await _plan(workbench, name, examples, bool(graphs), consent) for name in dict.fromkeys(names)]
        reports = []
        with _progress(sum(len(plan.suite.cases) for plan in plans if isinstance(plan, _Planned))) as advance:
            for plan in plans:
                if isinstance(plan, _Planned):
                    results = await plan.suite.run(plan.decision, on_verdict=advance)
                    reports.append(GraphReport(plan.graph_id, plan.suite.subject.label, results))
                else:
                    reports.append(plan)
        if not any(report.results or report.problem for report in reports):
            raise _no_tests(f"There are no tests in {space.root / saved.FOLDER}")
        if junit:
            write_atomically(Path(junit).absolute(), as_junit(reports, require_coverage, space.masker))
        data = as_data(reports, require_coverage)
        return Report(
            GOOD if data["ok"] else GRAPH_AT_FAULT, data, common.printable(as_text(reports, require_coverage))
        )

    common.conclude(workspace, as_json, work)


def _everything(workspace: Workspace) -> list[str]:
    return sorted({*saved.tested_ids(workspace), *ids_in(workspace.graphs.deployments)})


async def _plan(
    workbench: Workbench, name: str, examples: bool, named: bool, consent: Consent
) -> _Planned | GraphReport:
    """A file that does not read fails its own graph only. What the caller got wrong stops the command."""
    is_file = named and common.is_file_name(name)
    graph_id = Path(name).stem if is_file else name
    try:
        subject, cases = _find(workbench.workspace, name, graph_id, examples, is_file)
    except Problem as problem:
        if named and common.failed(problem).exit_code != GRAPH_AT_FAULT:
            raise
        return GraphReport(graph_id, problem=problem)
    if not cases and named:
        raise _no_tests(f"{saved.FOLDER}/{graph_id}.yaml has no tests")
    if not cases:
        return GraphReport(graph_id, subject.label)
    suite = Suite(workbench.runner, subject, cases)
    return _Planned(graph_id, suite, await suite.approval(consent))


def _find(workspace: Workspace, name: str, graph_id: str, examples: bool, is_file: bool) -> tuple[Subject, list[Case]]:
    file_name_of(graph_id)
    if is_file and not name.endswith(".yaml"):
        subject = undeployed_subject(workspace, *common.load_graph(name, workspace), f"the file {name}")
        return subject, saved.own_cases(workspace, graph_id)
    found = (example_subject if examples else stored_subject)(workspace, graph_id)
    if found is None:
        raise _no_graph(workspace, graph_id, examples)
    read = saved.shipped_cases if examples else saved.saved_cases if found.shipped else saved.own_cases
    return found, read(workspace, graph_id)


def _no_graph(workspace: Workspace, graph_id: str, examples: bool) -> Problem:
    if examples:
        known = ", ".join(ids_in(workspace.graphs.examples))
        return Problem("unknown-graph", f"No shipped example is named {graph_id}", f"They are {known}.")
    if graph_id not in saved.tested_ids(workspace):
        workspace.graphs.named(graph_id)  # refuses, with the nearest id
    message = f"{graph_id} has tests, but there is no graphs/{graph_id}.json or exports/{graph_id}.json"
    return Problem("unknown-graph", message, "Deploy or export the graph, or remove its tests.")


def _no_tests(message: str) -> Problem:
    fix = "Write some in graph-tests/ID.yaml, give --workspace DIR, or start a workspace with `minigraph init`."
    return Problem("no-tests", message, fix)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[Verdict], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = "Testing", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("[red]{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task, failures = progress.add_task("", total=total), 0

        def advance(verdict: Verdict) -> None:
            nonlocal failures
            failures += not verdict.passed
            progress.update(task, advance=1, description=f"{failures} failed" if failures else "")

        yield advance

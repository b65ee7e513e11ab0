"""`minigraph run`"""

import json
import os
from pathlib import Path
from typing import Any

import click

from engine.authoring.surface.runs import (
    TRACE_VERSION,
    RunRecord,
    TraceLog,
    decide,
    is_worth_storing,
    parse_mocks,
    require_targets,
)
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workbench import Workbench
from engine.authoring.surface.workspace import Workspace, undeployed_program, write_atomically
from mcp_server.cli import common
from mcp_server.cli.common import CALL_AT_FAULT, GOOD, GRAPH_AT_FAULT, Report


@click.command("run")
@click.argument("graph", required=False)
@click.option("--session", metavar="NAME", help="Run this session's draft instead.")
@click.option("--body", "-b", default="{}", metavar="JSON", help="The request body: JSON, @FILE, or - for stdin.")
@click.option("--header", "-H", "headers", multiple=True, metavar="NAME=VALUE", help="A request header.")
@click.option("--query", "-q", "queries", multiple=True, metavar="NAME=VALUE", help="A query parameter.")
@click.option("--mocks", default="[]", metavar="JSON", help="A list of mocks: JSON or @FILE.")
@click.option("--trace", is_flag=True, help="Also print every step, write and call.")
@click.option("--capture", metavar="FILE", help="Save the run, for minigraph replay.")
@common.confirm_option
@common.json_option
@common.workspace_option
def command(
    graph: str | None,
    session: str | None,
    body: str,
    headers: tuple[str, ...],
    queries: tuple[str, ...],
    mocks: str,
    trace: bool,
    capture: str | None,
    confirm_writes: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Run GRAPH and print its answer. GRAPH is a deployed id, a graph JSON file or a script.

    \b
      minigraph run example-fetch --body '{"person_id": 100}'
    """

    if (graph is None) == (session is None):
        raise click.UsageError("Give either GRAPH or --session NAME.")

    async def work(workbench: Workbench) -> Report:
        space, runner = workbench.workspace, workbench.runner
        canned = parse_mocks(common.json_argument("--mocks", mocks, space.limits), space.limits)
        request = common.json_argument("--body", body, space.limits)
        named = common.pairs_argument("--header", headers), common.pairs_argument("--query", queries)
        if graph is None or common.is_file_name(graph):
            if graph is None:
                written = await common.load_draft(session or "", workbench)
                graph_id = written.root_text("name") or "untitled"
            else:
                graph_id, written = common.load_graph(graph, space)
            program = undeployed_program(graph_id, written, space.context)
            decision = await decide(space, written, common.terminal_consent(confirm_writes), "This run", canned)
        else:
            program, decision = space.program(graph), None
            if canned:
                from engine.authoring.surface.analysis import effects_of

                require_targets(canned, effects_of(space.graphs.deployed(graph).graph, space.callees()).targets)
        launch = runner.deployed_launch(program, request, *named, mocks=canned)
        log = TraceLog(space.limits.trace_events) if trace or capture else None
        execution = runner.prepare(launch, decision, log, space.limits.capture_bytes if capture else 0)
        record = await execution.finish()
        report = response_report(record, trace)
        if decision is None and not canned and is_worth_storing(record):
            runner.history.add(record, None)
            report.data["run_id"] = record.run_id
        if capture:
            report = _captured(report, record, space, Path(capture), graph or "")
        await execution.drain()  # a flow that has answered may still be working
        await runner.drain()  # and so may the children
        return report

    common.conclude(workspace, as_json, work)


def response_report(record: RunRecord, with_trace: bool) -> Report:
    data = record.response_report()
    del data["run_id"]  # it is of use only if the run is stored
    notes = [json.dumps(event, ensure_ascii=False) for event in record.events or () if with_trace]
    if with_trace:
        data |= {"trace_version": TRACE_VERSION, "trace": record.events}
    notes += [
        f"warning {each.code}: {each.node and f'{each.node}: '}{each.message}. {each.fix}" for each in record.warnings
    ]
    if (workflow := record.workflow or {}).get("wakes"):
        notes.append(
            f"Paused at {workflow['node']}, to wake at {workflow['wakes']}. {workflow.get('to_wake', '')}".strip()
        )
    if not data["ok"]:
        notes.append(f"error {data['code']} (status {data['status']}): {record.outcome.problem or data['error']}")
    return Report(GOOD if data["ok"] else GRAPH_AT_FAULT, data, _printed(data["body"]), "\n".join(notes))


def _captured(report: Report, record: RunRecord, workspace: Workspace, file: Path, graph: str) -> Report:
    """The run has happened, so its answer is reported whether or not it can be saved."""
    from engine.authoring.surface.replay import interruption, write_capture

    exit_code, data, note = report.exit_code, report.data | {"capture": str(file)}, f"Captured in {file}"
    try:
        graph_file = _relative(graph, file.resolve().parent) if common.is_file_name(graph) else None
        write_atomically(file, write_capture(record, workspace, graph_file))
        if record.journal and record.journal.interrupted:
            data["capture_problem"], note = interruption().to_json(), f"{note}. {interruption()}"
    except Problem as problem:
        exit_code, data = CALL_AT_FAULT, report.data | {"capture_problem": problem.to_json()}
        note = f"error {problem.code}: The capture was not saved. {problem}"
    return Report(exit_code, data, report.text, f"{report.notes}\n{note}".lstrip())


def _relative(name: str, folder: Path) -> str:
    """So that a capture and its graph can be moved or committed together."""
    path = Path(name).resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _printed(body: Any) -> str:
    return body if isinstance(body, str) else json.dumps(body, indent=2, ensure_ascii=False)

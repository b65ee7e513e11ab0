"""`minigraph runs`"""

import click

from engine.authoring.surface.background import follow, no_server_for, schedule_row, steer
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.workflows import list_workflows
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, GRAPH_AT_FAULT, Report
from mcp_server.cli.steering import at_the_terminal, naming_the_store
from mcp_server.cli.workflows import fields, table, way_to_more

_STATES = ("waiting", "running", "needs-decision", "finished", "cancelled")
_COLUMNS = ("run_id", "kind", "state", "since", "status", "code")
_OF_WRITES = ("write", "node", "outcome", "status", "call", "body")


@click.command("runs")
@click.argument("run_id", required=False)
@click.argument("action", type=click.Choice(["retry", "skip", "cancel"]), required=False)
@click.option("--wait", type=click.IntRange(0), default=0, metavar="SECONDS", help="Wait so long for the run to end.")
@click.option("--writes", is_flag=True, help="List the run's writes, each with the start of its body.")
@click.option("--graph", "graph_id", metavar="ID", help="List only this graph's.")
@click.option("--state", type=click.Choice(_STATES), help="List only these.")
@click.option("--cursor", help="Go on from an earlier page.")
@click.option("--schedules", is_flag=True, help="List the schedules, and when each fires next.")
@click.option("--answer", metavar="JSON", help="For skip: the body that the write got. Also @FILE, or - for stdin.")
@click.option("--status", type=int, help="For skip: the status that it got. [default: 200]")
@click.option("--write", type=int, help="The number of the write that is meant, if several are in doubt.")
@common.workspace_option
@common.json_option
def command(
    run_id: str | None,
    action: str | None,
    wait: int,
    writes: bool,
    graph_id: str | None,
    state: str | None,
    cursor: str | None,
    schedules: bool,
    answer: str | None,
    status: int | None,
    write: int | None,
    workspace: str | None,
    as_json: bool,
) -> None:
    """List background runs, wake-ups and scheduled runs, follow one, or steer it. A server does the running.

    \b
    retry   the write in doubt did not happen: send it
    skip    it did happen: use --answer in its place
    cancel  stop the run, undoing nothing
    """
    if action not in ("retry", "skip") and (answer, status, write) != (None, None, None):
        raise click.UsageError("--answer, --status and --write go with a decision, such as: RUN_ID skip.")

    async def work(workbench: Workbench) -> Report:
        runner, mask = workbench.runner, workbench.workspace.masker.mask
        if schedules:
            rows = list(map(schedule_row, workbench.workspace.config.schedules.values()))
            text = table(rows, ("id", "graph_id", "cron", "timezone", "next"))
            if warning := rows and await no_server_for(runner, "these"):
                return Report(GOOD, {"ok": True, "schedules": rows, "no_server": warning}, text, warning)
            return Report(GOOD, {"ok": True, "schedules": rows}, text, "" if rows else "No schedules.")
        if run_id and action:
            body = None if answer is None else common.json_argument("--answer", answer, workbench.workspace.limits)
            steering = steer(workbench.durable, run_id, action, answer=body, status=status, write=write)
            asked = {"action": action, "run_id": run_id, "write": write}
            done = mask(await at_the_terminal(workbench).decide(steering, asked))
            return Report(GOOD, {"ok": True, **done}, fields(done))
        if run_id and not writes:
            report = mask((await follow(workbench.durable, run_id, wait)).report())
            return Report(GOOD if report["ok"] else GRAPH_AT_FAULT, report, fields(report))
        page = await list_workflows(
            runner.workflows, runner.history, graph_id, run_id, state, cursor=cursor, background=True
        )
        rows, columns = (page["writes"], _OF_WRITES) if "writes" in page else (page["background_runs"], _COLUMNS)
        return Report(
            GOOD,
            {"ok": True, **page},
            table(rows, columns),
            way_to_more(page) or ("" if rows else "There are none."),
        )

    common.conclude(workspace, as_json, work if schedules else naming_the_store(work))

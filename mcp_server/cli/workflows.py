"""`minigraph workflows`"""

import json
from typing import Any

import click

from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.workflows import list_workflows, move_workflows, steer_workflow
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, GRAPH_AT_FAULT, Report
from mcp_server.cli.steering import at_the_terminal, naming_the_store

_STATES = ("waiting", "running", "needs-decision", "finished", "cancelled", "expired")
_COLUMNS = ("graph_id", "cid", "index", "state", "node", "since", "wakes", "expires", "uncertain_writes", "stranded")


@click.command("workflows")
@click.argument("graph_id", metavar="[GRAPH]", required=False)
@click.argument("cid", required=False)
@click.argument("action", type=click.Choice(["retry", "skip", "cancel"]), required=False)
@click.option("--state", type=click.Choice(_STATES), help="List only these.")
@click.option("--cid", "any_graphs_cid", metavar="CID", help="List this cid's workflows in every graph.")
@click.option("--cursor", help="Go on from an earlier page.")
@click.option("--answer", metavar="JSON", help="For skip: the body that the write got. Also @FILE, or - for stdin.")
@click.option("--status", type=int, help="For skip: the status that it got. [default: 200]")
@click.option("--write", type=int, help="The number of the write that is meant, if several are in doubt.")
@click.option("--index", help="The item, for a graph that was called for each item of a list.")
@click.option("--session", help="The workflows of this session's dry runs. `minigraph run` uses command-line.")
@click.option("--clear", is_flag=True, help="Forget that session's workflows.")
@click.option("--move", is_flag=True, help="Move workflows from the workspace's database to the store of [store] url.")
@common.workspace_option
@common.json_option
def command(
    graph_id: str | None,
    cid: str | None,
    action: str | None,
    state: str | None,
    any_graphs_cid: str | None,
    cursor: str | None,
    answer: str | None,
    status: int | None,
    write: int | None,
    index: str | None,
    session: str | None,
    clear: bool,
    move: bool,
    workspace: str | None,
    as_json: bool,
) -> None:
    """List workflows, show one, or steer it.

    \b
    retry   the write in doubt did not happen: send it when the call is repeated
    skip    it did happen: use --answer in its place
    cancel  end the workflow, undoing nothing
    """
    cid = cid or any_graphs_cid
    if clear and action:
        raise click.UsageError(f"Give either {action} or --clear.")
    if move and (action or clear or session or state):
        raise click.UsageError("--move goes alone, or with GRAPH and CID.")
    if not action and (answer, status, write) != (None, None, None):
        raise click.UsageError("--answer, --status and --write go with an action, such as: GRAPH CID skip.")

    async def work(workbench: Workbench) -> Report:
        runner = workbench.runner
        if move:
            moved = await move_workflows(runner.workflows, graph_id, cid)
            is_whole = "not_moved" not in moved
            return Report(GOOD if is_whole else GRAPH_AT_FAULT, {"ok": is_whole, **moved}, fields(moved))
        if action or clear:
            body = None if answer is None else common.json_argument("--answer", answer, workbench.workspace.limits)
            decision: dict[str, Any] = {
                "graph_id": graph_id,
                "cid": cid,
                "action": action or "clear",
                "answer": body,
                "status": status,
                "write": write,
                "index": index,
                "session": session,
            }
            done = await at_the_terminal(workbench).decide(steer_workflow(runner.workflows, **decision), decision)
            return Report(GOOD, {"ok": True, **done}, fields(done))
        page = await list_workflows(
            runner.workflows, runner.history, graph_id, cid, state, session=session, cursor=cursor
        )
        rows = page["workflows"]
        text = "\n\n".join(map(fields, rows)) if cid else table(rows, _COLUMNS)
        undecided = "Background runs wait too: minigraph runs --state needs-decision" * ("background_runs" in page)
        notes = way_to_more(page) or ("" if rows else "No workflows."), page.get("note"), undecided
        return Report(GOOD, {"ok": True, **page}, text, "\n".join(filter(None, notes)))

    common.conclude(workspace, as_json, work if session else naming_the_store(work))  # dry runs use no store


def fields(row: dict[str, Any]) -> str:
    lines = []
    for name, value in row.items():
        if type(value) is list:
            lines += [f"{name}:", *(f"  {json.dumps(item, ensure_ascii=False)}" for item in value)]
        else:
            lines.append(f"{name}: {value if type(value) is str else json.dumps(value, ensure_ascii=False)}")
    return "\n".join(map(_one_line, lines))


def way_to_more(page: dict[str, Any]) -> str:
    more = f"There are more. Repeat with --cursor {json.dumps(page['cursor'])}" if "cursor" in page else ""
    return common.printable(more)


def table(rows: list[dict[str, Any]], columns: tuple[str, ...]) -> str:
    used = [name for name in columns if any(name in row for row in rows)]
    cells = [[name.upper() for name in used], *([_one_line(str(row.get(name, "-"))) for name in used] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)


def _one_line(text: str) -> str:
    """A caller chooses the cid, which must not be able to pass for another row."""
    return common.printable(text).replace("\n", "\\n")

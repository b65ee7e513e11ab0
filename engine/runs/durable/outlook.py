"""What will be fired, and whether any server is there to do it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from engine.base.errors import Problem
from engine.language.model import Graph
from engine.language.timing import waking_nodes
from engine.runs.runner import Runner
from engine.workspace import server_extra
from engine.workspace.schedules import Schedule
from engine.workspace.workspace import Workspace


def schedule_row(schedule: Schedule) -> dict[str, Any]:
    row = {"id": schedule.name, "graph_id": schedule.graph_id, "cron": schedule.cron, "timezone": schedule.timezone}
    if server_extra.is_installed():
        row["next"] = schedule.next_after(datetime.now(UTC)).astimezone(ZoneInfo(schedule.timezone)).isoformat()
    return row


def schedule_problems(workspace: Workspace) -> Iterator[Problem]:
    """Of the schedules whose graph cannot be called."""
    for schedule in workspace.config.schedules.values():
        try:
            workspace.program(schedule.graph_id)
        except Problem as problem:
            yield Problem("bad-config", f"[schedules.{schedule.name}] cannot be fired. {problem.message}", problem.fix)


async def unfired_timers(runner: Runner, graph_id: str, graph: Graph) -> str | None:
    """What to tell whoever deploys this graph, if it has wake-ups or schedules that nothing would fire."""
    timers = [f"the wake-up at {node}" for node in waking_nodes(graph)]
    schedules = runner.workspace.config.schedules.values()
    timers += [f"the schedule {each.name}" for each in schedules if each.graph_id == graph_id]
    return await no_server_for(runner, " and ".join(timers)) if timers else None


async def no_server_for(runner: Runner, timers: str) -> str | None:
    """None if one is running."""
    try:
        if any((await runner.workflows.store(None).present()).values()):
            return None
    except Problem as problem:
        return f"It is not known whether a server is running to fire {timers}. {problem}"
    install = "" if server_extra.is_installed() else f" It needs the package dbos. {server_extra.INSTALL}"
    return (
        f"No server is running to fire {timers}. Start `minigraph serve` on this workspace, and keep it "
        f"running; wake-ups that fall due before then fire when it starts.{install}"
    )

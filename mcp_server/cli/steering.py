"""What `minigraph workflows` and `minigraph runs` share."""

import getpass
from collections.abc import Awaitable, Callable

from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace
from mcp_server.cli import common
from mcp_server.cli.common import Report
from mcp_server.decisions import Decider

Work = Callable[[Workbench], Awaitable[Report]]


def at_the_terminal(workbench: Workbench) -> Decider:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = None
    return Decider(workbench.workspace, "terminal", user)


def naming_the_store(work: Work) -> Work:
    """Without --env, "No workflows" may only mean that they are in another store."""

    async def named(workbench: Workbench) -> Report:
        try:
            report = await work(workbench)
        except Problem as problem:
            report = common.failed(problem)
        workspace, config = workbench.workspace, workbench.workspace.config
        if config.store_in_doubt:  # none was read
            return report
        store = {"kind": config.store_kind, "env": workspace.env, "other_envs": list(config.other_stores)}
        notes = f"{report.notes}\n{_store_note(workspace)}".lstrip("\n")
        return report._replace(data=report.data | {"store": store}, notes=notes)

    return named


def _store_note(workspace: Workspace) -> str:
    def chosen_by(env: str | None) -> str:
        return "without --env" if env is None else f"with --env {env}"

    others = " and ".join(map(chosen_by, workspace.config.other_stores))
    note = f"Store: {workspace.config.store_kind}, {chosen_by(workspace.env)}."
    return common.printable(f"{note} Another store is used {others}." if others else note)

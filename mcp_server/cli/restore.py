"""`minigraph restore`"""

import asyncio
from pathlib import Path

import click

from engine.authoring.surface.backups import restore
from engine.authoring.surface.sessions import Workbench
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report

_REWOUND = (
    "Workflows are back where they were at the backup. One that has moved on since would repeat those steps: "
    "check them before they are called again."
)
_IN_REDIS = "Workflows that wait in Redis were left as they are."


@click.command("restore")
@click.argument("file", type=click.Path(path_type=Path))
@common.workspace_option
@common.json_option
def command(file: Path, workspace: str | None, as_json: bool) -> None:
    """Put back the drafts, runs and waiting workflows of a backup. Servers can keep running.

    What the database held until now is kept in a file beside it.
    """

    async def work(workbench: Workbench) -> Report:
        space = workbench.workspace
        former = await asyncio.to_thread(restore, space.database_path, file)
        notes = [_IN_REDIS if space.config.store_url else _REWOUND]
        data = {"ok": True, "restored": str(file), "former": former and str(former), "notes": notes}
        kept = f". What the database held is in {former}" if former else ""
        return Report(GOOD, data, f"Restored {file}{kept}", "\n".join(notes))

    common.conclude(workspace, as_json, work)

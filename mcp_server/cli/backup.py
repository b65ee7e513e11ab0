"""`minigraph backup`"""

import asyncio
from pathlib import Path

import click

from engine.authoring.surface.backups import back_up
from engine.authoring.surface.sessions import Workbench
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path))
@common.workspace_option
@common.json_option
def command(file: Path, workspace: str | None, as_json: bool) -> None:
    """Save drafts, runs and waiting workflows to FILE. Servers can keep running.

    If FILE is a folder, the backup is put in it, named by the time. Graphs, tests and configuration are ordinary
    files, and are not included.
    """

    async def work(workbench: Workbench) -> Report:
        space = workbench.workspace
        saved = await asyncio.to_thread(back_up, space.database_path, file)
        config = space.config
        notes = [f"Workflows that wait in {config.store_kind} are not in this backup."] if config.store_url else []
        return Report(GOOD, {"ok": True, "path": str(saved), "notes": notes}, f"Saved {saved}", "\n".join(notes))

    common.conclude(workspace, as_json, work)

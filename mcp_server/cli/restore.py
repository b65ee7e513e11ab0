"""`minigraph restore`"""

import asyncio
from pathlib import Path

import click

from engine.authoring.surface.backups import restore, rewound_workflows
from engine.authoring.surface.sessions import Workbench
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report
from mcp_server.cli.workflows import table

_REWOUND = (
    "Workflows are back where they were at the backup. One that has moved on since would repeat those steps: "
    "check them before they are called again."
)
_REWOUND_THESE = (
    "The workflows listed had moved on since the backup. A call would repeat their steps, writes included: "
    "check each with the systems that it wrote to before it is called again."
)
_NONE_REWOUND = "No workflow had moved on since the backup."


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
        rewound = await asyncio.to_thread(rewound_workflows, space.database_path, former) if former else None
        if space.config.store_url:
            untouched = f"Workflows that wait in {space.config.store_kind} were left as they are."
            notes = [_REWOUND_THESE, untouched] if rewound else [untouched]
        else:
            notes = [_REWOUND if rewound is None else _REWOUND_THESE if rewound else _NONE_REWOUND]
        data = {"ok": True, "restored": str(file), "former": former and str(former), "rewound": rewound, "notes": notes}
        kept = f". What the database held is in {former}" if former else ""
        listed = "\n" + table(rewound, ("graph_id", "cid", "index", "was", "now")) if rewound else ""
        return Report(GOOD, data, f"Restored {file}{kept}{listed}", "\n".join(notes))

    common.conclude(workspace, as_json, work)

"""Which folder is the workspace."""

import os
from pathlib import Path

from engine.base.errors import Problem

CONFIG_FILE = "minigraph.toml"
ENV_VARIABLE = "MINIGRAPH_ENV"  # names the [env.NAME] in use; --env sets it, so that worker processes inherit it


def find_workspace(explicit: str | None) -> Path:
    """The workspace as an absolute path. It need not exist yet, and nothing is created."""
    named = explicit or os.environ.get("MINIGRAPH_WORKSPACE")
    if named:
        return _named_folder(named)
    if os.path.isfile(CONFIG_FILE):  # noqa: PTH113 - unlike Path, it never raises in a deleted or unreadable folder
        return Path.cwd().resolve()
    from platformdirs import user_data_path

    return user_data_path("minigraph", appauthor=False).resolve()


def _named_folder(named: str) -> Path:
    fix = "Point --workspace or MINIGRAPH_WORKSPACE at a folder."
    try:
        folder = Path(named).expanduser().resolve()  # MCP clients start us without a shell to expand ~
        is_file = folder.exists() and not folder.is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        raise Problem("bad-workspace", f"The workspace {named} cannot be used: {error}", fix) from None
    if is_file:
        raise Problem("bad-workspace", f"The workspace {named} is a file", fix)
    return folder

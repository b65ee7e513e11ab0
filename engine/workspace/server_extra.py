"""The extra `server`, which background runs, wake-ups and schedules need."""

from functools import cache
from importlib.util import find_spec

from engine.base.errors import Problem

INSTALL = "Reinstall with the extra: minigraph-mcp[server], for example `uv tool install '.[server]'` in a clone."


@cache
def is_installed() -> bool:
    """Without importing it, which takes seconds."""
    return find_spec("dbos") is not None


def missing(what: str) -> Problem:
    """`what` is a plural, such as "Schedules"."""
    return Problem("extra-missing", f"{what} need the package dbos, which is not installed", INSTALL, status=501)

"""Whether the engine could serve a call just now. Each check raises the Problem that is in the way."""

from engine.runs.runner import Runner
from engine.workspace.stores.store import Key


async def check_store(runner: Runner) -> None:
    await runner.workflows.store(None).read(Key("", "health"))  # no graph has the empty id

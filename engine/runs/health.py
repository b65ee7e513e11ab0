"""Whether the engine could serve a call just now. Each check raises the Problem that is in the way."""

from engine.runs.runner import Runner
from engine.workspace.stores.store import Key


async def check_configuration(runner: Runner) -> None:
    runner.workspace.refresh()
    if problems := runner.workspace.config.problems:
        raise problems[0].again()


async def check_store(runner: Runner) -> None:
    await runner.workflows.store(None).read(Key("", "health"))  # no graph has the empty id

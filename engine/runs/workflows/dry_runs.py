"""A dry run's records are its own, so with a real workflow's cid it would make that workflow's writes a second time."""

from engine.base.errors import Problem
from engine.runs.workflows.service import Workflows
from engine.workspace.stores.store import Filter, Key, Saved

_UNTITLED = "untitled"  # the graph id of a draft whose root has no name, which may be deployed under any id


async def require_no_real_one(workflows: Workflows, key: Key, write: str) -> None:
    """Refuse a dry run's write, which is about to be sent and not mocked."""
    try:
        real = await _real_one(workflows, key)
    except Problem:
        return  # dry runs must not depend on the real store
    if real is not None:
        message = f"This dry run has the cid of the real {real.key} ({real.state}), so {write} was not sent"
        fix = "Use another cid, or mock the call. A dry run never takes a real workflow on: call the deployed graph."
        raise Problem("real-workflow", message, fix, status=409)


async def _real_one(workflows: Workflows, key: Key) -> Saved | None:
    for store in filter(None, (workflows.store(None), workflows.former_store())):
        if key.graph == _UNTITLED:
            found = (await store.page(Filter(cid=key.cid), None, 1)).found
        else:
            found = [await store.read(key)]
        if found and found[0].state is not None:
            return found[0]
    return None

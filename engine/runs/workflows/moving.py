"""Workflows that are still in the workspace's database after `[store] url` has come to name another store.

That knows nothing of them, so a call would start one afresh and make its writes again. It is refused until they move.
"""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from engine.base.errors import Problem
from engine.runs.workflows.service import Workflows
from engine.workspace.stores.store import (
    RUN_MARK,
    RUNNING,
    UNDER_WAY,
    WAITING,
    Filter,
    Key,
    Saved,
    Status,
    Store,
    store_failure,
)

_HOW = "Run `minigraph workflows --move` to move the database's workflows there."
_ARRIVING = "is_arriving"  # marks the claim in the new store, so that a move which dies there leaves no empty workflow
_READ_AT_ONCE = 500
_NAMED = 20


async def require_not_left(workflows: Workflows, saved: Saved) -> None:
    """`saved` is what the real store has."""
    former = workflows.former_store()
    if former is None or _is_known(saved):
        return
    try:
        left = await former.read(saved.key)
    except Problem:
        return  # workflows in that store must not depend on the database
    if left.status is not None and (left.state in UNDER_WAY or left.status.details.get("once")):
        kind = workflows.workspace.config.store_kind
        message = f"The {saved.key} is {left.state} in the workspace's database, but [store] url now names {kind}"
        raise store_failure(message, f"Nothing was done. {_HOW}")


async def note_on_left(workflows: Workflows, graph_id: str | None, cid: str | None) -> str | None:
    """What a listing of the new store leaves out."""
    if former := workflows.former_store():
        with suppress(Problem):
            if count := (await former.page(Filter(graph_id, cid), None, 1)).total:
                kind = workflows.workspace.config.store_kind
                return f"The workspace's database has {count:,} more, but this lists {kind}. {_HOW}"
    return None


async def move_workflows(workflows: Workflows, graph_id: str | None = None, cid: str | None = None) -> dict[str, Any]:
    """Each moves whole, with its record of writes. It is safe beside running servers, and safe to repeat."""
    former = workflows.former_store()
    if former is None:
        fix = "Set [store] url in minigraph.toml first."
        raise Problem("bad-argument", "Workflows can only move to PostgreSQL or Redis, and neither is configured", fix)
    moved, stayed = 0, list[dict[str, str]]()
    of_runs = Filter(graph_id and RUN_MARK + graph_id, cid, of_runs=True)
    for wanted in (Filter(graph_id, cid), of_runs):
        async for key in _keys(former, wanted):
            if reason := await workflows.complete(_move(former, workflows.store(None), key)):
                stayed.append({"graph_id": key.graph, "cid": key.cid, "why": reason})
            else:
                moved += 1
    return {"moved": moved} | ({"not_moved": stayed[:_NAMED], "not_moved_total": len(stayed)} if stayed else {})


async def _keys(store: Store, wanted: Filter) -> AsyncIterator[Key]:
    cursor = None
    while True:
        page = await store.page(wanted, cursor, _READ_AT_ONCE)
        for listed in page.found:
            yield listed.key
        if (cursor := page.cursor) is None:
            return


async def _move(source: Store, target: Store, key: Key) -> str | None:
    """Gives the reason if it stays."""
    busy = "A call holds it. Try again."
    left, there = await source.read(key), await target.read(key)
    if left.status is None:
        return None
    if RUNNING in (left.state, there.state):
        return busy
    if _is_known(there) and left.state in UNDER_WAY:
        return "The store of [store] url has a workflow with this cid too, and calls go to that one."
    try:
        record = left.record and target.encode(source.decode(key, left.record))
    except Problem as problem:
        return problem.message
    notes = await source.notes(key)
    if (taken := await source.claim(left, left.status)) is None:
        return busy
    is_moved = _is_known(there)  # then it has ended here, and the new store has a later one
    try:
        if not is_moved and (arriving := await target.claim(there, Status(WAITING, 0, details={_ARRIVING: True}))):
            is_moved = await target.close(arriving[0], left.status, record, notes) == "closed"
    finally:
        await source.close(taken[0], None if is_moved else left.status, left.record, notes)
    return None if is_moved else busy


def _is_known(saved: Saved) -> bool:
    return saved.status is not None and _ARRIVING not in saved.status.details

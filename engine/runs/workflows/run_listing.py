"""Background runs as the store has them. Their notes were masked when they were made."""

from typing import Any

from engine.language.timing import moment_text
from engine.runs import run_ids
from engine.runs.workflows.ledger import Ledger, writes_among
from engine.workspace.stores.store import NEEDS_DECISION, RUN_MARK, WAITING, Filter, Saved, Store, bad_cursor

_NOT_YET_LISTED = "A run is listed from when a server begins it. follow_run finds one that is still queued."


async def list_runs(store: Store, wanted: Filter, cursor: str | None, size: int) -> dict[str, Any]:
    graph = wanted.graph and RUN_MARK + wanted.graph
    page = await store.page(wanted._replace(graph=graph, of_runs=True), cursor, size)
    rows, total = list(map(_row, page.found)), page.total
    if wanted.state == NEEDS_DECISION:  # the store also gives those that only might
        rows, total = [row for row in rows if row["state"] == NEEDS_DECISION], None
    listed = {"total": total, "cursor": page.cursor, "note": None if wanted.state else _NOT_YET_LISTED}
    return {"background_runs": rows} | {name: part for name, part in listed.items() if part is not None}


async def writes_of_run(store: Store, run_id: str, cursor: str | None, size: int) -> dict[str, Any]:
    """In the order in which they were first sent."""
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise bad_cursor(cursor)
    key, start = run_ids.key_of(run_id), int(cursor or 0)
    if (await store.read(key)).state is None:
        raise run_ids.unknown_run(run_id)
    writes = writes_among(Ledger(await store.notes(key)).entries.values())
    listed = {
        "run_id": run_id,
        "total": len(writes),
        "writes": [entry.shown() for entry in writes[start : start + size]],
    }
    return listed | ({"cursor": str(start + size)} if start + size < len(writes) else {})


def _row(saved: Saved) -> dict[str, Any]:
    assert saved.status is not None
    run_id, details, state = saved.key.cid, saved.status.details, saved.state
    if state == WAITING and details.get("waits_for"):
        state = NEEDS_DECISION
    elif state == WAITING and (saved.status.wake_ms or 0) <= saved.now_ms:
        state = "queued"
    row = {"run_id": run_id, "graph_id": run_ids.graph_of(run_id), "kind": run_ids.kind_of(run_id), "state": state}
    told = {name: details[name] for name in ("cid", "status", "code", "decision", "waits_for") if details.get(name)}
    return row | {"since": moment_text(saved.status.since_ms)} | told

"""Who waits where, and since when. Everything here is masked."""

from functools import cache, partial
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.values import publish, scrub
from engine.language.timing import moment_text
from engine.runs.history import History
from engine.runs.run_ids import is_background
from engine.runs.workflows.ledger import Ledger, writes_among
from engine.runs.workflows.moving import note_on_left
from engine.runs.workflows.run_listing import list_runs, writes_of_run
from engine.runs.workflows.service import Workflows
from engine.runs.workflows.stranding import deployed_pause_points
from engine.runs.workflows.writes import unpacked
from engine.workspace.stores.store import NEEDS_DECISION, UNDER_WAY, WAITING, Filter, Saved, Store

PAGE_SIZE = 50
_WRITES_SHOWN = 20


async def list_workflows(
    workflows: Workflows,
    history: History,
    graph_id: str | None = None,
    cid: str | None = None,
    state: str | None = None,
    *,
    session: str | None = None,
    cursor: str | None = None,
    background: bool = False,
    size: int = PAGE_SIZE,
) -> dict[str, Any]:
    """One page. Given a cid, each row also has the saved model, the writes on record and the runs."""
    wanted = Filter(given(graph_id), given(cid), state)
    store = workflows.store(given(session))
    if wanted.cid is not None and is_background(wanted.cid):
        return await writes_of_run(store, wanted.cid, cursor, size)
    if background:
        return await list_runs(store, wanted, cursor, size)
    page = await store.page(wanted, cursor, size)
    is_real, rows, total = given(session) is None, [], page.total
    pause_points = cache(partial(deployed_pause_points, workflows))
    for saved in page.found:
        row = await row_of(store, saved)
        if state == NEEDS_DECISION and saved.state != state and "uncertain_writes" not in row:
            continue
        if is_real and saved.state in UNDER_WAY and "node" in row:
            deployed = pause_points(saved.key.graph)  # with None, another engine may be serving that graph
            if deployed is not None and row["node"].lower() not in deployed:
                row["stranded"] = True
        if wanted.cid is not None:
            row |= await _contents(workflows, store, saved)
            if is_real:
                row["runs"] = list(map(_run_shown, await history.of_workflow(saved.key.graph, saved.key.cid)))
        rows.append(row)
    if state == NEEDS_DECISION:  # the store's count includes some that only their notes rule out
        total = len(rows) if cursor is None and page.cursor is None else None
    listed = {"total": total, "workflows": workflows.workspace.masker.mask(rows), "cursor": page.cursor}
    listed["note"] = await note_on_left(workflows, wanted.graph, wanted.cid) if is_real else None
    if state == NEEDS_DECISION and is_real and cursor is None:  # who asks this must not miss them
        listed["background_runs"] = (await list_runs(store, wanted, None, size))["background_runs"] or None
    return {name: part for name, part in listed.items() if part is not None}


def given(name: str | None) -> str | None:
    """As a run would have read it. Blank text is none."""
    return scrub(name or "").strip() or None


async def row_of(store: Store, saved: Saved) -> dict[str, Any]:
    status, key = saved.status, saved.key
    assert status is not None
    row = {
        "graph_id": key.graph,
        "cid": key.cid,
        "index": key.item,
        "state": saved.state,
        "node": status.node,
        "since": _time(status.expires_ms if saved.state == "expired" else status.since_ms),
        "wakes": _time(status.wake_ms) if saved.state == "waiting" else None,
        "expires": _time(status.expires_ms) if saved.state == "waiting" else None,
        "decision": status.details.get("decision") if saved.state == NEEDS_DECISION else None,
    }
    # Only the notes know of a write that a dead process left in doubt. A workflow that has one never expires.
    if saved.state in (WAITING, NEEDS_DECISION) and status.expires_ms is None:
        row["uncertain_writes"] = sum(entry.needs_decision for entry in Ledger(await store.notes(key)).entries.values())
    return {name: part for name, part in row.items() if part}


def _run_shown(run: dict[str, Any]) -> dict[str, Any]:
    shown = {name: part for name, part in run.items() if name not in ("graph_id", "started_ms")}
    return shown | {"started": _time(run["started_ms"])}


async def _contents(workflows: Workflows, store: Store, listed: Saved) -> dict[str, Any]:
    saved, contents = await store.read(listed.key), dict[str, Any]()
    if saved.record is not None:
        try:
            contents["model"] = publish(store.decode(saved.key, saved.record).get("model", {}))
        except Problem as problem:
            contents["problem"] = clip(str(problem), 400)
    if writes := writes_among(Ledger(await store.notes(saved.key)).entries.values()):
        writes.sort(key=lambda entry: not entry.needs_decision)
        contents |= {"writes": [entry.shown() for entry in writes[:_WRITES_SHOWN]], "writes_total": len(writes)}
    if saved.status is not None and (stored := saved.status.details.get("answer")):
        answer = unpacked(stored, workflows.workspace.masker)
        contents["last_answer"] = {"status": answer.status, "body": publish(answer.body)}
    return contents


def _time(ms: int | None) -> str | None:
    return None if ms is None else moment_text(ms)

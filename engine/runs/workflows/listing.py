"""Who waits where, and since when. Everything here is masked."""

from datetime import UTC, datetime
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.values import publish, scrub
from engine.runs.history import History
from engine.runs.workflows.ledger import Ledger, writes_among
from engine.runs.workflows.service import Workflows
from engine.runs.workflows.writes import unpacked
from engine.workspace.stores.store import NEEDS_DECISION, RUNNING, Filter, Saved, Store

PAGE_SIZE = 50
_WRITES_SHOWN = 20
_LATEST_MS = 253_402_300_799_000  # the end of the year 9999


async def list_workflows(
    workflows: Workflows,
    history: History,
    graph_id: str | None = None,
    cid: str | None = None,
    state: str | None = None,
    *,
    session: str | None = None,
    cursor: str | None = None,
    size: int = PAGE_SIZE,
) -> dict[str, Any]:
    """One page. Given a cid, each row also has the saved model, the writes on record and the runs."""
    wanted = Filter(given(graph_id), given(cid), state)
    store = workflows.store(given(session))
    page = await store.page(wanted, cursor, size)
    rows = [row_of(saved) for saved in page.found]
    if wanted.cid is not None:
        for row, saved in zip(rows, page.found, strict=True):
            row |= await _contents(workflows, store, saved)
            if session is None:
                runs = await history.of_workflow(saved.key.graph, saved.key.cid)
                row["runs"] = [run | {"started": _time(run["started_ms"])} for run in runs]
    listed = {"total": page.total, "workflows": workflows.workspace.masker.mask(rows), "cursor": page.cursor}
    return {name: part for name, part in listed.items() if part is not None}


def given(name: str | None) -> str | None:
    """As a run would have read it. Blank text is none."""
    return scrub(name or "").strip() or None


def row_of(saved: Saved) -> dict[str, Any]:
    status, key = saved.status, saved.key
    assert status is not None
    row = {
        "graph_id": key.graph,
        "cid": key.cid,
        "index": key.item,
        "state": saved.state,
        "node": status.node,
        "since": _time(status.expires_ms if saved.state == "expired" else status.since_ms),
        "expires": _time(status.expires_ms) if saved.state == "waiting" else None,
        "decision": status.details.get("decision") if saved.state == NEEDS_DECISION else None,
        "uncertain_writes": status.details.get("uncertain") if saved.state != RUNNING else None,
    }
    return {name: part for name, part in row.items() if part}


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
    if ms is None:
        return None
    return datetime.fromtimestamp(min(ms, _LATEST_MS) // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

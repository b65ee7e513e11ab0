"""A person's word on a workflow. It changes the record of writes and runs nothing: the caller then repeats its call."""

from typing import Any

from engine.base.errors import Problem
from engine.base.values import admit
from engine.runs.workflows import conflicts
from engine.runs.workflows.claims import Claim, take_turn
from engine.runs.workflows.ledger import ANY_REQUEST, NO_PAUSE, OPEN, Entry, Ledger, has_acted, writes_among
from engine.runs.workflows.listing import given, row_of
from engine.runs.workflows.service import Workflows
from engine.runs.workflows.store_tasks import closing
from engine.runs.workflows.writes import REFUSED, SUCCEEDED, UNKNOWN, packed
from engine.runtime.ports import Answer
from engine.workspace.stores.store import CANCELLED, LEASE_MS, UNDER_WAY, Key, Saved, Store

_WAIT_MS = LEASE_MS + 2_000  # long enough for a dead process's claim to lapse


async def steer_workflow(
    workflows: Workflows,
    graph_id: str | None,
    cid: str | None,
    action: str,
    *,
    answer: Any = None,
    status: int | None = None,
    write: int | None = None,
    index: str | None = None,
    session: str | None = None,
) -> dict[str, Any]:
    """`write` is the number of the write that is meant; by default, the one that the workflow asks about."""
    graph_id, cid, session = given(graph_id), given(cid), given(session)
    if (answer is not None or status is not None) and action != "skip":
        raise Problem("bad-argument", f"An answer goes with skip, not with {action}", "Leave it out, or use skip.")
    if action == "clear":
        if session is None:
            fix = "Give the session whose dry runs are meant. A real workflow is ended with cancel."
            raise Problem("bad-argument", "Only the workflows of dry runs can be cleared", fix)
        return {"session": session, "cleared": await workflows.dry_store(session).clear(graph_id, cid)}
    if graph_id is None or cid is None:
        raise Problem("bad-argument", f"{action} needs both graph_id and cid", "list_workflows shows them.")
    if status is not None and not 200 <= status <= 599:
        raise Problem("bad-argument", f"{status} is not the status of an answer", "Give one from 200 to 599.")
    has_answer = answer is not None or status is not None
    known = Answer(status or 200, admit(answer, workflows.workspace.limits)) if has_answer else None
    return await _steer(workflows, session, Key(graph_id, cid, given(index) or ""), action, known, write)


async def _steer(
    workflows: Workflows, session: str | None, key: Key, action: str, answer: Answer | None, write: int | None
) -> dict[str, Any]:
    def require_under_way(store: Store, saved: Saved, _: bool) -> None:
        if saved.state is None:
            fix = "list_workflows shows what there is. Those of dry runs need session."
            raise Problem("unknown-workflow", f"There is no {key}", fix, status=404)
        if saved.state not in UNDER_WAY:
            raise conflicts.ended(saved, workflows.workspace.masker, waited=False)

    claim = await take_turn(workflows, session, key, _WAIT_MS, require_under_way)
    ledger, done = Ledger(claim.notes), dict[str, Any]()

    async def change() -> None:
        entries = list(ledger.entries.values())
        if action == "cancel":
            done["not_undone"] = [entry.shown() for entry in writes_among(entries) if has_acted(entry)][:20]
            await claim.end(CANCELLED, entries)
            return
        entry = _chosen(claim, ledger, write)
        if action == "skip":
            _skip(workflows, entry, answer)
        elif entry is not None and _is_in_the_way(claim, entry):
            entry.pause = NO_PAUSE  # it stays made, or a call that came to its node would send it again
        else:
            _retry(ledger, entry)
        done["decided"] = entry and entry.shown()
        undecided = next((each for each in entries if each.needs_decision), None)
        await claim.release(entries, conflicts.decision_on(undecided) if undecided else None, afresh=True)

    await workflows.complete(closing(claim, change()))
    saved = await claim.store.read(key)
    row = await row_of(claim.store, saved) if saved.status else {"graph_id": key.graph, "cid": key.cid}
    if action != "cancel":
        done["next"] = (
            "Decide on the next write." if "decision" in row else "Repeat the call that failed, with this cid."
        )
    result: dict[str, Any] = workflows.workspace.masker.mask(row | {name: part for name, part in done.items() if part})
    return result


def _is_in_the_way(claim: Claim, entry: Entry) -> bool:
    """Whether the question is about this write, and a new one that another node would make."""
    decision = claim.status.details.get("decision") or {}
    return decision.get("write") == entry.number and "new_at" in decision


def _chosen(claim: Claim, ledger: Ledger, write: int | None) -> Entry | None:
    decision = claim.status.details.get("decision")
    asked = ledger.entries.get(decision["write"]) if decision else None
    undecided = [
        entry for entry in (asked, *ledger.entries.values()) if entry and (entry is asked or entry.needs_decision)
    ]
    if write is None:
        return next(iter(undecided), None)
    # While one is in doubt, a mistyped number must not send a write that succeeded again.
    choices = undecided or writes_among(ledger.entries.values())
    if entry := next((each for each in choices if each.number == write), None):
        return entry
    fix = "Leave write out, or take its number from list_workflows with this cid."
    raise Problem("bad-argument", f"The {claim.key} has no write {write} that waits for a decision", fix)


def _skip(workflows: Workflows, entry: Entry | None, answer: Answer | None) -> None:
    """The write counts as made, whatever its node would send next time."""
    if entry is None:
        raise Problem(
            "bad-argument", "No write of this workflow is in doubt, so none can be skipped", "Repeat the call."
        )
    if answer is not None:
        entry.answer, entry.status = packed(answer, workflows.workspace.masker), answer.status
    elif entry.answer is None or entry.outcome == UNKNOWN:
        fix = "Give the body that it answered with as answer, or {} if the graph reads nothing from it."
        raise Problem("bad-argument", f"Skipping {entry.call} needs its answer", fix)
    entry.outcome, entry.fingerprint, entry.wrote = SUCCEEDED, ANY_REQUEST, True


def _retry(ledger: Ledger, entry: Entry | None) -> None:
    """The write counts as never made. With none in doubt, every refusal is to be tried again, with a new clock."""
    if entry is None:
        for each in ledger.entries.values():
            if each.outcome == REFUSED:
                each.followed_at, each.drawn = None, {}
            elif each.is_child and not each.moved:  # it runs again, since a refusal may lie within it
                each.outcome, each.answer = OPEN, None
        return
    if entry.outcome == SUCCEEDED:  # the new request is another write, so it must not carry this one's key
        entry.drawn = {}
    is_uncertain = entry.needs_decision  # then the writes within it stand
    for each in [entry] if is_uncertain else [each for each in ledger.entries.values() if entry in ledger.chain(each)]:
        each.status = 0
        each.outcome, each.answer, each.followed_at = OPEN if each.is_child else REFUSED, None, None

"""Claims, notes and listings, as every store must keep them."""

import asyncio
import random
from dataclasses import replace

import pytest

from engine.base.errors import Problem
from engine.workspace.stores.store import FINISHED, NEEDS_DECISION, WAITING, Filter, Key, Status
from tests.support.stores import pause

pytestmark = pytest.mark.anyio

LONG = random.Random(0).randbytes(10_000).hex()  # too long for an index, even when compressed
ODD_CIDS = ["a\0b", "a\0c", "a", "a\\x00b", "zoë 🐷", "100%s'; --", "N{\\N{", f"{LONG}1", f"{LONG}2"]


async def listed(store, size=50, **wanted):
    cids, cursor = [], None
    while True:
        found, cursor, _ = await store.page(Filter(**wanted), cursor, size)
        cids += [saved.key.cid for saved in found]
        if cursor is None:
            return sorted(cids)


async def test_any_text_can_be_a_cid_and_comes_back_as_it_was(store):
    for cid in ODD_CIDS:
        await pause(store, cid, wake_in_ms=-1)
    assert await listed(store, 2) == sorted(ODD_CIDS)
    assert sorted(saved.key.cid for saved in await store.due_wakeups(50)) == sorted(ODD_CIDS)
    for cid in ODD_CIDS:
        saved = await store.read(Key("order", cid))
        assert store.decode(saved.key, saved.record) == {"cid": cid}
        assert await listed(store, cid=cid) == [cid]


async def test_any_text_can_be_in_a_status_and_in_notes(store):
    key, odd = Key("grün\0", "A", "\0é"), "\0é\\"
    held, _ = await store.claim(await store.read(key), Status(WAITING, 0))
    status = Status(WAITING, 7, odd, details={odd: odd})
    await store.close(held, status, b"\0\xff", {"1": odd})
    saved = await store.read(key)
    assert (saved.status, saved.record, await store.notes(key)) == (status, b"\0\xff", {"1": odd})
    assert [each.key for each in (await store.page(Filter(key.graph), None, 9)).found] == [key]
    assert await store.count_by_pause_point(key.graph) == {odd: 1}


@pytest.mark.parametrize("is_new", [True, False])
async def test_one_of_many_claims_succeeds(store, is_new):
    seen = await (store.read(Key("order", "A")) if is_new else pause(store, "A"))
    taken = await asyncio.gather(*(store.claim(seen, Status(WAITING, 0)) for _ in range(20)))
    assert sum(each is not None for each in taken) == 1


async def test_a_claim_that_was_taken_over_changes_nothing_and_its_notes_pass_on(store, monkeypatch):
    seen = await pause(store, "A")
    with monkeypatch.context() as patch:
        patch.setattr("engine.workspace.stores.store.LEASE_MS", 0)
        lapsed, _ = await store.claim(seen, Status(WAITING, 0))
        assert await store.renew(lapsed, {"1": "open", "2": "open"})
        assert await store.renew(lapsed, {"1": "done"})
    held, notes = await store.claim(await store.read(seen.key), Status(WAITING, 0))
    assert not await store.renew(lapsed, {"3": "open"})
    assert [await store.close(lapsed, status, None, {}) for status in (None, Status(FINISHED, 0))] == ["claim-lost"] * 2
    assert notes == await store.notes(seen.key) == {"1": "done", "2": "open"}
    await store.close(held, seen.status, held.record, {"2": "done"})
    assert ((await store.read(seen.key)).record, await store.notes(seen.key)) == (seen.record, {"2": "done"})


@pytest.mark.parametrize("forget_in_ms", [60_000, -1], ids=["expired", "forgotten"])
async def test_one_that_has_ended_starts_with_no_record_and_no_notes(store, forget_in_ms):
    seen = await pause(store, "A")
    held, _ = await store.claim(seen, Status(WAITING, 0))
    await store.close(held, Status(WAITING, 0, "charge", 1, held.now_ms + forget_in_ms), held.record, {"1": "done"})
    _, notes = await store.claim(await store.read(seen.key), Status(WAITING, 0))
    assert (notes, await store.notes(seen.key), (await store.read(seen.key)).record) == ({}, {}, None)


async def test_a_listing_is_filtered_by_the_state_of_this_moment(store):
    await pause(store, "waiting")
    await pause(store, "elsewhere", graph="other")
    await pause(store, "expired", expires_in_ms=-1)
    await pause(store, "forgotten", expires_in_ms=-2, forget_in_ms=-1)
    await store.claim(await pause(store, "running"), Status(WAITING, 0))
    for state in (FINISHED, NEEDS_DECISION):
        seen = await pause(store, state)
        held, _ = await store.claim(seen, Status(WAITING, 0))
        ended = replace(seen.status, state=state, expires_ms=None)
        await store.close(held, ended if state == FINISHED else Status(state, 0), None, {})
    states = ["expired", "finished", "needs-decision", "running", "waiting"]
    assert await listed(store, 2, graph="order") == states
    assert [await listed(store, graph="order", state=state) for state in states] == [[state] for state in states]
    assert (await store.page(Filter(), None, 50)).total == 6
    with pytest.raises(Problem, match="is no cursor"):
        await store.page(Filter(), "1\0", 50)

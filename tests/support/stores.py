"""For tests that use a store of workflows directly."""

from engine.workspace.stores.store import WAITING, Key, Status


async def pause(store, cid, *, graph="order", wake_in_ms=None, expires_in_ms=3_600_000, forget_in_ms=7_200_000):
    """Leave a workflow waiting, and give it as the store then has it."""
    seen = await store.read(Key(graph, cid))
    held, _ = await store.claim(seen, Status(WAITING, seen.now_ms))
    now = held.now_ms
    wake_ms = None if wake_in_ms is None else now + wake_in_ms
    status = Status(WAITING, now, "charge", now + expires_in_ms, now + forget_in_ms, wake_ms=wake_ms)
    assert await store.close(held, status, store.encode({"cid": cid}), {}) == "closed"
    return await store.read(seen.key)

"""Sharing Redis with Mercury, which knows nothing of claims, and running out of its memory."""

from concurrent.futures import ThreadPoolExecutor

import msgpack
import pytest

from tests.support.stores import pause
from tests.support.workflows import order, piggy_bank, workflow, write

KEY = "graph:order:A"


@pytest.fixture
def store_setting(redis_server):
    return f'store.url = "{redis_server.url}"\n'


@pytest.fixture
def redis(redis_server):
    with redis_server.client() as client:
        yield client


def mercurys(cid="A", node="charge", **more):
    return msgpack.packb({"cid": cid, "graph": "order", "node": node, "ttl": 600, "model": {"by": "Mercury"}} | more)


def test_a_waiting_record_is_all_that_is_under_mercurys_key(desk, shop, redis):
    desk.start(order())
    waiting = redis.get(KEY)
    assert msgpack.unpackb(waiting).keys() == {"cid", "graph", "node", "ttl", "model", "seen", "run"}
    shop.will("ship", 503)
    desk.call()
    assert (redis.keys("graph:*"), redis.get(KEY)) == ([KEY.encode()], waiting)
    assert 3500 < redis.ttl(KEY) <= 3600
    desk.call()
    assert redis.keys("graph:*") == []


def test_records_that_mercury_wrote_are_listed_counted_and_resumed(desk, redis):
    desk.deploy(order())
    redis.set(KEY, mercurys(), ex=500)
    redis.set("graph:order:B:2", mercurys("B", index="2"), ex=500)
    redis.hset("graph:order:not-a-record", "a", "b")
    assert desk.row()["model"] == {"by": "Mercury"}
    assert desk.row(cid="B")["index"] == "2"
    assert desk.call(cid="B:2")["status"] == 500
    assert desk.deploy(piggy_bank())["stranded"] == {"charge": 2}
    assert desk.call()["body"]["run"] == "resume"
    assert desk.steer("cancel", cid="B", index="2")["state"] == "cancelled"


def test_a_record_that_mercury_took_counts_as_finished(desk, redis):
    desk.start(order(once=True))
    redis.delete(KEY)
    assert desk.row()["state"] == "finished"
    assert desk.call()["code"] == "workflow-ended"


@pytest.mark.parametrize("theirs", [mercurys(node="pay"), None], ids=["replaced", "taken"])
@pytest.mark.parametrize("ending", ["pay done", "pay suspend", "pay ship done"], ids=["finish", "pause", "fail"])
def test_a_record_that_changed_since_it_was_claimed_is_left_alone(desk, shop, redis, ending, theirs):
    nodes = [write("charge"), write("pay"), write("ship")]
    paths = {"pay suspend": ["pay ship done"], "pay done": ["ship done"]}.get(ending, [])
    desk.start(workflow(nodes, "resume charge suspend", "charge pay", ending, *paths))
    hold = shop.hold("pay")
    shop.will("ship", 503)

    def meddle():
        hold.wait()
        redis.set(KEY, theirs, ex=77) if theirs else redis.delete(KEY)
        hold.released.set()

    with ThreadPoolExecutor() as threads:
        threads.submit(meddle)
        assert desk.call()["status"] == (503 if "ship" in ending else 409)
    assert redis.get(KEY) == theirs
    assert 0 < redis.ttl(KEY) <= 77 or theirs is None
    assert desk.row()["state"] == ("waiting" if theirs else "finished")


def test_a_full_redis_starts_nothing_and_is_drained_by_resuming(desk, shop, redis):
    keep = write("charge", "output[]=result.got.note -> model.note", "input[]=input.body.note -> body.note")
    desk.deploy(workflow([keep, write("ship")], "resume charge suspend", "charge ship done"))
    cids = list(map(str, range(12)))
    for cid in cids:
        assert desk.call(cid=cid, note="x" * 300_000)["ok"]
    redis.config_set("maxmemory", redis.info("memory")["used_memory"] - 1_500_000)
    refused = desk.call(cid="new")
    assert refused["status"] == 500 and "It is full" in refused["body"]["message"]
    assert shop.names().count("charge") == len(cids)
    assert [desk.call(cid=cid)["body"]["run"] for cid in cids] == ["resume"] * len(cids)
    assert desk.call(cid="new", note="x")["ok"]


@pytest.mark.anyio
async def test_a_record_that_mercury_took_or_replaced_is_not_woken(store, redis):
    for cid in "ABC":
        await pause(store, cid, wake_in_ms=-1)
    redis.delete(KEY)
    redis.set("graph:order:B", mercurys("B"))
    assert [saved.key.cid for saved in await store.due_wakeups(1)] == ["C"]
    assert redis.zrange("minigraph:wakeups", 0, -1) == [b"graph:order:C"]


@pytest.mark.anyio
async def test_timers_go_on_in_a_full_redis(store, redis):
    await pause(store, "A", wake_in_ms=-1)
    redis.config_set("maxmemory", 1)
    await store.announce("a", True, 60_000)
    [due] = await store.due_wakeups(9)
    await store.clear_wakeup(due)
    assert (await store.present(), await store.due_wakeups(9)) == ({"a": True}, [])

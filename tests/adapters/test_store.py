import asyncio
import json
import math
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.exact_json import dump_exact, load_exact
from engine.base.values import Float32
from engine.runs.workflows import store_tasks
from engine.runs.workflows.service import Workflows
from engine.runtime.ports import Answer, Call
from tests.support.redis_server import PASSWORD, redis_server  # noqa: F401
from tests.support.stores import STORES, setting_for

pytestmark = pytest.mark.anyio

RECORD = {"cid": "c1", "graph": "g", "node": "n", "ttl": 60, "model": {"x": 1.5}, "seen": {}, "run": {}}
PACKED = bytes.fromhex(
    "87 a3636964 a26331 a56772617068 a167 a46e6f6465 a16e a374746c 3c"
    "a56d6f64656c 81 a178 cb3ff8000000000000 a47365656e 80 a372756e 80"
)


@pytest.fixture
async def world(world):
    """The adapters' world has all that the stores need of a workspace."""
    world.limits, world.workflows = world.config.limits, Workflows(world)
    yield world
    await world.workflows.aclose()


@pytest.fixture
def redis(world, redis_server):  # noqa: F811
    world.configure(f'store.url = "{redis_server.url}"')
    return redis_server


@pytest.fixture(params=STORES)
def each_store(request, world):
    world.configure(setting_for(request.param, request))


async def store_task(world, name, body, **headers):
    return await store_tasks.perform(world.workflows, None, Call("task", name, "node", body, headers))


async def put(world, **changes):
    return await store_task(world, "v1.redis.persist.model", RECORD | changes, type="put")


async def take(world, cid="c1"):
    return await store_task(world, "v1.redis.retrieve.model", {"cid": cid, "graph": "g"}, type="get")


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.floats(width=32).map(Float32) | st.binary(),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["$bytes", "$map", "$float", "$double", "b", "a"]), inner, max_size=2)
        ),
        max_leaves=8,
    )
)
def test_exact_json_is_strict_and_loses_nothing(value):
    def spelt(item):
        if type(item) is dict:
            return [(key, spelt(inner)) for key, inner in item.items()], dict
        return [spelt(inner) for inner in item] if type(item) is list else (repr(item), type(item))

    assert spelt(load_exact(json.loads(json.dumps(dump_exact(value), allow_nan=False)))) == spelt(value)


async def test_a_record_comes_back_once_with_its_types_and_order(world, each_store):
    model = {"z": [None, 1, 1.0, True, math.nan, -math.inf, 2**63 - 1], "b": b"\xff", "é": "", "m": {"$bytes": "AA=="}}
    assert await put(world, model=model | {"gone": None}) == Answer(200, {"stored": True})
    assert repr((await take(world)).body) == repr(RECORD | {"model": model})
    assert await take(world) == Answer(200, {})


async def test_a_new_record_replaces_the_old_and_one_of_many_takers_gets_it(world, each_store):
    await put(world, node="old")
    await put(world, node="new", ttl=2**63 - 1)
    answers = await asyncio.gather(*(take(world) for _ in range(20)))
    assert sorted(answer.body.get("node", "") for answer in answers) == [""] * 19 + ["new"]


@pytest.mark.parametrize(
    "changes", [{"cid": " "}, {"cid": 7}, {"graph": None}, {"ttl": 0}, {"ttl": 1.0}, {"ttl": True}]
)
async def test_a_bad_record_is_a_400(world, changes):
    answer = await put(world, **changes)
    assert answer.status == 400
    assert next(iter(changes)) in answer.body


async def test_each_task_takes_only_its_own_type(world):
    assert (await store_task(world, "v1.redis.retrieve.model", RECORD, type="put")).status == 400
    assert (await store_task(world, "v1.redis.persist.model", RECORD)).status == 400


async def test_looking_for_a_record_writes_nothing(world):
    assert (await take(world)).body == {}
    assert list(world.root.iterdir()) == []


@pytest.mark.parametrize(("stored", "cause"), [(b"{", "decoded"), (b'{"format": 2}', "newer version")])
async def test_a_record_that_cannot_be_read_is_a_500_and_is_kept(world, stored, cause):
    await put(world)
    with world.database.write() as connection:
        connection.execute("UPDATE workflows SET record = ?", (stored,))
    answer = await take(world)
    assert answer.status == 500
    assert cause in answer.body
    assert world.database.read("SELECT record FROM workflows") == [(stored,)]


async def test_a_record_that_would_not_be_durable_is_refused(world):
    world.write(".minigraph", "a file where the folder should be")
    answer = await put(world)
    assert answer.status == 500
    assert "cannot be written" in answer.body
    assert await take(world) == Answer(200, {})


@pytest.mark.parametrize("text", ['store.url = "reddis://x"', 'store.uri = "redis://x"', "[store"])
async def test_a_mistaken_store_setting_does_not_fall_back_to_sqlite(world, text):
    world.configure(text)
    answer = await take(world)
    assert answer.status == 500
    assert "minigraph.toml, line 1" in answer.body


async def test_redis_holds_mercurys_key_and_encoding(world, redis):
    await put(world)
    with redis.client() as client:
        assert client.get("graph:g:c1") == PACKED
        assert 0 < client.ttl("graph:g:c1") <= 60
        client.set("graph:g:c2", bytes.fromhex("82 a178 ca3fc00000 a46e6f6465 a16e"))
    assert (await take(world, "c2")).body == {"x": 1.5, "node": "n"}


@pytest.mark.parametrize("stored", [b"", b"\xc1", b"\x01", PACKED[:-3], b"\x81\xa1a\xd4\x01\x00", b"\x91" * 5000])
async def test_a_redis_value_that_does_not_decode_is_a_500(world, redis, stored):
    with redis.client() as client:
        client.set("graph:g:c1", stored)
    answer = await take(world)
    assert answer.status == 500
    assert "graph:g:c1 cannot be decoded" in answer.body


async def test_redis_being_down_is_a_500_and_the_next_use_reconnects(world, redis):
    await put(world)
    redis.stop()
    for answer in (await put(world), await take(world)):
        assert answer.status == 500
        assert f"Redis at 127.0.0.1:{redis.port}" in answer.body
        assert PASSWORD not in answer.body
    redis.start()
    assert (await put(world)).status == 200


@pytest.mark.parametrize("password", ["hunter2", "hunter2/x", "hunter2#x"])
async def test_a_wrong_password_is_never_echoed(world, redis, password):
    world.configure(f'store.url = "{redis.url.replace(PASSWORD, password)}"')
    answer = await put(world)
    assert answer.status == 500
    assert "hunter2" not in answer.body + repr(world.config)


@pytest.mark.parametrize(("name", "package", "extra"), [("redis", "redis", "redis"), ("postgres", "psycopg", "server")])
async def test_a_missing_extra_says_what_to_install(world, monkeypatch, request, name, package, extra):
    world.configure(setting_for(name, request))
    for module in [module for module in sys.modules if module.startswith(f"engine.workspace.stores.{name}")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, package, None)
    answer = await put(world)
    monkeypatch.undo()  # dropping the database needs the package
    assert answer.status == 500
    assert f"minigraph-mcp[{extra}]" in answer.body

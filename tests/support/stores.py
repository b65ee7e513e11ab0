"""For tests that run on each store of workflows, or use one directly."""

import sqlite3
from contextlib import closing, contextmanager

from engine.workspace.config_reader import load_config
from engine.workspace.stores.configured import ConfiguredStore
from engine.workspace.stores.store import WAITING, Key, Status
from engine.workspace.workspace import Workspace

STORES = ["sqlite", "redis", "postgres"]


def setting_for(name, request):
    """The line of minigraph.toml that names an empty store of this kind."""
    if name == "sqlite":
        return ""
    url = request.getfixturevalue("redis_server").url if name == "redis" else request.getfixturevalue("postgres_url")
    return f'store.url = "{url}"\n'


@contextmanager
def configured_store(root):
    workspace = Workspace(root)
    with closing(workspace.database), closing(ConfiguredStore(lambda: workspace.config, workspace.database)) as stores:
        yield stores.current()


def lapse_claims(root, request):
    """In the store of this workspace, to save waiting for that."""
    config = load_config(root)
    if config.store_kind == "Redis":
        with request.getfixturevalue("redis_server").client() as redis:
            for key in redis.keys("minigraph:graph:*"):
                redis.hset(key, "lease", 0)
    elif config.store_kind == "PostgreSQL":
        with request.getfixturevalue("postgres_server").connect(config.store_url) as connection:
            connection.execute("UPDATE minigraph_store.workflows SET lease_ms = 0")
    else:
        with closing(sqlite3.connect(root / ".minigraph/state.db")) as connection, connection:
            connection.execute("UPDATE workflows SET lease_ms = 0")


async def pause(store, cid, *, graph="order", wake_in_ms=None, expires_in_ms=3_600_000, forget_in_ms=7_200_000):
    """Leave a workflow waiting, and give it as the store then has it."""
    seen = await store.read(Key(graph, cid))
    held, _ = await store.claim(seen, Status(WAITING, seen.now_ms))
    now = held.now_ms
    wake_ms = None if wake_in_ms is None else now + wake_in_ms
    status = Status(WAITING, now, "charge", now + expires_in_ms, now + forget_in_ms, wake_ms=wake_ms)
    assert await store.close(held, status, store.encode({"cid": cid}), {}) == "closed"
    return await store.read(seen.key)

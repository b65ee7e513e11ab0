"""Listing many waiting workflows, and what a step of one costs, over stdio on each store.

python -m benchmarks.workflows [COUNT]
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.server import median_seconds
from engine.workspace.stores.redis_scripts import OURS
from tests.support.redis_server import RedisServer
from tests.support.server import ServerProcess
from tests.support.workflows import Desk, piggy_bank

TARGET_MS = 100  # for the first page of those that wait
_LISTINGS: dict[str, dict[str, Any]] = {
    "first page": {},
    "first page of one graph's waiting": {"graph_id": "order", "state": "waiting"},
    "one cid, with model and runs": {"graph_id": "order", "cid": "A"},
    "those that need a decision (none)": {"state": "needs-decision"},
}


def copy_in_sqlite(root: Path, count: int) -> None:
    """Copies of the one real workflow, since making each by a call would take minutes."""
    sql = """WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
        INSERT INTO workflows SELECT session, key || n, graph, cid || n, item, version, lease_ms, state, since_ms - n,
            node, expires_ms, forget_ms, details, record, wake_ms FROM workflows, numbers"""
    with closing(sqlite3.connect(root / ".minigraph" / "state.db")) as connection, connection:
        connection.execute(sql, (count,))


def copy_in_redis(server: RedisServer, count: int) -> None:
    with server.client() as client, client.pipeline(transaction=False) as pipeline:
        key = "graph:order:A"
        record, ours = client.get(key), client.hgetall(OURS + key)
        for number in range(count):
            copy = f"graph:order:{number}"
            pipeline.set(copy, record, ex=3600)
            status = ours[b"status"].replace(b'"A"', b'"%d"' % number)
            pipeline.hset(OURS + copy, mapping=ours | {b"status": status})
        pipeline.execute()


def measure(name: str, root: Path, redis: RedisServer | None, count: int) -> bool:
    (root / "minigraph.toml").write_text(f'store.url = "{redis.url}"' if redis else "", encoding="utf-8")
    with ServerProcess(root) as server:
        desk = Desk(server)
        desk.start(piggy_bank(), coins=1)
        if redis:
            copy_in_redis(redis, count - 1)
        else:
            copy_in_sqlite(root, count - 1)
        figures = {
            what: median_seconds(lambda: desk.ok("list_workflows", **asked), 9) * 1000  # noqa: B023 - called at once
            for what, asked in _LISTINGS.items()
        }
        figures["resume and pause again"] = median_seconds(lambda: desk.call(coins=0), 99) * 1000
    for what, ms in figures.items():
        print(f"{name:<7} {count:,} waiting: {what:<36} {ms:8.1f} ms")
    return all(ms <= TARGET_MS for what, ms in figures.items() if what.startswith("first page"))


def main(count: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        met = measure("SQLite", Path(folder), None, count)
    if shutil.which("redis-server"):
        with tempfile.TemporaryDirectory() as folder:
            redis = RedisServer(Path(folder))
            redis.start()
            try:
                met &= measure("Redis", Path(folder), redis, count)
            finally:
                redis.stop()
    print(f"The target of {TARGET_MS} ms for a first page is {'met' if met else 'MISSED'}.")
    return not met


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))

"""Listing many waiting workflows, and what a step of one costs, over stdio on each store.

python -m benchmarks.workflows [COUNT]
"""

import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.server import median_seconds
from engine.workspace.stores.redis_scripts import OURS
from tests.support.postgres_server import PostgresServer, find_programs, running_postgres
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


def copy_in_postgres(server: PostgresServer, url: str, count: int) -> None:
    sql = """INSERT INTO minigraph_store.workflows
        SELECT sha256(('graph:order:' || n)::bytea), graph, n, item, version, lease_ms, state, since_ms - n, node,
            expires_ms, forget_ms, details, wake_ms, record
        FROM minigraph_store.workflows, generate_series(1, %s) AS n"""
    with server.connect(url) as connection:
        connection.execute(sql, (count,))
        connection.execute("VACUUM ANALYZE")  # as PostgreSQL would have done by itself while they came in


def measure(name: str, url: str | None, copy: Callable[[int], None] | None, count: int) -> bool:
    """With no `url` and no way to `copy` a workflow, it is the workspace's own database."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "minigraph.toml").write_text(f'store.url = "{url}"' if url else "", encoding="utf-8")
        figures = figures_of(root, copy or partial(copy_in_sqlite, root), count)
    for what, ms in figures.items():
        print(f"{name:<10} {count:,} waiting: {what:<36} {ms:8.1f} ms")
    return all(ms <= TARGET_MS for what, ms in figures.items() if what.startswith("first page"))


def figures_of(root: Path, copy: Callable[[int], None], count: int) -> dict[str, float]:
    with ServerProcess(root) as server:
        desk = Desk(server)
        desk.start(piggy_bank(), coins=1)
        copy(count - 1)
        figures = {
            what: median_seconds(lambda: desk.ok("list_workflows", **asked), 9) * 1000  # noqa: B023 - called at once
            for what, asked in _LISTINGS.items()
        }
        figures["resume and pause again"] = median_seconds(lambda: desk.call(coins=0), 99) * 1000
    return figures


def main(count: int) -> int:
    met = measure("SQLite", None, None, count)
    if shutil.which("redis-server"):
        with tempfile.TemporaryDirectory() as folder:
            redis = RedisServer(Path(folder))
            redis.start()
            try:
                met &= measure("Redis", redis.url, partial(copy_in_redis, redis), count)
            finally:
                redis.stop()
    if find_programs():
        with running_postgres(durable=True) as postgres, postgres.database() as url:
            met &= measure("PostgreSQL", url, partial(copy_in_postgres, postgres, url), count)
    print(f"The target of {TARGET_MS} ms for a first page is {'met' if met else 'MISSED'}.")
    return not met


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))

"""What running in the background costs, on a real server over HTTP, with SQLite and with PostgreSQL.

python -m benchmarks.background
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.background import Server, configure, deploy, line
from tests.support.postgres_server import find_programs, running_postgres
from tests.support.shop_service import Shop, running
from tests.support.workflows import write

RUNS, WRITES = 200, 1_000
_EACH_ITEM = ("for_each[]=input.body.items -> model.item", "input[]=model.item -> body.item", "concurrency=10")


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def figures_of(server: Server) -> dict[str, str]:
    def finish(run_id: str) -> None:
        result = server.http.get(f"/api/runs/{run_id}/result", headers={"prefer": "wait=25"})
        assert result.status_code == 200, result.text

    def call(**body: object) -> None:
        assert server.call("batch", **body).status_code == 200

    def many() -> None:
        for run_id in [server.start("nothing") for _ in range(RUNS)]:
            finish(run_id)

    first_s = seconds_of(lambda: finish(server.start("nothing")))
    accepting, whole = [], []
    for _ in range(31):
        began = time.perf_counter()
        run_id = server.start("nothing")
        accepting.append(time.perf_counter() - began)
        finish(run_id)
        whole.append(time.perf_counter() - began)
    items = list(range(WRITES))
    turns = [
        (seconds_of(lambda: call(items=items)), seconds_of(lambda: finish(server.start("batch", items=items))))
        for _ in range(3)
    ]
    waited_s, in_background_s = map(statistics.median, zip(*turns, strict=True))
    return {
        "the first run, which loads DBOS": f"{first_s:.1f} s",
        "a request to its 202": f"{statistics.median(accepting) * 1000:.0f} ms",
        "a request to its answer": f"{statistics.median(whole) * 1000:.0f} ms",
        f"{RUNS} runs from one caller": f"{RUNS / seconds_of(many):.0f} a second",
        f"{WRITES:,} writes, waited for; in the background": f"{waited_s:.1f} s; {in_background_s:.1f} s",
    }


def measure(name: str, store_setting: str) -> None:
    with tempfile.TemporaryDirectory() as folder, running(Shop()) as shop:
        root = Path(folder)
        configure(root, shop, store_setting)
        deploy(root, "nothing", line())
        deploy(root, "batch", line(write("pay", *_EACH_ITEM), root=["deadline=10m"]))
        with Server(root, "--production") as server:
            for what, figure in figures_of(server).items():
                print(f"{name:<10} {what:<45} {figure}")
        assert len(shop.done) == 6 * WRITES


def main() -> int:
    measure("SQLite", "")
    if find_programs():
        with running_postgres(durable=True) as postgres, postgres.database() as url:
            measure("PostgreSQL", f'store.url = "{url}"\n')
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""What a Python step costs, measured through the real server over stdio.

python -m benchmarks.python_steps
"""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.server import Figure, one_node, report, seconds
from tests.support.server import ServerProcess

ROWS = [{"id": n, "region": f"r{n % 20}", "amount": n * 1.5, "customer": f"customer {n}"} for n in range(10_000)]
TOTALS = """
def run(body):
    totals = {}
    for row in body["rows"]:
        totals[row["region"]] = totals.get(row["region"], 0) + row["amount"]
    return {"count": len(totals), "groups": totals}
"""
GROUPS = """
def run(body):
    groups = {}
    for row in body["rows"]:
        groups.setdefault(row["region"], []).append(row)
    return {"count": len(groups), "groups": groups}
"""


def step(name: str, code: str) -> str:
    mappings = ("input[]=input.body.rows -> rows", "output[]=result.count -> output.body.count")
    return one_node("skill=graph.task", f"task={name}", *mappings, f"python='''{code}'''")


def steps(root: Path) -> Iterator[Figure]:
    scripts = {
        "bare": one_node("skill=graph.data.mapper", "mapping[]=int(20) -> output.body.count"),
        "tiny": step("tiny", 'def run(body):\n    return {"count": 20}'),
        "totals": step("totals", TOTALS),
        "groups": step("groups", GROUPS),
    }
    with ServerProcess(root) as server:
        for graph_id, script in scripts.items():
            server.ok("build", script=script)
            server.ok("deploy_graph", graph_id=graph_id)
    with ServerProcess(root) as server:

        def call_ms(graph_id: str, rows: list[Any]) -> float:
            def call() -> None:
                assert server.ok("call_graph", graph_id=graph_id, body={"rows": rows})["body"] == {"count": 20}

            return seconds(call) * 1000

        def added_ms(graph_id: str, rows: list[Any], times: int) -> float:
            """Against a graph with no step that is sent the same request, turn and turn about."""
            return statistics.median(call_ms(graph_id, rows) - call_ms("bare", rows) for _ in range(times))

        call_ms("bare", [])
        yield Figure("The server's first Python step adds", added_ms("tiny", [], 1), "ms")
        yield Figure("A warm Python step adds", added_ms("tiny", [], 501), "ms", 2)
        yield Figure("Totalling 10,000 rows by group adds", added_ms("totals", ROWS, 11), "ms", 150)
        yield Figure("Grouping 10,000 rows, and returning all, adds", added_ms("groups", ROWS, 11), "ms", 150)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        return int(report(steps(Path(folder))))


if __name__ == "__main__":
    sys.exit(main())

"""Work that must grow in step with its size, or not at all. Each figure is the real server's, over stdio.

python -m benchmarks.growth [filter] [tools]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.server import median_seconds
from tests.support.scripts import mapper, through
from tests.support.server import ServerProcess

ROWS, TOOLS = (4_000, 16_000, 64_000), (500, 1_000, 2_000)
LEEWAY = 2  # by how much the cost of one row or tool may rise from the smallest size to the largest

_FILTER = through(
    "skill=graph.math",
    "for_each[]=input.body.rows -> model.row",
    "statement[]=MAPPING: f:listOfMap(model.none) -> model.kept",
    "statement[]=BEGIN",
    "statement[]=COMPUTE: passed -> {model.row.mark} >= 50",
    "statement[]=MAPPING: model.kept -> model.more",
    "statement[]=MAPPING: model.row -> model.more[]",
    "statement[]=MAPPING: f:ternary(work.result.passed, model.more, model.kept) -> model.kept",
    "statement[]=END",
    "statement[]=MAPPING: f:length(model.kept) -> output.body.count",
)


def is_linear(what: str, seconds: dict[int, float]) -> bool:
    for size, took in seconds.items():
        print(f"{what:<34} {size:>7,}: {took * 1000:9.1f} ms, {took / size * 1e6:7.1f} µs each")
    return seconds[max(seconds)] / max(seconds) <= LEEWAY * seconds[min(seconds)] / min(seconds)


def filtering(root: Path) -> bool:
    with ServerProcess(root) as server:
        server.ok("build", script=_FILTER)
        server.ok("deploy_graph", graph_id="filter")
        bodies = {count: {"rows": [{"id": n, "mark": n % 100} for n in range(count)]} for count in ROWS}
        assert server.ok("call_graph", graph_id="filter", body=bodies[ROWS[0]])["body"] == {"count": ROWS[0] // 2}

        def timed(tool: str, **arguments: str) -> dict[int, float]:
            return {n: median_seconds(partial(server.ok, tool, body=bodies[n], **arguments), 3) for n in ROWS}

        deployed, dry = timed("call_graph", graph_id="filter"), timed("run")
    return is_linear("filter rows, deployed", deployed) & is_linear("filter rows, dry run", dry)


def publishing(root: Path) -> bool:
    with ServerProcess(root) as server:
        server.ok("build", script=mapper("input.body.id -> output.body.id"))
        server.ok("deploy_graph", graph_id="g0", as_tool=True)
    text = (root / "graphs" / "g0.json").read_text(encoding="utf-8")
    first, again, calls_are_level = {}, {}, True
    for count in TOOLS:
        for number in range(count):
            (root / "graphs" / f"g{number}.json").write_text(text.replace('"g0"', f'"g{number}"'), encoding="utf-8")
        with ServerProcess(root, "--only-published") as server:
            server.ok("g0", id=1)  # loads the libraries
            began = time.perf_counter()
            assert len(server.request("tools/list")["tools"]) == count
            first[count] = time.perf_counter() - began
            again[count] = median_seconds(partial(server.request, "tools/list"), 3)
        with ServerProcess(root) as server:
            tool = median_seconds(partial(server.ok, "g0", id=1), 199)
            plain = median_seconds(partial(server.ok, "call_graph", graph_id="g0", body={"id": 1}), 199)
        print(f"among {count:,} tools: a call {tool * 1000:.2f} ms, call_graph {plain * 1000:.2f} ms")
        calls_are_level &= tool <= LEEWAY * plain
    return is_linear("tools/list, the first", first) & is_linear("tools/list, again", again) & calls_are_level


def main(names: list[str]) -> int:
    parts: dict[str, Callable[[Path], bool]] = {"filter": filtering, "tools": publishing}
    met = True
    for name in names or parts:
        with tempfile.TemporaryDirectory() as folder:
            met &= parts[name](Path(folder))
    print(f"Growth is {'' if met else 'NOT '}linear.")
    return not met


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

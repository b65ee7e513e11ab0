"""Start-up, edits, growth and memory, measured on the real processes. Linux only: memory comes from /proc.

python -m benchmarks.server [NAME...]
"""

import compileall
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from tests.support.server import CLI, SERVER, ServerProcess

EMPTY_SERVER = """
import anyio, mcp_types
from mcp.server import Server
from mcp.server.stdio import stdio_server
async def no_tools(context, params): return mcp_types.ListToolsResult(tools=[])
async def main():
    server = Server("empty", on_list_tools=no_tools)
    async with stdio_server() as streams: await server.run(*streams, server.create_initialization_options())
anyio.run(main)
"""
_CLIENT = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
_TO_TOOL_LIST = [
    {"id": 1, "method": "initialize", "params": _CLIENT},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]


class Figure(NamedTuple):
    what: str
    measured: float
    unit: str
    target: float | None = None  # an upper bound


def seconds(action: Callable[[], object]) -> float:
    started = perf_counter()
    action()
    return perf_counter() - started


def median_seconds(action: Callable[[], object], times: int) -> float:
    return statistics.median(seconds(action) for _ in range(times))


def megabytes(pid: int, field: str = "VmRSS") -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(encoding="ascii"))
    assert found
    return int(found[1]) / 1024


def chain(nodes: int, prefix: str = "n") -> str:
    """Mappers of two lines each, from root to end."""
    names = [f"{prefix}{number}" for number in range(nodes - 2)]
    blocks = [
        f"create node {name}\nskill=graph.data.mapper\nmapping[]=input.body.x -> model.{name}\n"
        f"mapping[]=f:add(model.{name}, int(1)) -> output.body.y"
        for name in names
    ]
    links = [f"connect {a} to {b} with then" for a, b in zip(["root", *names], [*names, "end"], strict=True)]
    return "\n".join(["create node root\npurpose=Benchmark", "create node end", *blocks, *links])


def one_node(*lines: str) -> str:
    return "\n".join(["create node root\npurpose=Benchmark\ncreate node end", *lines, "connect root to end with then"])


def _start(command: list[str]) -> tuple[float, float]:
    started = perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for message in _TO_TOOL_LIST:
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            process.stdin.flush()
            if "id" in message:
                assert "result" in json.loads(process.stdout.readline())
        return perf_counter() - started, megabytes(process.pid, "VmHWM")


def start_up(root: Path) -> Iterator[Figure]:
    with ServerProcess(root) as server:
        server.ok("build", script=chain(12))
        server.ok("deploy_graph", graph_id="g0")
    for number in range(1, 500):
        (root / "graphs" / f"g{number}.json").write_bytes((root / "graphs" / "g0.json").read_bytes())
    pairs = [
        (_start([SERVER, "--workspace", str(root)]), _start([sys.executable, "-c", EMPTY_SERVER])) for _ in range(9)
    ]
    yield Figure("Start to tools/list, 500 graphs", statistics.median(ours[0] for ours, _ in pairs), "s")
    yield Figure("  against an empty SDK server", statistics.median(a[0] / b[0] for a, b in pairs), "x", 1.25)
    yield Figure("  peak memory", max(ours[1] for ours, _ in pairs), "MB", 120)


def command_line(root: Path) -> Iterator[Figure]:
    # An installed copy has bytecode. Under PYTHONDONTWRITEBYTECODE, a clone would compile itself at every start.
    for package in ("catalog", "engine", "mcp_server"):
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    for graph in ("starter", "example-fetch"):
        command = [CLI, "run", graph, "--workspace", str(root), "--body", '{"name": "A", "person_id": 100}']
        took = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 9)  # noqa: B023
        yield Figure(f"minigraph run {graph}", took, "s", 0.5)


def edits(root: Path) -> Iterator[Figure]:
    with ServerProcess(root) as server:
        scripts = iter([chain(1_000, f"b{number}n") for number in range(5)])  # new lines, so no parse is remembered
        builds = [seconds(lambda: server.ok("build", script=next(scripts))) for _ in range(5)]
        yield Figure("build of 1,000 nodes, the server's first call", builds[0], "s", 1)
        yield Figure("build of 1,000 nodes, later", statistics.median(builds[1:]), "s", 1)
        numbers = iter(range(1_000))

        def edit() -> None:
            reply = server.ok(
                "update_node", name="b4n500", set={"mapping[0]": f"input.x{next(numbers)} -> model.b4n500"}
            )
            assert reply["findings"]

        yield Figure("One durable edit of it, with findings", median_seconds(edit, 41) * 1000, "ms", 20)


def _growth(
    what: str, root: Path, script: Callable[[int], str], body: Callable[[int], Any], size: int
) -> Iterator[Figure]:
    """The two sizes take turns, each on a server of its own, so that the machine's drift cancels in each ratio."""

    def cost(server: ServerProcess, count: int) -> float:
        request, text, session = body(count), script(count), f"{what}{count}{perf_counter()}"
        return seconds(lambda: server.ok("build", script=text, session=session, bodies=[request]))

    with ServerProcess(root) as small, ServerProcess(root) as large:
        for server in (small, large):
            server.ok("build", script=chain(3), bodies=[{"x": 1}])  # what any first call imports
        ratios = [cost(large, size * 10) / cost(small, size) for _ in range(5)]
        memory = megabytes(large.process.pid, "VmHWM") / megabytes(small.process.pid, "VmHWM")
    yield Figure(f"Ten times the {what} (from {size:,}): time", statistics.median(ratios), "x", 12)
    yield Figure("  peak memory", memory, "x", 12)


def growth(root: Path) -> Iterator[Figure]:
    summing = one_node(
        "skill=graph.math",
        "for_each[]=input.body -> model.item",
        "statement[]=COMPUTE: twice -> {model.item} * 2",
        "statement[]=MAPPING: end.result.twice -> model.all[]",
    )
    copying = one_node("skill=graph.data.mapper", "mapping[]=f:removeKey(input.body, text(name)) -> model.rows")
    yield from _growth("nodes", root, chain, lambda _: {"x": 1}, 1_000)
    yield from _growth("items", root, lambda _: summing, lambda count: list(range(count)), 10_000)
    yield from _growth(
        "rows", root, lambda _: copying, lambda count: [{"id": n, "name": f"n{n}"} for n in range(count)], 10_000
    )


def endurance(root: Path) -> Iterator[Figure]:
    with ServerProcess(root) as server:
        sizes = []
        for number in range(1, 100_001):
            server.ok("call_graph", graph_id="starter", body={"name": f"caller {number}"})
            if number in (10_000, 100_000):
                sizes.append(megabytes(server.process.pid))
    yield Figure("Memory after 10,000 calls", sizes[0], "MB")
    yield Figure("Memory after 100,000 calls", sizes[1], "MB", round(sizes[0] * 1.05, 1))


def report(figures: Iterable[Figure]) -> bool:
    """Print the figures, and say whether any missed its target."""
    missed = False
    for what, measured, unit, target in figures:
        verdict = "" if target is None else f"target {target}" + " MISSED" * (measured > target)
        missed |= verdict.endswith("MISSED")
        print(f"{what:48} {measured:8.2f} {unit:3} {verdict}", flush=True)
    return missed


def main() -> int:
    missed = False
    for benchmark in (start_up, command_line, edits, growth, endurance):
        if sys.argv[1:] and benchmark.__name__ not in sys.argv:
            continue
        with tempfile.TemporaryDirectory() as folder:
            missed |= report(benchmark(Path(folder)))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

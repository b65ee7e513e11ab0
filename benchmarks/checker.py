"""How long the checker takes, cold, on graphs of several shapes; and one edit with its findings.

python -m benchmarks.checker

Times are medians, with the collector set as the server sets it.
Growth is the median of three ratios, each of checks that ran one after the other.
"""

import gc
import itertools
import statistics
import sys
from collections.abc import Callable, Iterator
from time import process_time

from engine.analysis.checks import Environment, check_graph, new_findings
from engine.base.limits import Limits
from engine.language.commands import EditCommand, parse_command
from engine.language.graph.editor import Editor
from engine.language.model import Graph
from mcp_server import GC_THRESHOLD

SMALL, LARGE = 1_000, 10_000
COLD_MS, GROWTH, EDIT_MS = 200, 15, 12
EDITS = ("create", "connect", "race", "update", "delete")

LIMITS = Limits(nodes=2 * LARGE)
ENVIRONMENT = Environment(lambda: ("no.op",), tuple, tuple, lambda key: None, LIMITS, lambda graph, node: False)

Shape = Callable[[str, int], Iterator[str]]  # the commands from root to end, given a prefix for names and a size
_prefixes = (f"g{number}n" for number in itertools.count())  # new names each time, so that no parse is remembered


def mapper(name: str, source: str = "input.body.x") -> str:
    lines = (f"f:defaultValue({source}, int(0)) -> model.{name}", f"model.{name} -> output.body.{name}")
    return f"create node {name}\nskill=graph.data.mapper" + "".join(f"\nmapping[]={line}" for line in lines)


def math(name: str, *statements: str) -> str:
    return f"create node {name}\nskill=graph.math" + "".join(f"\nstatement[]='''{text}'''" for text in statements)


def path(*names: str) -> Iterator[str]:
    return (f"connect {source} to {target} with then" for source, target in itertools.pairwise(names))


def chain(prefix: str, size: int) -> Iterator[str]:
    names = [f"{prefix}{number}" for number in range(size)]
    yield mapper(names[0])
    yield from (mapper(name, f"model.{earlier}") for earlier, name in itertools.pairwise(names))
    yield from path("root", *names, "end")


def decisions(prefix: str, size: int) -> Iterator[str]:
    names = [f"{prefix}{number}" for number in range(size)]
    yield from (
        math(name, f"IF: {{input.body.n}} == {at}{prefix[1:-1]}\nTHEN: end\nELSE: next")
        for at, name in enumerate(names)
    )
    yield from path("root", *names, "end")


def fork(prefix: str, size: int) -> Iterator[str]:
    yield "create node join\nskill=graph.join"
    yield from path("join", "end")
    for number in range(size - 1):
        yield mapper(f"{prefix}{number}")
        yield from path("root", f"{prefix}{number}", "join")


def diamonds(prefix: str, size: int) -> Iterator[str]:
    """Forks that are joined, and decisions whose arms meet again, in turn."""
    last = "root"
    for number in range(size // 4):
        top, left, right, bottom = (f"{prefix}{number}{corner}" for corner in "tlrb")
        if number % 2:
            yield from (f"create node {top}", f"create node {bottom}\nskill=graph.join")
        else:
            yield from (
                math(top, f"IF: {{input.body.{top}}} > 0\nTHEN: {left}\nELSE: {right}"),
                f"create node {bottom}",
            )
        yield from (mapper(left), mapper(right), *path(last, top, left, bottom), *path(top, right, bottom))
        last = bottom
    yield from path(last, "end")


def loops(prefix: str, size: int) -> Iterator[str]:
    """Calls, each retried by a handler of its own."""
    calls = [f"{prefix}{number}" for number in range(size // 2)]
    for call in calls:
        yield f"create node {call}\nskill=graph.task\ntask=no.op\nexception={call}h\noutput[]=result -> model.{call}r"
        yield math(
            f"{call}h",
            f"MAPPING: f:defaultValue(model.{call}, int(0)) -> model.{call}",
            f"MAPPING: f:increment(model.{call}) -> model.{call}",
            f"IF: {{model.{call}}} > 2\nTHEN: end\nELSE: next",
            f"RESET: {{error.source}}, {call}h",
            "NEXT: {error.source}",
        )
    yield from path("root", *calls, "end")


def edit(text: str) -> EditCommand:
    command = parse_command(text)
    if not isinstance(command, EditCommand):
        raise SystemExit(f"Not an edit: {text}")
    return command


def build(shape: Shape, size: int) -> Graph:
    editor = Editor(Graph(), LIMITS)
    for command in ("create node root\npurpose=Benchmark", "create node end", *shape(next(_prefixes), size)):
        editor.apply(edit(command))
    return editor.graph()


def cold_ms(shape: Shape, size: int) -> float:
    graph = build(shape, size)
    gc.collect()
    started = process_time()
    findings = check_graph(graph, ENVIRONMENT)
    elapsed = process_time() - started
    if alarms := [str(finding) for finding in findings if finding.severity != "hint"]:
        raise SystemExit(f"{shape.__name__} is a correct graph, but got: {alarms[0]}")
    return elapsed * 1000


def edit_ms(shape: Shape) -> list[float]:
    """The median for each of EDITS. The new node goes beside the last step, so `race` brings a missing-join."""
    graph = build(shape, SMALL)
    check_graph(graph, ENVIRONMENT)
    last = graph.predecessors["end"][-1]
    rounds: list[list[float]] = []
    for name in itertools.islice(_prefixes, 15):
        mistake = mapper(name, "input.x").replace("create", "update")
        rounds.append([])
        for command in (mapper(name), *path(last, name, "end"), mistake, f"delete node {name}"):
            started = process_time()
            editor = Editor(graph, LIMITS)
            editor.apply(edit(command))
            new_findings(graph, graph := editor.graph(), ENVIRONMENT)
            rounds[-1].append((process_time() - started) * 1000)
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> int:
    gc.set_threshold(GC_THRESHOLD)
    print(f"Processor time in ms. Targets: under {COLD_MS} cold, growth at most {GROWTH}, an edit under {EDIT_MS}.")
    print(*(f"{title:>10}" for title in ("shape", f"{SMALL:,}", f"{LARGE:,}", "growth", *EDITS)))
    met = True
    for shape in (chain, decisions, fork, diamonds, loops):
        rounds = [([cold_ms(shape, SMALL) for _ in range(4)], cold_ms(shape, LARGE)) for _ in range(3)]
        small = statistics.median(each for smalls, _ in rounds for each in smalls)
        large = statistics.median(large for _, large in rounds)
        growth = statistics.median(large / statistics.mean(smalls) for smalls, large in rounds)
        edits = edit_ms(shape)
        print(f"{shape.__name__:>10}", *(f"{figure:>10.1f}" for figure in (small, large, growth, *edits)))
        met &= small < COLD_MS and growth <= GROWTH and max(edits) < EDIT_MS
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

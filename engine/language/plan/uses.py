"""What the rest of a graph does with a value that one line writes. The checker and a run's warnings both ask."""

from collections.abc import Iterator
from typing import NamedTuple

from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.keys import Keys
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.reads import Read
from engine.language.sources import PathRead, PluginCall

_MOST_FOLLOWED = 200  # reads, for one value


class Line(NamedTuple):
    """A line as one node runs it. A Dictionary's line is run by each of its fetchers."""

    runner: NodePlan
    position: int
    entry: Entry

    @property
    def written(self) -> Keys:
        return self.runner.written_by(self.entry)

    @property
    def appends(self) -> bool:
        """Whether it puts its value into a list."""
        entry = self.entry
        is_column = self.runner.iterates and entry.node != self.runner.alias and entry.target.startswith("result.")
        return is_column or entry.target.endswith("[]")


class Use(NamedTuple):
    line: Line
    read: Read
    path: Keys  # where the value is by then

    @property
    def plugin(self) -> str:
        """The plugin that the read is an argument of, if any."""
        source = self.line.entry.source
        return source.name if isinstance(source, PluginCall) and self.read.use == "argument" else ""

    @property
    def is_first_argument(self) -> bool:
        source = self.line.entry.source
        return isinstance(source, PluginCall) and bool(source.arguments) and source.arguments[0] is self.read.source


class Uses:
    """It follows the order of lines within a node, and takes any other node to run later."""

    def __init__(self, graph_plan: GraphPlan) -> None:
        self.lines = [
            Line(plan, position, entry)
            for plan in graph_plan.nodes.values()
            for position, entry in enumerate(plan.steps)
        ]
        self._readers: dict[Keys, list[tuple[Line, Read]]] = {}  # by the path that is read
        self._under: dict[Keys, list[tuple[Line, Read]]] = {}  # by each path above that
        self._writers: dict[Keys, list[Line]] = {}
        self._overwrites: dict[tuple[str, Keys], list[int]] = {}
        for line in self.lines:
            for read in line.entry.reads:
                self._readers.setdefault(read.keys, []).append((line, read))
                for depth in range(2, len(read.keys)):
                    self._under.setdefault(read.keys[:depth], []).append((line, read))
            if written := line.written:
                self._writers.setdefault(written, []).append(line)
                if "[" not in line.entry.target:
                    self._overwrites.setdefault((line.runner.key, written), []).append(line.position)

    def readers(self, path: Keys) -> list[tuple[Line, Read]]:
        return self._readers.get(path, [])

    def writers(self, path: Keys) -> list[Line]:
        return self._writers.get(path, [])

    def is_read(self, path: Keys) -> bool:
        """Whether a line reads the path, or a map that holds it."""
        return any(path[:depth] in self._readers for depth in range(len(path) + 1))

    def of(self, writer: Line) -> Iterator[Use]:
        """The reads of what the line writes, of its parts and of the maps that hold it. Copies are followed."""
        pending, seen, left = [(writer, writer.written)], set(), _MOST_FOLLOWED
        while pending:
            origin, path = pending.pop()
            for line, read in self._meeting(path):
                if (left := left - 1) < 0:
                    return
                if self._reaches(origin, line, path):
                    yield Use(line, read, path)
                    if _copies(line, read) and len(read.keys) <= len(path) and line.entry not in seen:
                        seen.add(line.entry)
                        pending.append((line, line.written + path[len(read.keys) :]))

    def _meeting(self, path: Keys) -> Iterator[tuple[Line, Read]]:
        for depth in range(len(path), 1, -1):
            yield from self.readers(path[:depth])
        yield from self._under.get(path, ())

    def _reaches(self, origin: Line, reader: Line, path: Keys) -> bool:
        start = origin.position if reader.runner is origin.runner else -1
        if reader.position <= start:
            return False
        return not any(start < at < reader.position for at in self._overwrites.get((reader.runner.key, path), ()))


def uses_of(graph_plan: GraphPlan) -> Uses:
    if "uses" not in graph_plan.derived:
        graph_plan.derived["uses"] = Uses(graph_plan)
    uses: Uses = graph_plan.derived["uses"]
    return uses


def _copies(line: Line, read: Read) -> bool:
    """Whether the line's target may get what the read gives, unchanged."""
    source = line.entry.source
    if not line.written or line.appends or "[" in line.entry.target + read.path or line.entry.key == "for_each":
        return False
    if isinstance(source, PluginCall) and source.plugin:
        return any(at in source.plugin.returns for at, each in enumerate(source.arguments) if each is read.source)
    return isinstance(source, PathRead) and read.source is source

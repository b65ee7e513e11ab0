"""What the rest of the graph says about a line: what its paths hold by the time it runs."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import takewhile
from typing import Literal

from engine.analysis.flow.control import control_flow_of
from engine.analysis.flow.data import DataFlow
from engine.analysis.flow.digraph import gather
from engine.language.expressions.modes import has_ternary
from engine.language.expressions.tokens import arithmetic_text
from engine.language.model import MATH, Graph
from engine.language.paths import Path, parse_path
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.keys import NAMESPACES, Keys, PathIndex, keys_of, meet
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import Constant, MapConstant, PathRead, PluginCall, Source
from engine.language.statements import If

Kind = Literal["boolean", "number", "text", "unknown"]
Deployed = Callable[[str], Graph | None]

_KINDS: dict[str | None, Kind] = {
    **dict.fromkeys(("int", "long", "float", "double", "integer", "number"), "number"),
    **dict.fromkeys(("text", "string"), "text"),
    "boolean": "boolean",
}
_NAMED_AS_A_FLAG = re.compile(r"(?:is|has|can)[A-Z_-].*|(?i:.*(?:flag|enabled))")
_DEEPEST_COPY = 4  # how many copies from path to path are followed
_FEW_LINES = 8  # so many are compared directly, which is cheaper than indexing them


def can_be_absent(source: Source) -> bool:
    """By its own text, whatever the state holds."""
    if type(source) is PathRead:
        return True
    if type(source) is PluginCall and source.plugin is not None:
        if source.name == "defaultValue":
            return all(map(can_be_absent, source.arguments))
        if source.name == "ternary":
            return any(map(can_be_absent, source.arguments[1:]))
        return source.plugin.gives is None and not source.plugin.asks_host
    if isinstance(source, Constant):
        return source.kind in ("map", "file", "classpath")
    return not isinstance(source, MapConstant)


class Surroundings:
    """Each answer is worked out when a line first needs it, and most graphs need few."""

    def __init__(self, graph_plan: GraphPlan, deployed: Deployed, data: DataFlow | None = None) -> None:
        self.graph_plan, self.deployed = graph_plan, deployed
        self._flow = flow = control_flow_of(graph_plan)
        self._data = data or DataFlow(graph_plan, flow, lambda: flow.order)
        self._kinds: dict[tuple[str, int], set[Kind]] = {}
        self._sure_writers: dict[Keys, int | None] = {}

    def kinds_at(self, path: str, copies: int = _DEEPEST_COPY) -> set[Kind]:
        """What the path may hold. The caller's input is unknown, unless its name says that it is a flag."""
        kinds = self._kinds.get((path, copies))
        if kinds is None:
            kinds = self._kinds[path, copies] = self._find_kinds(path, copies)
        return kinds

    def is_surely_present(self, path: str, plan: NodePlan, entry: Entry) -> bool:
        """Whether the path holds a value on every way to this line of this node."""
        keys = keys_of(path)
        if "[" in path or "{" in path:
            return False
        if keys not in self._writes:
            return self._property(path) is not None
        if keys not in self._sure_writers:
            self._sure_writers[keys] = self._find_sure_writers(keys)
        writers, order = self._sure_writers[keys], _order_of(plan)
        if writers is None:
            return False
        first = order.first_writes.get(keys)
        if first is not None and order.position[first] < order.position.get(entry, 0):
            return first not in order.repeated or entry in order.repeated
        return bool(writers & self._passed.get(plan.key, 0) & ~self._flow.bit.get(plan.key, 0))

    def may_hold_a_value(self, plan: NodePlan, entry: Entry) -> bool:
        """Whether the line's target can have a value already when the line runs."""
        keys, flow = entry.writes, self._flow
        if keys[0] not in NAMESPACES and self._data.is_given(keys):
            return True
        writers = self._data.writes.meeting(keys)
        if plan.key not in flow.rank:  # its lines run for other nodes, if at all
            return plan.key in self.graph_plan.users and (plan.iterates or writers.bit_count() > 1)
        if writers != flow.bit[plan.key] and writers & ~flow.bit[plan.key] & self._behind[plan.key]:
            return True
        loop = flow.loop_of.get(plan.key)
        # A retry does not count for a call's output[], since the pass before it had no result to map.
        if loop and (entry.key != "output" or not loop.isdisjoint(flow.falls_to[plan.key])):
            return True
        if len(plan.steps) <= _FEW_LINES and not plan.blocks.repeated:
            for line in plan.steps:
                if line is entry or (line.writes and meet(line.writes, keys)):
                    return line is not entry
            return False
        return entry in _order_of(plan).overwriting or entry in _order_of(plan).repeated

    def _find_sure_writers(self, keys: Keys) -> int | None:
        """The nodes that cannot be passed without writing the path. None if some line may leave it with no value."""
        writers = 0
        for writer, line in self._writes[keys]:
            if line.source and can_be_absent(line.source):
                return None
            if line in _order_of(writer).always_run:
                writers |= self._flow.bit.get(writer.key, 0)
        return writers

    def _find_kinds(self, path: str, copies: int) -> set[Kind]:
        keys = keys_of(path)
        kinds: set[Kind] = set()
        if (value := self._property(path)) is not None:
            kinds.add("text" if type(value) is str else "boolean" if type(value) is bool else "number")
            if type(value) is str and type(arithmetic_text(value)) is bool:
                kinds.add("boolean")
        elif keys not in self._writes:
            kinds.add("boolean" if keys and _NAMED_AS_A_FLAG.fullmatch(keys[-1]) else "unknown")
        for _, line in self._writes.get(keys, ()):
            if line.expression is not None:
                # A ternary stores a number in 4.12, so it is that line which differs, and not those that read it.
                is_truth = line.expression.stores_truth and not has_ternary(line.expression.text)
                kinds.add("boolean" if is_truth else "number")
            elif type(line.source) is PathRead and copies:
                kinds |= self.kinds_at(line.source.text, copies - 1)
            else:
                kinds.add(_kind_of(line.source))
        return kinds

    def _property(self, path: str) -> object:
        parsed = None if path.partition(".")[0] in NAMESPACES else parse_path(path)
        owner = self.graph_plan.by_alias.get(str(parsed.steps[0])) if parsed else None
        return Path("", parsed.steps[1:]).find(owner.properties) if parsed and owner and parsed.steps[1:] else None

    @cached_property
    def _writes(self) -> dict[Keys, list[tuple[NodePlan, Entry]]]:
        writes: dict[Keys, list[tuple[NodePlan, Entry]]] = {}
        for plan in self.graph_plan.nodes.values():
            for entry in plan.steps:
                if entry.writes:
                    writes.setdefault(plan.written_by(entry), []).append((plan, entry))
        return writes

    @cached_property
    def _behind(self) -> dict[str, int]:
        """Each live node, and all that can run before it."""
        return gather(self._flow.groups, self._flow.sources, self._flow.bit)

    @cached_property
    def _passed(self) -> dict[str, int]:
        """Each live node, and those that every way to it goes through."""
        flow = self._flow
        if flow.unpredictable:
            return {}
        passed = dict.fromkeys(flow.order, -1) | {"root": flow.bit.get("root", 0)}
        is_settled = False
        while not is_settled:
            is_settled = True
            for key in flow.order[1:]:
                common = -1
                for source in flow.sources[key]:
                    common &= passed[source]
                if passed[key] != (common := common | flow.bit[key]):
                    passed[key], is_settled = common, False
        return passed


def _kind_of(source: Source | None) -> Kind:
    if type(source) is PluginCall and source.plugin is not None:
        if source.plugin.gives:
            return _KINDS.get(source.plugin.gives, "unknown")
        for at in source.plugin.returns:
            if at < len(source.arguments) and type(source.arguments[at]) in (Constant, MapConstant):
                return _kind_of(source.arguments[at])
    return _KINDS.get(source.kind, "unknown") if type(source) is Constant else "unknown"


class _Order:
    """How the lines of one node stand to each other."""

    def __init__(self, plan: NodePlan) -> None:
        self.position = {entry: at for at, entry in enumerate(plan.steps)}
        self.repeated = set(plan.blocks.repeated)
        unskipped = plan.blocks.before if plan.role == MATH else plan.lines("mapping")
        self.always_run = set(takewhile(lambda entry: type(entry.statement) is not If, unskipped))
        self.first_writes: dict[Keys, Entry] = {}
        self.overwriting: set[Entry] = set()  # those whose target an earlier line has written
        written = PathIndex()
        for entry in plan.steps:
            if keys := plan.written_by(entry):
                self.first_writes.setdefault(keys, entry)
                if written.meeting(keys):
                    self.overwriting.add(entry)
                written.add(keys)


def _order_of(plan: NodePlan) -> _Order:
    order: _Order | None = plan.derived.get("order of lines")
    if order is None:
        order = plan.derived["order of lines"] = _Order(plan)
    return order

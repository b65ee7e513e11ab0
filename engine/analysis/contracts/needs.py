"""What one node or one flow itself asks of the world, before sub-graphs and mocks are taken into account."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from engine.base.limits import Limits
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.model import RESUME, SUSPEND, Graph, Node
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import CallSite, Context, NodePlan
from engine.language.python_code import without_code
from engine.language.settings import setting_keys
from engine.language.sources import Constant, walk_source
from engine.runtime.call_kinds import Callee, CallEffect, call_kind
from engine.runtime.compile.constants import split_file_mode
from engine.runtime.flows.definition import FLOW_PREFIX
from engine.runtime.http import HTTP_TASK
from engine.runtime.urls import host_of, is_loopback

if TYPE_CHECKING:
    from engine.runtime.flows.definition import Flow


_HARMLESS = CallEffect("none")


@dataclass(frozen=True, slots=True)
class Callees:
    graph: Callable[[str], Graph | None]  # a deployed graph, as written
    flow: Callable[[str], Flow | None]  # by id, without the prefix
    task_effect: Callable[[str], str | None]
    setting: Callable[[str], Value]
    secret_names: Collection[str]
    limits: Limits = field(default_factory=Limits)
    dialect: Dialect = MERCURY_4_11  # of a graph that names none
    is_outside: Callable[[str], bool] = lambda task: False  # whether a service elsewhere answers it

    def plan(self, graph: Graph) -> GraphPlan:
        return GraphPlan(graph, Context(self.limits, self.setting, self.dialect))


class Outcall(NamedTuple):
    """An HTTP or task call. Its texts hold no secret."""

    target: str
    judged: CallEffect
    is_http: bool = False
    method: str | None = None
    host: str | None = None
    remote: bool = False
    is_function: bool = False  # the HTTP request carries a call to a remote function


@dataclass(slots=True)
class Needs:
    calls: list[Outcall] = field(default_factory=list)
    callees: dict[str, str] = field(default_factory=dict)  # graph ids and flow://ID, each with its masked form
    files: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set)
    own: CallEffect = _HARMLESS  # what no mock takes away
    suspends: bool = False


def node_needs(plan: NodePlan, graph: Graph, callees: Callees) -> Needs:
    return _Reader(callees).node(plan, graph)


def flow_needs(flow: Flow, callees: Callees) -> Needs:
    return _Reader(callees).flow(flow)


class _Reader:
    def __init__(self, callees: Callees) -> None:
        self.callees = callees
        self.needs = Needs()

    def node(self, plan: NodePlan, graph: Graph) -> Needs:
        if plan.node.skill is None and not plan.calls:
            return self.needs
        for holder in (plan, *(part for fetch in plan.fetches for part in fetch[:2] if part)):
            self.note_secrets(_keys_of(holder.node))
        self.note_sources(plan, graph)
        for site in plan.calls:
            self.call(site)
        if plan.role in (SUSPEND, RESUME):
            self.needs.own, self.needs.suspends = CallEffect("human", plan.role == RESUME), plan.role == SUSPEND
        elif self.needs.files:
            self.needs.own = CallEffect("read")
        return self.needs

    def flow(self, flow: Flow) -> Needs:
        self.note_secrets(flow.setting_keys)
        for process in sorted(flow.processes):
            if process.startswith(FLOW_PREFIX):
                self.call(CallSite("flow", process))
            elif process != HTTP_TASK:
                self.call(CallSite("task", process))
        for method, host in flow.http_calls:
            self.call(CallSite("http", HTTP_TASK, method, (host or "").strip()))
        if flow.reads_files or flow.writes_files:
            self.needs.files.update(map(self.masked, flow.reads_files | flow.writes_files))
            self.needs.own = CallEffect("write", single_shot=True) if flow.writes_files else CallEffect("read")
        return self.needs

    def call(self, site: CallSite) -> None:
        if site.kind in ("graph", "flow"):
            self.needs.callees[site.target] = self.masked(site.target)
        elif site.kind in ("http", "remote"):
            self.http(site)
        else:
            callee = Callee(site.target, site.declared_effect or self.callees.task_effect(site.target))
            judged, remote = call_kind(site.kind).effect(callee), self.callees.is_outside(site.target)
            self.needs.calls.append(Outcall(self.masked(site.target), judged, remote=remote))

    def http(self, site: CallSite) -> None:
        host, method = host_of(site.url or ""), site.method
        judged = call_kind(site.kind).effect(Callee(site.target, site.declared_effect, method, host))
        shown = host and self.masked(host)
        for name, value in self.secret_values():
            if host and host in (host_of(value), host_of(f"http://{value}"), host_of(f"http://[{value}]")):
                shown = f"${{{name}}}"
        remote = not is_loopback(host)
        method, is_function = method and self.masked(method), site.kind == "remote"
        self.needs.calls.append(Outcall(site.target, judged, True, method, shown, remote, is_function))

    def note_sources(self, plan: NodePlan, graph: Graph) -> None:
        for entry in plan.steps:
            for read in entry.reads:
                if read.keys and (holder := graph.find(read.keys[0])) and holder.skill is None:
                    self.note_secrets(_keys_of(holder))
            whole = entry.parameter.default_source if entry.parameter else entry.source
            for source in walk_source(whole) if whole else ():
                if isinstance(source, Constant) and source.kind in ("file", "classpath"):
                    self.needs.files.add(self.masked(split_file_mode(source.body.text.strip())[1]))
                elif isinstance(source, Constant) and source.kind == "map":
                    self.note_secrets([source.body.text.strip()])

    def note_secrets(self, keys: Iterable[str]) -> None:
        self.needs.secrets.update(key for key in keys if key in self.callees.secret_names)

    def secret_values(self) -> Iterator[tuple[str, str]]:
        for name in sorted(self.needs.secrets):
            value = self.callees.setting(name)
            if value is not None and (text := text_form(value).strip()):
                yield name, text

    def masked(self, text: str) -> str:
        for name, value in self.secret_values():
            if value.lower() in text.lower():
                return f"${{{name}}}"
        return text


def _keys_of(node: Node) -> frozenset[str]:
    """The keys of every `${…}` in the node."""
    if "setting_keys" not in node.derived:
        keys: set[str] = set()
        pending: list[Value] = [without_code(node.properties)]
        while pending:
            value = pending.pop()
            if type(value) is str:
                keys.update(setting_keys(value))
            elif type(value) in (list, dict):
                pending += value.values() if type(value) is dict else value
        node.derived["setting_keys"] = frozenset(keys)
    found: frozenset[str] = node.derived["setting_keys"]
    return found

"""What one node or one flow itself asks of the world, before sub-graphs and mocks are taken into account."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from engine.analysis.contracts.moves import behaviour_of, parsed_mapping
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.model import EXTENSION, FETCHER, RESUME, SUSPEND, TASK, Graph, Node
from engine.language.settings import fill_settings, setting_keys
from engine.language.sources import Constant, Source, walk_source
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


class Outcall(NamedTuple):
    """An HTTP or task call. Its texts hold no secret."""

    target: str
    verdict: CallEffect
    is_http: bool = False
    method: str | None = None
    host: str | None = None
    remote: bool = False


@dataclass(slots=True)
class Needs:
    calls: list[Outcall] = field(default_factory=list)
    callees: dict[str, str] = field(default_factory=dict)  # graph ids and flow://ID, each with its masked form
    files: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set)
    own: CallEffect = _HARMLESS  # what no mock takes away
    suspends: bool = False


def node_needs(node: Node, graph: Graph, callees: Callees) -> Needs:
    return _Reader(callees).node(node, graph)


def flow_needs(flow: Flow, callees: Callees) -> Needs:
    return _Reader(callees).flow(flow)


class _Reader:
    def __init__(self, callees: Callees) -> None:
        self.callees = callees
        self.needs = Needs()

    def node(self, node: Node, graph: Graph) -> Needs:
        skill = self.filled(node.skill or "")
        if not skill:
            return self.needs
        self.note_secrets(_keys_of(node))
        self.note_sources(node, graph)
        if skill == FETCHER:
            self.fetch(node, graph)
        elif skill == EXTENSION:
            self.callee(self.text(node, "extension"))
        elif skill in (TASK, SUSPEND, RESUME) and (task := self.text(node, "task")):
            self.http_task(node) if task == HTTP_TASK else self.task(task)
        if skill in (SUSPEND, RESUME):
            self.needs.own, self.needs.suspends = CallEffect("human", skill == RESUME), skill == SUSPEND
        elif self.needs.files:
            self.needs.own = CallEffect("read")
        return self.needs

    def flow(self, flow: Flow) -> Needs:
        self.note_secrets(flow.setting_keys)
        for process in sorted(flow.processes):
            if process.startswith(FLOW_PREFIX):
                self.callee(process)
            elif process != HTTP_TASK:
                self.task(process)
        for method, host in flow.http_calls:
            self.http(HTTP_TASK, method, host_of((host or "").strip()), None)
        if flow.reads_files or flow.writes_files:
            self.needs.files.update(map(self.masked, flow.reads_files | flow.writes_files))
            self.needs.own = CallEffect("write", single_shot=True) if flow.writes_files else CallEffect("read")
        return self.needs

    def fetch(self, node: Node, graph: Graph) -> None:
        for name in node.lines("dictionary"):
            dictionary = graph.find(self.filled(name).strip())
            provider = graph.find(self.text(dictionary, "provider")) if dictionary else None
            if dictionary and provider:
                self.note_secrets(_keys_of(dictionary) | _keys_of(provider))
                method, url, declared = (self.text(provider, key) for key in ("method", "url", "effect"))
                self.http(provider.alias, method or None, host_of(url), declared)

    def http_task(self, node: Node) -> None:
        known: dict[str, str | None] = {"method": "GET", "host": None}
        for mapping in filter(None, (parsed_mapping(self.filled(line)) for line in node.lines("input"))):
            if mapping.target == "*":
                known = dict.fromkeys(known)
            elif mapping.target in known:
                known[mapping.target] = self.constant(mapping.source)
        self.http(HTTP_TASK, known["method"], host_of((known["host"] or "").strip()), None)

    def constant(self, source: Source) -> str | None:
        if not (isinstance(source, Constant) and source.body.is_fixed and source.kind in ("text", "map")):
            return None
        value = source.body.text if source.kind == "text" else self.callees.setting(source.body.text.strip())
        return value if type(value) is str else None

    def http(self, target: str, method: str | None, host: str | None, declared: str | None) -> None:
        verdict, shown = call_kind("http").effect(Callee(target, declared, method, host)), host and self.masked(host)
        for name, value in self.secret_values():
            if host and host in (host_of(value), host_of(f"http://{value}"), host_of(f"http://[{value}]")):
                shown = f"${{{name}}}"
        remote = not is_loopback(host)
        self.needs.calls.append(Outcall(target, verdict, True, method and self.masked(method), shown, remote))

    def task(self, name: str) -> None:
        self.needs.calls.append(
            Outcall(self.masked(name), call_kind("task").effect(Callee(name, self.callees.task_effect(name))))
        )

    def callee(self, name: str) -> None:
        if name:
            self.needs.callees[name] = self.masked(name)

    def note_sources(self, node: Node, graph: Graph) -> None:
        for move in behaviour_of(node, graph).moves:
            for steps, _ in move.uses:
                if steps and (holder := graph.find(str(steps[0]))) and holder.skill is None:
                    self.note_secrets(_keys_of(holder))
            for source in walk_source(move.source) if move.source else ():
                if isinstance(source, Constant) and source.kind in ("file", "classpath"):
                    self.needs.files.add(split_file_mode(source.body.text.strip())[1])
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

    def text(self, node: Node, key: str) -> str:
        return self.filled(node.text(key)).strip()

    def filled(self, text: str) -> str:
        return fill_settings(text, self.callees.setting) if "${" in text else text


def _keys_of(node: Node) -> frozenset[str]:
    """The keys of every `${…}` in the node."""
    if "setting_keys" not in node.derived:
        keys: set[str] = set()
        pending: list[Value] = [node.properties]
        while pending:
            value = pending.pop()
            if type(value) is str:
                keys.update(setting_keys(value))
            elif type(value) in (list, dict):
                pending += value.values() if type(value) is dict else value
        node.derived["setting_keys"] = frozenset(keys)
    found: frozenset[str] = node.derived["setting_keys"]
    return found

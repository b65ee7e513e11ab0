"""A call as the queue keeps it, with the graphs and flows that it can reach as they were when it was accepted.

Graphs are kept as written, so the queue holds no value of the configuration and no secret of the workspace.
"""

from __future__ import annotations

import json
from dataclasses import replace
from typing import NamedTuple

from engine.analysis.contracts import effects_of
from engine.base.errors import Problem
from engine.base.exact_json import dump_exact, load_exact
from engine.base.losses import Losses
from engine.language.dialects import DIALECTS
from engine.language.model import Graph
from engine.runs.record import Launch
from engine.runs.replay.plain_values import Fields, dump_graph, dump_problem, load_graph, load_problem, optional
from engine.runtime.flows import Flow
from engine.runtime.program import Program
from engine.runtime.scopes import Wakeup
from engine.workspace.graphs import GraphFile
from engine.workspace.workspace import Workspace

VERSION = 2
_WITHOUT_LOSSES = 1  # such a request keeps the older version, which servers not yet upgraded can run
NOTHING = ""  # the request of a run that only marks a time in the queue
NEWER = "queued-by-newer"


class Request(NamedTuple):
    launch: Launch
    library: AsAccepted


def dump_request(launch: Launch, workspace: Workspace) -> str:
    graph_id, callees = launch.program.graph_id, workspace.callees()
    graphs = {graph_id: workspace.graphs.deployed(graph_id).graph}
    flows: dict[str, Flow] = {}

    def graph(name: str) -> Graph | None:
        found = graphs.get(name) or callees.graph(name)
        return found and graphs.setdefault(name, found)

    def flow(name: str) -> Flow | None:
        found = callees.flow(name)
        return found and flows.setdefault(name, found)

    effects_of(graphs[graph_id], replace(callees, graph=graph, flow=flow))  # for what it looks up on the way
    request = {
        "graph_id": graph_id,
        "mercury": workspace.config.dialect.name,
        "graphs": {name: dump_graph(each) for name, each in graphs.items()},
        "flows": {name: {"file": each.file_name, "text": each.text} for name, each in flows.items()},
        "state": {name: launch.state[name] for name in ("input", "model", "output")},
        "wakeup": optional(list, launch.wakeup),
        "refusal": optional(dump_problem, launch.refusal),
        "caller": launch.caller,
        "trace_headers": launch.trace_headers,
    }
    if launch.losses:
        request["losses"] = launch.losses.to_json()
    version = VERSION if launch.losses else _WITHOUT_LOSSES
    return json.dumps({"version": version, "request": dump_exact(request)}, separators=(",", ":"))


def load_request(text: str, workspace: Workspace) -> Request:
    stored = json.loads(text)
    if stored["version"] > VERSION:
        raise Problem(NEWER, "A newer minigraph-mcp accepted this run", "Upgrade this server.", status=503)
    saved = load_exact(stored["request"])
    library = AsAccepted(saved, workspace)
    program = library.program(saved["graph_id"])
    launch = Launch("deployed", program, program.initial_state | saved["state"], caller=saved["caller"])
    launch.wakeup = optional(lambda parts: Wakeup(*parts), saved["wakeup"])
    launch.refusal = optional(load_problem, saved["refusal"])
    launch.trace_headers = saved.get("trace_headers")
    launch.losses = optional(Losses.from_json, saved.get("losses"))
    return Request(launch, library)


class AsAccepted:
    """A library. A graph whose id only the run works out cannot be known beforehand, so it is today's."""

    def __init__(self, saved: Fields, workspace: Workspace) -> None:
        self._saved = saved
        self._workspace = workspace
        self._dialect = DIALECTS[saved["mercury"]]

    def program(self, graph_id: str) -> Program:
        workspace, saved = self._workspace, self._saved["graphs"].get(graph_id)
        if saved is None or self._is_still_deployed(graph_id, saved):  # then it is compiled already
            return workspace.program(graph_id)
        return GraphFile(graph_id, load_graph(saved), workspace.context._replace(dialect=self._dialect)).program()

    def flow(self, flow_id: str) -> Flow:
        workspace, saved = self._workspace, self._saved["flows"].get(flow_id)
        if saved is None:
            return workspace.flow(flow_id)
        from engine.runtime.flows.loading import load_flow  # brings in YAML

        return load_flow(saved["text"], saved["file"], workspace.ports.setting, workspace.limits, self._dialect)

    def _is_still_deployed(self, graph_id: str, saved: Fields) -> bool:
        graph = self._workspace.callees().graph(graph_id)
        # As text, because Python takes 1, 1.0 and true for equal.
        is_same = graph is not None and repr(dump_graph(graph)) == repr(saved)
        return is_same and self._dialect is self._workspace.config.dialect

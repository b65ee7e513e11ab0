"""One workspace folder, opened: its configuration, files, database and ports."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.language.model import Graph, Node
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import Context
from engine.runtime.program import Program
from engine.workspace.adapters.live import LivePorts
from engine.workspace.config import Config
from engine.workspace.config_reader import config_from, load_config, require_known_environment
from engine.workspace.flows import Flows
from engine.workspace.folders import Stamp, stamp_of
from engine.workspace.graphs import Graphs
from engine.workspace.location import CONFIG_FILE, ENV_VARIABLE
from engine.workspace.production_config import faults_of_change
from engine.workspace.storage.database import Database

if TYPE_CHECKING:
    from engine.analysis.checks import Environment
    from engine.analysis.contracts import Callees
    from engine.runtime.flows import Flow
    from engine.workspace.adapters.outside.connections import Connect


class Workspace:
    """Opening one writes nothing."""

    def __init__(self, root: Path, connect: Connect | None = None, config_source: bytes | None = None) -> None:
        """`connect` is the client for the servers under `[mcp]`. Raises Problem for an unknown environment.

        `config_source` stands in for minigraph.toml until the first `refresh`.
        """
        self.root = root
        self.env = os.environ.get(ENV_VARIABLE) or None  # the NAME of the [env.NAME] in use
        self.database_path = root / ".minigraph" / "state.db"
        self.database = Database(self.database_path)
        self.ports = LivePorts(root, lambda: self.config, connect)
        self.is_production = False
        self.config_faults: list[Problem] = []  # in production, why the file as it is now has not been taken up
        self.on_config_faults: Callable[[list[Problem]], None] = lambda faults: None  # told when they change
        self._config_stamp: Stamp | None = None
        self._must_reread = config_source is not None
        self._config_path = str(root / CONFIG_FILE)
        self._masked_values: dict[str, str] = {}
        self._adopt(self._read() if config_source is None else config_from(root, config_source, self.env))
        require_known_environment(self.config)

    @property
    def limits(self) -> Limits:
        return self.config.limits

    @property
    def context(self) -> Context:
        """For lowering a graph of this workspace."""
        return Context(self.limits, self.ports.setting, self.config.dialect)

    def enter_production(self) -> None:
        """From now on it serves callers who are no authors, and has no shipped examples and no demo API."""
        self.is_production, self.ports.has_demo = True, False
        self._adopt(self.config)

    def refresh(self) -> None:
        """Notice a changed minigraph.toml. Every way in calls this once for each request.

        Production keeps its last good configuration: closing the network would fail the runs under way for good.
        """
        if stamp_of(self._config_path) == self._config_stamp and not self._must_reread:
            return
        saved = self._read()
        faults = faults_of_change(self.config, saved) if self.is_production else []
        if not faults:
            self._adopt(saved)
        before, self.config_faults = self.config_faults, faults
        if list(map(str, faults)) != list(map(str, before)):
            self.on_config_faults(faults)

    def program(self, graph_id: str) -> Program:
        return self.graphs.program(graph_id)

    def flow(self, flow_id: str) -> Flow:
        return self.flows.flow(flow_id)

    def task_effect(self, name: str) -> str | None:
        task = self.config.tasks.get(name) or self.ports.outside.describe(name)
        return task.effect if task else None

    def plan(self, graph: Graph) -> GraphPlan:
        """Of a graph as it is written. Reading a plan is no reason to start the demo API, so its port is left out."""
        return GraphPlan(graph, self.context._replace(setting=self.config.setting))

    def callees(self) -> Callees:
        """What deriving a graph's effects needs to know."""
        from engine.analysis.contracts import Callees

        flows = cache(self.flows.loaded)
        return Callees(
            graph=self._readable_graph,
            flow=lambda flow_id: flows().get(flow_id),
            task_effect=self.task_effect,
            is_outside=self.ports.outside.has,
            setting=self.ports.setting,
            secret_names=self.config.secret_names,
            limits=self.limits,
            dialect=self.config.dialect,
        )

    def environment(self, *also_deployed: str) -> Environment:
        """What checking a graph needs to know."""
        from engine.analysis.checks import Environment
        from engine.analysis.contracts import effects_of

        def single_shot(graph: Graph, node: Node) -> bool:
            return effects_of(graph, self.callees(), only=node.alias).single_shot

        def stays_local(graph: Graph, node: Node) -> bool:
            effects = effects_of(graph, self.callees(), only=node.alias)
            return bool(effects.nodes[node.alias].hosts) and not (effects.open_world or effects.writes)

        return Environment(
            tasks=cache(self.ports.task_names),
            graphs=cache(lambda: {*self.graphs.deployed_ids(), *also_deployed}),
            flows=cache(self.flows.loaded),
            setting=self.ports.setting,
            limits=self.limits,
            dialect=self.config.dialect,
            single_shot=single_shot,
            stays_local=stays_local,
            has_feature=self.ports.has_feature,
            flow_failure=cache(self.flows.failure),
            describe_task=self.ports.outside.describe,
            deployed=self._readable_graph,
            python=self.ports.python,
            portable=self.config.portable,
        )

    async def aclose(self) -> None:
        await self.ports.aclose()
        await self.database.aclose()

    def _read(self) -> Config:
        self._config_stamp = stamp_of(self._config_path)
        config = load_config(self.root, self.env)
        self._must_reread = config.is_provisional
        return config

    def _adopt(self, config: Config) -> None:
        self.config = config
        secrets, private = self.config.secrets(), self.config.private_values()
        if self.config.problems:  # what was masked before the mistake is still in instances, runs and tasks
            private = self._masked_values | private
        self._masked_values = private | secrets
        self.masker = Masker(secrets, private)
        self.ports.outside.notice_changes()
        # Graphs and flows have the configuration compiled in, so they start afresh with it.
        self.graphs = Graphs(self.root, self.context, with_examples=not self.is_production)
        self.flows = Flows(self.root, self.limits, self.ports.setting, self.config.dialect, not self.is_production)

    def _readable_graph(self, graph_id: str) -> Graph | None:
        try:
            return self.graphs.deployed(graph_id).graph
        except Problem:
            return None

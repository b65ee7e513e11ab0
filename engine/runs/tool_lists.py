"""Checks and effects cannot wait for anything, so other servers are asked about their tools beforehand."""

from collections.abc import Collection

from engine.language.model import Graph
from engine.runs.long_work import run_unblocking
from engine.workspace.workspace import Workspace


async def learn_tools(workspace: Workspace, graph: Graph, mocked: Collection[str] = ()) -> None:
    """Start the servers whose tools the graph may call, also through other graphs and flows, and no others."""
    if not workspace.config.services.servers:
        return
    from engine.analysis.contracts import effects_of

    callees = workspace.callees()
    effects = await run_unblocking(graph, lambda: effects_of(graph, callees, mocked=mocked))
    await workspace.ports.outside.learn({task for node in effects.nodes.values() for task in node.tasks})

"""What one edit did to a draft, and so which part of it is worth a second look."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from engine.analysis.flow.routes import Link
from engine.language.model import Graph
from engine.language.plan.node_plan import NodePlan


class Change(NamedTuple):
    written: set[str]  # nodes that were created or updated
    deleted: set[str]
    connected: set[Link]

    @classmethod
    def between(cls, before: Graph, after: Graph) -> Change:
        written = {key for key, node in after.nodes.items() if before.nodes.get(key) is not node}
        return cls(
            written, before.nodes.keys() - after.nodes.keys(), after.connections.keys() - before.connections.keys()
        )

    def affected(self, plans: dict[str, NodePlan]) -> set[str]:
        """The edited nodes, those that name them, and the Dictionaries and Providers that any of them uses."""
        edited = self.written | self.deleted
        keys = edited | {key for key, node in plans.items() if not edited.isdisjoint(node.names)} if edited else set()
        for _ in ("dictionaries", "providers"):
            keys |= {key for user in keys if user in plans for key in plans[user].uses}
        return keys.union(*self.connected)

    def leads_to(self, plans: dict[str, NodePlan]) -> Iterable[str]:
        """Where a run may now go differently."""
        callers = (key for key, node in plans.items() if node.executes and not self.written.isdisjoint(node.executes))
        return (*self.written, *(callers if self.written else ()), *(target for _, target in self.connected))

    def moves_the_walk(self, graph: Graph, plans: dict[str, NodePlan]) -> bool:
        """False for a removal, which only leaves something lacking, and for a node that nothing leads to yet."""
        if self.connected or not self.written:
            return bool(self.connected)
        return (
            "root" in self.written
            or not self.written.isdisjoint([target for _, target in graph.connections])
            or any(not self.written.isdisjoint(node.mentioned) for node in plans.values())
        )

"""The control flow of a graph: its routes, with the forks and the stalls that follow from them."""

from functools import cached_property, lru_cache

from engine.analysis.flow.branches import Branches
from engine.analysis.flow.routes import Link, Routes
from engine.analysis.flow.stalls import Stall, find_stalls
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import Route


class ControlFlow(Routes):
    @cached_property
    def branches(self) -> Branches:
        return Branches(self)

    @cached_property
    def stalls(self) -> list[Stall]:
        return find_stalls(self)


def control_flow_of(graph_plan: GraphPlan) -> ControlFlow:
    """The ways that the author means runs to take. It assumes that every `for_each` has an item."""
    return _remembered(tuple([plan.route for plan in graph_plan.nodes.values()]), tuple(graph_plan.graph.connections))


def every_way_through(graph_plan: GraphPlan) -> ControlFlow:
    """The same, with the way on that an empty `for_each` takes. Connections are in the order of their names."""
    routes = (plan.route for plan in graph_plan.nodes.values())
    widened = [route._replace(falls=True) if route.falls_if_empty else route for route in routes]
    return ControlFlow(widened, sorted(graph_plan.graph.connections))


@lru_cache(maxsize=3)
def _remembered(routes: tuple[Route, ...], links: tuple[Link, ...]) -> ControlFlow:
    """Most edits leave the flow as it was, and the rest compare it with the one before."""
    return ControlFlow(routes, links)

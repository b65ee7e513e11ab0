"""The checker's rules, by what each needs to see. A rule is a file in `rules/` that registers itself here.

Severities, and which of two findings on a line wins, are in catalog/checks.json.
"""

import pkgutil
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import Generic, NamedTuple, TypeVar

from engine.analysis.checks.finding import Report
from engine.analysis.checks.review import Review
from engine.analysis.shape import SHAPES_KEPT, Shape
from engine.language.plan.node_plan import NodePlan

Check = TypeVar("Check", bound=Callable[..., Iterable[Report]])


class Rule(NamedTuple, Generic[Check]):
    check: Check
    when: Callable[[Shape], object] | None  # which nodes can have this mistake; it spares the others the check


class Rules(Generic[Check]):
    """Rules that take the same arguments. Use one as a decorator to add a rule."""

    def __init__(self) -> None:
        self.all: list[Rule[Check]] = []
        self.codes: set[str] = set()
        self.for_shape = lru_cache(maxsize=SHAPES_KEPT)(self._choose)

    def __call__(
        self,
        *codes: str,
        when: Callable[[Shape], object] | None = None,
        hides_the_walk: Iterable[str] = (),
        names_other_nodes: bool = False,
    ) -> Callable[[Check], Check]:
        """`codes` are all that the rule reports.

        hides_the_walk: those of them that leave open where the walk would go or what it would write.
        names_other_nodes: its messages list other nodes, so an edit can reword one without bringing anything new.
        """

        def register(check: Check) -> Check:
            self.all.append(Rule(check, when))
            self.for_shape.cache_clear()
            self.codes.update(codes)
            HIDING_THE_WALK.update(hides_the_walk)
            ONCE_FOR_A_NODE.update(codes if names_other_nodes else ())
            return check

        return register

    def _choose(self, shape: Shape) -> list[Check]:
        return [check for check, when in self.all if when is None or when(shape)]


HIDING_THE_WALK: set[str] = set()
ONCE_FOR_A_NODE: set[str] = set()

# The plan of one node with a role is enough, so the reports are kept with that plan.
node_rule: Rules[Callable[[NodePlan], Iterable[Report]]] = Rules()
# It also needs the workspace, or the nodes that this one names or is named by.
neighbour_rule: Rules[Callable[[Review, NodePlan], Iterable[Report]]] = Rules()
graph_rule: Rules[Callable[[Review], Iterable[Report]]] = Rules()
# These two follow the walk, so they run only while no finding hides it.
flow_rule: Rules[Callable[[Review], Iterable[Report]]] = Rules()
live_node_rule: Rules[Callable[[Review, NodePlan], Iterable[Report]]] = Rules()


@cache
def load_rules(package: str) -> None:
    """Import every module of the package, in the order of their names."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")

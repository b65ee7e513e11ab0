"""Which lines of one version its plays came to."""

from engine.base.errors import Site
from engine.base.values import Value
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import NEXT, If
from engine.runs.execution import Execution
from engine.runs.record import RunRecord


class Reach:
    def __init__(self) -> None:
        self._nodes: set[str] = set()  # keys
        self._sites: set[Site] = set()  # lines that wrote, decided, warned or failed
        self._passed: set[Site] = set()  # IFs that went on to the next line

    def watch(self, execution: Execution) -> None:
        assert execution.run.log is not None
        execution.run.log.witness = self._witness

    def note(self, record: RunRecord) -> None:
        assert record.log is not None
        self._nodes |= {alias.lower() for alias in record.log.coverage.nodes}
        self._sites |= {Site(each.node, each.line) for each in record.warnings}
        if problem := record.outcome.problem:
            self._sites.add(Site(problem.node or "", problem.line or ""))

    def add(self, other: "Reach") -> None:
        self._nodes |= other._nodes
        self._sites |= other._sites
        self._passed |= other._passed

    def used_nodes(self, graph_plan: GraphPlan) -> set[str]:
        """The keys of those that were walked, and of the Dictionaries, Providers, modules and data that they use."""
        used = set(self._nodes)
        for key in self._nodes & graph_plan.nodes.keys():
            plan = graph_plan.nodes[key]
            borrowed = [*plan.modules, *(each for fetch in plan.fetches for each in fetch[:2] if each)]
            used |= {each.key for each in borrowed}
            named = (graph_plan.nodes.get(name) for each in (plan, *borrowed) for name in each.names)
            used |= {each.key for each in named if each and each.node.skill is None and not each.entries}
        return used

    def missed_lines(self, plan: NodePlan) -> set[str]:
        """Of a node that was used: the statements and mappings that a jump, a failure or an empty loop passed by."""
        missed, is_open = set(), True
        for entry in (*plan.lines("mapping"), *plan.statements):
            if _leaves_a_mark(entry):
                is_open = entry.site in self._sites
            if not is_open:
                missed.add(entry.line)
            if isinstance(entry.statement, If):
                is_open = entry.site in self._passed
        return missed

    def _witness(self, kind: str, graph: str | None, site: Site, subject: str, value: Value) -> None:
        if graph is None:
            self._sites.add(site)
            if kind == "decision" and subject.lower() == NEXT:
                self._passed.add(site)


def _leaves_a_mark(entry: Entry) -> bool:
    """A mapping whose source has no value may write nothing, and so is judged by the line before it."""
    return isinstance(entry.statement, If) or (bool(entry.writes) and entry.source is None)

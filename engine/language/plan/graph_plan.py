"""The plan of a whole graph. Each node is lowered when it is first asked for, and then kept beside the node."""

from copy import copy
from functools import cached_property
from typing import Any

from engine.language.dialects import DIALECTS, Dialect
from engine.language.model import Graph, Node
from engine.language.plan.keys import Keys
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, Context, NodePlan, Role
from engine.language.plan.schema_node import has_schema, with_schema
from engine.language.plan.skills import ROLES, role_of
from engine.language.settings import fill_settings

DIALECT_KEY = "mercury"  # a property of root

_PLANS_KEPT = 3  # for one version of a node: say, for the checker, for a picture and for a run
_TELLTALES = {DICTIONARY: ("provider", "input", "output"), PROVIDER: ("url", "method", "input")}
_RESOLVED = Context()


class GraphPlan:
    """Nothing here raises on a faulty graph: a mistake is kept with the line or the node that it fails."""

    def __init__(self, graph: Graph, context: Context = _RESOLVED) -> None:
        self.graph, self.context = graph, context
        root = graph.nodes.get("root")
        self.named_dialect = DIALECTS.get(self._filled(root.text(DIALECT_KEY))) if root else None
        self.dialect: Dialect = self.named_dialect or context.dialect
        self.derived: dict[str, Any] = {}  # room for what others work out from the whole plan

    @property
    def names_unknown_dialect(self) -> bool:
        root = self.graph.nodes.get("root")
        return root is not None and self.named_dialect is None and DIALECT_KEY in root.properties

    def of(self, node: Node) -> NodePlan:
        """The plan of a node as the walk meets it, with the lines that it borrows."""
        plan: NodePlan | None = node.derived.get("self-contained plan")
        if plan is not None and plan.dialect is self.dialect and plan.limits is self.context.limits:
            return plan
        plan = self._lowered(node, role_of(self.skill_of(node)))
        if plan.uses:
            return self._linked(plan)
        if not plan.depends_on_settings and "${" not in (node.skill or ""):  # most nodes, and each edit asks for all
            node.derived["self-contained plan"] = plan
        return plan

    @cached_property
    def nodes(self) -> dict[str, NodePlan]:
        """By key. A node with no skill gets its role from how it is used, or else from its type and properties."""
        nodes, of = self.graph.nodes, self.of
        plans = {key: of(node) for key, node in nodes.items() if node.skill is not None}
        plain = [node for node in nodes.values() if node.skill is None]
        used = {key for fetcher in plans.values() if fetcher.uses for key in fetcher.dictionaries}
        providers = set()
        for node in plain:
            if (node.key in used and "url" not in node.properties) or _looks_like(node, DICTIONARY):
                plans[node.key] = self.alone(node, DICTIONARY)
                providers.add(plans[node.key].text("provider").lower())
        for node in plain:
            if node.key not in plans:
                is_provider = node.key in providers or _looks_like(node, PROVIDER)
                plans[node.key] = self.alone(node, PROVIDER) if is_provider else of(node)
        return {key: plans[key] for key in nodes}

    @cached_property
    def by_alias(self) -> dict[str, NodePlan]:
        """By exact spelling, as the state has them."""
        return {plan.alias: plan for plan in self.nodes.values()}

    @cached_property
    def users(self) -> dict[str, list[NodePlan]]:
        """For each Dictionary, Provider and executed node, the nodes that use it."""
        users: dict[str, list[NodePlan]] = {}
        for plan in self.nodes.values():
            for key in plan.uses:
                users.setdefault(key, []).append(plan)
        return users

    @cached_property
    def read_heads(self) -> set[Keys]:
        """The first two keys of every path that some line reads."""
        return {read.keys[:2] for plan in self.nodes.values() for entry in plan.entries for read in entry.reads}

    def is_read(self, alias: str, key: str) -> bool:
        """Whether some line reads this key of a node, by its own path or as a part of the whole node."""
        return not self.read_heads.isdisjoint([(alias, key), (alias,)])

    def skill_of(self, node: Node) -> str | None:
        skill = node.skill
        return self._filled(skill) if skill and "${" in skill else skill

    def alone(self, node: Node, role: str) -> NodePlan:
        """The node's own lines, read as those of this role."""
        return self._lowered(node, ROLES[role])

    def _filled(self, text: str) -> str:
        return fill_settings(text, self.context.setting) if self.context.setting and "${" in text else text

    def _lowered(self, node: Node, declaration: Role) -> NodePlan:
        if self.dialect.declared_schemas and has_schema(node):
            declaration = with_schema(declaration, node.key == "root")
        known: tuple[NodePlan, ...] = node.derived.get("plans", ())
        for plan in known:
            if plan.fits(declaration, self.dialect, self.context):
                return plan
        plan = NodePlan(node, declaration, self.dialect, self.context)
        node.derived["plans"] = (plan, *known[: _PLANS_KEPT - 1])  # replaced whole, as another thread may be reading
        return plan

    def _linked(self, alone: NodePlan) -> NodePlan:
        """A copy of the plan with what it borrows. It stands for as long as the nodes that it uses stay the same."""
        if alone.declaration.link is None:
            return alone
        plan = copy(alone)
        alone.declaration.link(plan, self)
        known: NodePlan | None = alone.derived.get("linked")
        if known is not None and _borrowed(known) == _borrowed(plan):
            return known
        plan.derived = {}
        alone.derived["linked"] = plan
        return plan


def _borrowed(plan: NodePlan) -> list[object]:
    problems = (*plan.refusals, *(fetch.problem for fetch in plan.fetches))
    return [*plan.modules, *(fetch[:2] for fetch in plan.fetches), *map(str, problems)]


def _looks_like(node: Node, role: str) -> bool:
    """The type alone is not enough: it may be the author's word for their own data."""
    return not node.properties.keys().isdisjoint(_TELLTALES[role]) and role.lower() in map(str.lower, node.types)

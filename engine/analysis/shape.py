"""What kind of node a plan is, in the few terms that decide which rules and which differences can apply to it.

Most nodes of a graph have one of a few shapes, so the rules for each shape are chosen once.
"""

from dataclasses import dataclass
from functools import lru_cache

from engine.language.dialects import Dialect
from engine.language.plan.node_plan import NodePlan

SHAPES_KEPT = 1_000


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """A flag that is named like a list of the plan says whether that list has anything in it."""

    role: str
    dialect: Dialect
    properties: tuple[str, ...]  # the keys, also of those that the role does not act on
    by_key: tuple[str, ...]  # the keys of those that it does
    kinds: frozenset[type]  # of its statements
    has_skill: bool
    has_dotted_keys: bool
    has_faulty_line: bool
    calls_plugins: bool
    writes_output: bool
    has_dollar: bool  # in one of its properties, so that it may have a query or a setting
    has_braces: bool
    has_progress_braces: bool
    entries: bool
    mappings: bool
    statements: bool
    expanded: bool
    repeated: bool  # statements that its for_each repeats
    iterates: bool
    naming: bool
    reads_nodes: bool
    resets: bool
    executes: bool
    dictionaries: bool
    uses: bool
    calls: bool
    refusals: bool
    python: bool
    python_lacks_run: bool  # it has what looks like code, and no server to run its task


_shared = lru_cache(maxsize=SHAPES_KEPT)(Shape)  # nodes of one shape share one object, which is quick to look up


def shape_of(plan: NodePlan) -> Shape:
    shape: Shape | None = plan.derived.get("shape")
    if shape is None:
        text = plan.node.all_text()
        shape = plan.derived["shape"] = _shared(
            plan.role,
            plan.dialect,
            tuple(plan.properties),
            tuple(plan.by_key),
            plan.kinds,
            plan.node.skill is not None,
            plan.properties is not plan.node.properties,
            plan.has_faulty_line,
            plan.calls_plugins,
            plan.writes_output,
            "$" in text,
            "{" in text,
            "{" in plan.progress,
            bool(plan.entries),
            bool(plan.mappings),
            bool(plan.statements),
            bool(plan.expanded),
            bool(plan.blocks.repeated),
            plan.iterates,
            bool(plan.naming),
            plan.reads_nodes,
            bool(plan.resets),
            bool(plan.executes),
            bool(plan.dictionaries),
            bool(plan.uses),
            bool(plan.calls),
            bool(plan.refusals),
            plan.python is not None,
            plan.python_lacks_run and not plan.server,
        )
    return shape

"""Formulas kept in node properties, as in `COMPUTE: x -> {rules.formula}`.

Text is pasted into an expression only if it can be nothing but the author's own, so data never becomes code.
"""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from engine.base.errors import Problem
from engine.base.values import Value
from engine.language.dialects import Dialect
from engine.language.expressions import Expression, parse_pasted
from engine.language.expressions.tokens import arithmetic_text
from engine.language.mappings import RESERVED_PROPERTIES
from engine.language.model import Graph, Node
from engine.language.paths import Path, Step, parse_path
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.templates import is_logical, scan_variables

Steps = tuple[Step, ...]

_WRITTEN_BY_SKILLS = frozenset({"result", "decision", "delay", "stack", "header", "target"})
_TARGETS: WeakKeyDictionary[Graph, dict[Step, set[Steps]]] = WeakKeyDictionary()


def parse_in_graph(entry: Entry, graph: Graph, dialect: Dialect) -> Expression | None:
    """The line's expression as it runs in this graph, with its formulas pasted in. None if it does not parse."""
    formulas = find_formulas(entry.formula, graph, dialect)
    try:
        return parse_pasted(entry.formula, formulas) if formulas else entry.expression
    except Problem:
        return None


def find_formulas(text: str, graph: Graph, dialect: Dialect) -> dict[str, str]:
    """The formula for each variable of the expression that names one, by the variable's key."""
    if dialect.checked_text_variables or is_logical(text):
        return {}
    formulas = {}
    for variable in scan_variables(text):
        node = graph.find(variable.key.partition(".")[0])
        if node is not None and (path := parse_path(variable.key)) and path.steps[0] == node.alias:
            value = _property(node, path)
            is_formula = type(value) is str and value.strip() and arithmetic_text(value) is None
            if is_formula and not _can_be_written(node, path, graph):
                formulas[variable.key] = value
    return formulas


def _property(node: Node, path: Path) -> Value:
    """What a fresh state holds at the path. A property with dots in its name nests there."""
    steps = path.steps[1:]
    if not steps or (node.skill is not None and steps[0] in RESERVED_PROPERTIES):
        return None
    for name, value in node.properties.items():
        named = parse_path(name)
        if named is not None and steps[: len(named.steps)] == named.steps:
            return Path("", steps[len(named.steps) :]).find(value)
    return None


def _can_be_written(node: Node, path: Path, graph: Graph) -> bool:
    if node.skill is not None and path.steps[1] in _WRITTEN_BY_SKILLS:
        return True
    if graph not in _TARGETS:
        by_owner: dict[Step, set[Steps]] = {}
        for target in filter(None, map(parse_path, _targets(graph))):
            by_owner.setdefault(target.steps[0], set()).add(target.steps)
        _TARGETS[graph] = by_owner
    return any(_meet(target, path.steps) for target in _TARGETS[graph].get(node.alias, ()))


def _meet(target: Steps, steps: Steps) -> bool:
    """Whether one path leads into the other. An append never lands on an item that is already there."""
    return all(left == right for left, right in zip(target, steps, strict=False))


def _targets(graph: Graph) -> Iterator[str]:
    plans = GraphPlan(graph).nodes.values()
    return (entry.target for plan in plans for entry in plan.mappings if entry.place == "state")

"""The name of a Python step: one that a task has, or that another step of the graph has for other code."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import graph_rule, neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.node_plan import NodePlan
from engine.language.python_code import name_taken


@neighbour_rule("python-name-taken", when=lambda node: node.python)
def python_name_taken(review: Review, plan: NodePlan) -> Iterator[Report]:
    if (name := plan.text("task")) in review.tasks:
        problem = name_taken(name)
        yield report_line(plan.lines("task")[0], "python-name-taken", problem.message, problem.fix)


@graph_rule("python-name-shared")
def python_name_shared(review: Review) -> Iterator[Report]:
    first_named: dict[str, tuple[str, str]] = {}
    for plan in review.nodes.values():
        if plan.python is not None:
            alias, code = first_named.setdefault(plan.python.name, (plan.alias, plan.python.code))
            if code != plan.python.code:
                message = (
                    f"{alias} has other code under the name {clip(plan.python.name)}. A mock would answer for both"
                )
                yield report_line(plan.lines("task")[0], "python-name-shared", message, "Give each its own task name.")

"""A query's list that a later line takes for its one match, as it could in 4.11."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.expressions.tree import Alone
from engine.language.plan.keys import meet
from engine.language.plan.lone_matches import is_indefinite
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.uses import Line, Use, uses_of
from engine.language.sources import PathRead, Query


@live_node_rule("list-as-item", when=lambda node: node.dialect.indefinite_queries_give_lists)
def list_as_item(review: Review, plan: NodePlan) -> Iterator[Report]:
    for position, entry in enumerate(plan.steps):
        if type(entry.source) is not Query or entry.key == "for_each" or "[" in entry.target:
            continue
        line = Line(plan, position, entry)
        if line.appends or not line.written or not is_indefinite(entry.source):
            continue
        uses, path = uses_of(review.graph_plan), ".".join(line.written)
        mistaken = [use for use in uses.of(line) if use.path == line.written and _wants_one_item(use, path)]
        others = (each.written for each in uses.lines if each != line)
        if not mistaken or any(written and meet(written, line.written) for written in others):
            continue
        for use in mistaken:
            reader, meant = use.line.entry, use.read.path.replace(path, f"{path}[0]", 1)
            message = f"{clip(path)} is a list even with one match, because it comes from {clip(entry.source.text)}"
            fix = f"For the first match, write {clip(meant)}."
            yield report_line(reader, "list-as-item", message, fix, reader.with_source(use.read.path, meant))


def _wants_one_item(use: Use, path: str) -> bool:
    """Whether it reads a key of the list, or calculates with the whole of it."""
    read, expression = use.read, use.line.entry.expression
    if type(read.source) is not PathRead:
        return False
    if read.path == path and expression is not None:
        return any(type(each.term) is Alone and each.variable.key == path for each in expression.bindings)
    return read.path.startswith(f"{path}.")

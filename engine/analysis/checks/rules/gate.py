"""The rules that `run` itself checks first."""

from collections.abc import Iterator
from dataclasses import replace

from engine.analysis.checks.finding import MORE_EDITS, Report, report_line, report_node
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.base.errors import Problem
from engine.language.empty_values import without_empty
from engine.language.graph.gate import root_and_end_problems, run_problems
from engine.language.graph.resolve import missing_setting, resolve_graph
from engine.language.model import Graph, Node
from engine.language.plan.entry import script_line
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import Context, NodePlan


@graph_rule(
    "missing-root-or-end",
    "missing-setting",
    "bad-suspend",
    "bad-target",
    "idle-task",
    "bad-async",
    "bad-progress",
    "unset-setting",
    "bad-mapping",
    "bad-precision",
    hides_the_walk=["missing-root-or-end", "bad-suspend"],
)
def gate(review: Review) -> Iterator[Report]:
    for problem in root_and_end_problems(review.graph):
        yield Report(problem.code, problem.node or "", problem.message, problem.fix, awaits=problem.node or "")
    resolved: dict[str, Node] = {}
    for key, plan in review.nodes.items():
        if _needs_resolving(plan):
            try:
                alone = resolve_graph(Graph({key: plan.node}), review.environment.setting, plan.limits, plan.dialect)
                resolved |= alone.nodes
                yield from _dropped_reports(plan, alone.nodes[key])
            except Problem as unset:
                yield Report("missing-setting", plan.alias, unset.message, unset.fix, unset.line or "")
    graph = replace(review.graph, nodes=review.graph.nodes | resolved) if resolved else review.graph
    for problem in run_problems(GraphPlan(graph, Context(review.environment.limits, None, review.graph_plan.dialect))):
        plan = review.nodes[(problem.node or "").lower()]
        review.kept.setdefault("refused before a run", set()).add((problem.code, plan.key))
        if problem.code in ("missing-property", "bad-server", "bad-schema"):
            continue
        if problem.code not in ("bad-target", "bad-mapping"):
            yield _property_report(plan, problem)
        elif all(
            entry.text.lower() != (problem.line or "").lower() for entry in plan.entries
        ):  # other rules see the lines that run
            yield report_node(plan, problem.code, f"{problem.message}, even in a line that never runs", problem.fix)


def _needs_resolving(plan: NodePlan) -> bool:
    needs: bool | None = plan.derived.get("needs resolving")
    if needs is None:
        properties = plan.node.properties
        has_empty = plan.dialect.empty_values_dropped and without_empty(properties) != properties
        needs = plan.derived["needs resolving"] = has_empty or "${" in plan.node.all_text()
    return needs


def _dropped_reports(plan: NodePlan, resolved: Node) -> Iterator[Report]:
    """For each property that is dropped because it is nothing but a `${…}` with no value."""
    for key, written in plan.node.properties.items():
        if key not in resolved.properties and type(written) is str and key in plan.properties:
            unset, declared = missing_setting(key, written), plan.declaration.by_key.get(key)
            code = "missing-setting" if key == "skill" or (declared and declared.required) else "unset-setting"
            yield Report(code, plan.alias, f"{unset.message}, so it is dropped", unset.fix, unset.line or "")


def _property_report(plan: NodePlan, problem: Problem) -> Report:
    """The problem quotes its line with the settings filled in, and a finding quotes it as written."""
    key = (problem.line or "").partition("=")[0]
    if key.endswith("[]"):
        entry = next((each for each in plan.entries if each.holding(each.text) == problem.line), None)
        if entry is None:
            return report_node(plan, problem.code, problem.message, problem.fix)
        return report_line(entry, problem.code, problem.message, problem.fix)
    line = script_line(key, plan.node.text(key), listed=False) if key else ""
    hidden = () if line == (problem.line or "") else ((problem.line or "").partition("=")[2],)
    ready = problem.fix if problem.fix.startswith("connect ") else None
    awaits = MORE_EDITS if "connect " in problem.fix else ""
    return Report(problem.code, plan.alias, problem.message, problem.fix, line, ready, awaits, hidden)

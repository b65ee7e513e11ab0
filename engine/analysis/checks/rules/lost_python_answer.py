"""What a Python step returns for the caller, where no line passes it on."""

import ast
from collections.abc import Iterator

from engine.analysis.checks.finding import MORE_EDITS, Report, report_node
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.language.plan.node_plan import NodePlan
from engine.language.python_code import Function, run_function, syntax_tree

_OTHER_SUCCESSES = range(201, 400)


@graph_rule("lost-output")
def lost_python_answer(review: Review) -> Iterator[Report]:
    steps = [plan for plan in review.nodes.values() if plan.python and not plan.iterates]
    if not steps:
        return
    written = {entry.writes[:2] for plan in review.nodes.values() for entry in plan.entries}
    if ("output",) in written:
        return
    for plan in steps:
        if plan.key == "end" and not plan.lines("output") and ("output", "body") not in written:
            if any(_is_value(each) for each in _returned(plan)):
                message = "What the code returns is not sent, because no line maps it"
                fix = "Add output[]=result -> output.body"
                yield report_node(plan, "lost-output", message, fix, awaits=MORE_EDITS)
        elif ("output", "status") not in written and _answers_for_the_graph(review, plan) and (status := _status(plan)):
            message = f"The code returns status {status}, but the caller gets 200, because no line maps it"
            fix = f"Add output[]={plan.alias}.status -> output.status"
            yield report_node(plan, "lost-output", message, fix, awaits=MORE_EDITS)


def _answers_for_the_graph(review: Review, plan: NodePlan) -> bool:
    """It writes the body, and its status is not there for another node to decide on."""
    writes_body = any(entry.writes[:2] == ("output", "body") for entry in plan.lines("output"))
    return writes_body and not review.graph_plan.is_read(plan.alias, "status")


def _is_value(returned: ast.expr) -> bool:
    return not ((isinstance(returned, ast.Constant) and returned.value is None) or isinstance(returned, ast.Tuple))


def _status(plan: NodePlan) -> int | None:
    """A status that the code spells out, and that neither is 200 nor fails the run."""
    pairs = (each.elts for each in _returned(plan) if isinstance(each, ast.Tuple) and len(each.elts) in (2, 3))
    spelt = (choice.value for pair in pairs for choice in _choices(pair[1]) if isinstance(choice, ast.Constant))
    return next((status for status in spelt if type(status) is int and status in _OTHER_SUCCESSES), None)


def _returned(plan: NodePlan) -> list[ast.expr]:
    """What `run` itself may return. The functions inside it return to it, not to the graph."""
    if "returned" not in plan.derived:
        tree = syntax_tree(plan.python.code) if plan.python and plan.python.signature else None
        function = run_function(tree) if tree else None
        found: list[ast.expr] = []
        waiting: list[ast.AST] = list(function.body) if function else []
        while waiting:
            node = waiting.pop()
            if isinstance(node, ast.Return) and node.value:
                found += _choices(node.value)
            elif not isinstance(node, Function | ast.expr):
                waiting += ast.iter_child_nodes(node)
        plan.derived["returned"] = found
    return list(plan.derived["returned"])


def _choices(expression: ast.expr) -> Iterator[ast.expr]:
    waiting = [expression]
    while waiting:
        if isinstance(each := waiting.pop(), ast.IfExp):
            waiting += [each.orelse, each.body]
        else:
            yield each

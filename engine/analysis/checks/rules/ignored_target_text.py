"""Text after the target of a jump."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import If, Next, if_target, next_target


@node_rule("ignored-target-text", when=lambda node: node.statements)
def ignored_target_text(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.statements:
        statement = entry.statement
        if isinstance(statement, If):
            targets = [(target, if_target) for target in (statement.then, statement.otherwise)]
        elif isinstance(statement, Next):
            targets = [(statement.target, next_target)]
        else:
            continue
        for target, name_in in targets:
            name = name_in(target.text)
            if (
                name
                and name != target.text
                and target.is_fixed
                and (rest := target.text.partition(name)[2].strip(" ,\t\r\n"))
            ):
                message = f"The target is {clip(name)}, and the text after it is ignored: {clip(rest)}"
                fix = (
                    "Name one node, and write anything else as a statement of its own. To start several, connect them."
                )
                yield report_line(entry, "ignored-target-text", message, fix)

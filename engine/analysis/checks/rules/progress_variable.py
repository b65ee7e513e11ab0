"""A variable in a progress message, which is sent as it is written."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.entry import script_line
from engine.language.plan.node_plan import NodePlan

_VARIABLE = re.compile(r"(?<!\$)\{[\w-]+\.[\w.\[\]-]+\}")


@neighbour_rule("bad-progress", when=lambda node: node.has_progress_braces)
def progress_variable(review: Review, plan: NodePlan) -> Iterator[Report]:
    written = plan.node.text("progress")
    if variable := _VARIABLE.search(written):
        message = f"progress is fixed text, so the caller reads {clip(variable[0])} and not its value"
        fix = "Write a fixed message. A task can send messages with values (help progress)."
        line = script_line("progress", written, listed=False)
        yield Report("bad-progress", plan.alias, message, fix, line, doubtful=True)

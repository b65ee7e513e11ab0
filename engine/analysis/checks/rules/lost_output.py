"""Output that the caller never gets."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.paths import Step, parse_path
from engine.language.plan.absences import NULL_IDIOM
from engine.language.plan.entry import Entry
from engine.language.plan.keys import PathIndex
from engine.language.plan.node_plan import DICTIONARY, NodePlan
from engine.language.statements import If


@node_rule("lost-output", when=lambda node: node.writes_output and node.role != DICTIONARY)
def lost_output(plan: NodePlan) -> Iterator[Report]:
    unread: dict[tuple[Step, ...], list[tuple[int, Entry]]] = {}  # earlier writes, under each of their parents
    reads = PathIndex()  # the owners are positions in the node
    for position, entry in enumerate(plan.entries):
        for read in entry.reads:
            if read.keys[:1] in ((), ("output",)):
                reads.add(read.keys or ("output",), 1 << position)
        if isinstance(entry.statement, If):  # the run may leave here with what it has
            unread.clear()
        if entry.writes[:1] != ("output",) or entry.source is None or not (path := parse_path(entry.target)):
            continue
        if len(entry.writes) > 1 and entry.writes[1] not in ("body", "header", "status"):
            yield _unsent(entry)
        lost = (e for at, e in unread.pop(path.steps, ()) if not reads.meeting(e.writes) >> at + 1)
        if entry.source.text != NULL_IDIOM and None not in path.steps and (earlier := next(lost, None)):
            message = f"This replaces all of {clip(entry.target)}, so {clip(earlier.target)} from above is lost"
            yield report_line(
                entry, "lost-output", message, f"Move this line above those that write into {clip(entry.target)}."
            )
        for depth in range(2, min(len(path.steps), len(entry.writes) + 2)):
            unread.setdefault(path.steps[:depth], []).append((position, entry))


def _unsent(entry: Entry) -> Report:
    key = entry.writes[1]
    rest = entry.target.removeprefix("output.")
    meant = "output.header" + rest.removeprefix(key) if key == "headers" else f"output.body.{rest}"
    if re.fullmatch(r"(?:http|response)[_-]?(?:status|code)|(?:http[_-]?)?status[_-]?code", rest, re.IGNORECASE):
        meant = "output.status"
    message = f"A caller gets only output.body, output.header and output.status, so {clip(entry.target)} is not sent"
    return report_line(entry, "lost-output", message, f"Write {clip(meant)}.", entry.with_target(meant))

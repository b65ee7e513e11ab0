"""Two versions of one graph, compared in their text, their contract, their effects and their answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from engine.analysis.checks.secrets import masked
from engine.analysis.contracts import contract_of, effects_of
from engine.analysis.contracts.changes import contract_changes, effect_changes
from engine.analysis.contracts.signatures import signature_changes
from engine.analysis.contracts.times import time_changes
from engine.base.errors import Problem
from engine.language.graph.differences import TYPE_KEY, Differences, differences_between, renamed
from engine.language.model import Graph
from engine.language.preference import PREFER
from engine.language.webhooks import OPTIONS, SIGNATURE
from engine.runs.approval import Decision
from engine.runs.comparing.answers import Answers
from engine.runs.comparing.callers import broken_callers
from engine.runs.long_work import run_unblocking
from engine.runs.record import RunRecord
from engine.runs.runner import Runner
from engine.runs.testing.cases import Case
from engine.runs.testing.saved import saved_cases
from engine.runs.testing.subject import Subject, undeployed_subject
from engine.runs.testing.suite import Suite
from engine.runtime.program import Program
from engine.workspace.versions import unmarked
from engine.workspace.workspace import Workspace

_ONLY_DESCRIBE = (
    "purpose",
    "description",
    "name",
    "ignore",
    TYPE_KEY,
    PREFER,
    SIGNATURE,
    *OPTIONS,
)  # no run needs to reach these


class Side(NamedTuple):
    graph: Graph  # empty if there is none
    label: str  # such as "the draft" or "version 3"
    stand_ins: Mapping[str, Program] = {}  # the graphs that it calls, where those are not the deployed ones


@dataclass(slots=True)
class Review:
    workspace: Workspace
    graph_id: str
    against: str
    before: Graph
    after: Graph
    differences: Differences
    facts: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """With secrets masked, and credentials that are written into a line."""
        data = {"graph_id": self.graph_id, "against": self.against, "changed": bool(self.differences)}
        changes = self.differences.to_json()
        for node in changes["nodes"]:
            node["lines"] = [{side: masked(text) for side, text in line.items()} for line in node["lines"]]
        return dict(self.workspace.masker.mask(data | {"summary": list(self._summary())} | changes | self.facts))

    def overlay(self) -> Graph:
        """The later graph with all that was removed from it, for one picture of both."""
        old = renamed(self.before, self.differences.renames, self.workspace.limits)[0]
        return Graph(old.nodes | self.after.nodes, old.connections | self.after.connections)

    def _summary(self) -> Iterator[str]:
        nodes, links, answers = self.differences.nodes, self.differences.connections, self.facts["answers"]
        if not self.differences:
            yield f"Nothing differs from {self.against}."
            return
        counts = [counted(len(items), word) for items, word in ((nodes, "node"), (links, "connection")) if items]
        yield f"{' and '.join(counts)} changed, against {self.against}."
        yield from (f"{each['text']}." for each in self.facts["contract"] if each["path"] == "signature")
        yield from (f"{each['text']}." for each in self.facts["effects"] if each["kind"] == "background")
        if answers["played"]:
            yield f"{len(answers['changed'])} of {counted(answers['played'], 'answer')} changed."
        elif self.before.nodes and self.after.nodes:
            yield "No saved test or recorded run was played, so nothing is known of its answers."
        if answers["not_played"]:
            yield f"{len(answers['not_played'])} could not be played."
        if answers["unreached"]:
            yield f"No play reached {counted(len(answers['unreached']), 'changed line')}."
        if failed := self.facts.get("tests", {}).get("failed"):
            yield f"{counted(failed, 'saved test')} failed."
        if broken := self.facts["broken_callers"]:
            yield f"It breaks {', '.join(each['graph_id'] for each in broken)}."


def counted(number: int, word: str) -> str:
    return f"{number} {word}{'s' * (number != 1)}"


async def compare(runner: Runner, graph_id: str, old: Side, new: Side, sessions: Sequence[str]) -> Review:
    """The recent calls of the deployed graph are played, and the dry runs that `sessions` made of it."""
    workspace, before, after = runner.workspace, unmarked(old.graph), unmarked(new.graph)

    def read() -> Review:
        review = Review(
            workspace, graph_id, old.label, before, after, differences_between(before, after, workspace.limits)
        )
        contracts = (contract_of(workspace.plan(each)) for each in (before, after))
        effects = (effects_of(each, workspace.callees()) for each in (before, after))
        contract = signature_changes(before, after) + contract_changes(*contracts)
        times = time_changes(renamed(before, review.differences.renames, workspace.limits)[0], after)
        review.facts = {"contract": contract, "effects": [*effect_changes(*effects), *times]}
        return review

    review = await run_unblocking(max(before, after, key=lambda graph: len(graph.nodes)), read)
    (earlier, old_fault), (later, new_fault) = (_subject(workspace, graph_id, side) for side in (old, new))
    answers, broken = Answers(runner), list[dict[str, Any]]()
    try:
        cases = saved_cases(workspace, graph_id)
    except Problem as problem:
        cases = []
        answers.skip("test", f"graph-tests/{graph_id}.yaml", problem.message)
    runs = await _recent_runs(runner, {graph_id, after.root_text("name") or "untitled"}, graph_id, sessions, answers)
    if review.differences and earlier and later:
        await answers.play(earlier, later, cases, runs)
        broken = await broken_callers(runner, earlier, later)
    elif review.differences and before.nodes and after.nodes:
        for kind, name in [*(("test", each.name) for each in cases), *(("run", each.run_id) for each in runs)]:
            answers.skip(kind, name, new_fault or old_fault)
    unreached = list(_unreached(review, answers)) if before.nodes and after.nodes else []
    review.facts["answers"] = answers.to_json() | {"unreached": unreached}
    if later and cases:
        review.facts["tests"] = await _verdicts(runner, later, cases)
    review.facts["broken_callers"] = broken
    return review


def _subject(workspace: Workspace, graph_id: str, side: Side) -> tuple[Subject | None, str]:
    """Or why there is none."""
    try:
        return replace(undeployed_subject(workspace, graph_id, side.graph, side.label), stand_ins=side.stand_ins), ""
    except Problem as problem:
        return None, f"{side.label[:1].upper()}{side.label[1:]} cannot run: {problem.message}"


async def _recent_runs(
    runner: Runner, names: set[str], graph_id: str, sessions: Sequence[str], answers: Answers
) -> list[RunRecord]:
    """A session also keeps the runs of its tests, and those of other graphs that it has held. Both are left out."""
    most, found = runner.workspace.limits.review_runs, []
    for session, deployed_id in [("", graph_id), *((each, "") for each in sessions)]:
        for run_id in await runner.history.recent(session, deployed_id, most):
            try:
                record = runner.history.get(run_id)
            except Problem as problem:
                answers.skip("run", run_id, problem.message)
                continue
            kinds = ("dry",) if session else ("deployed",)
            if record.launch.kind in kinds and record.launch.program.graph_id in names:
                found.append(record)
    return sorted(found, key=lambda record: -record.started_ms)[:most]


def _unreached(review: Review, answers: Answers) -> Iterator[dict[str, Any]]:
    """A line that is only removed is looked for in the plays of the earlier version."""
    sides = []
    for graph, reach in ((review.before, answers.old_reach), (review.after, answers.new_reach)):
        graph_plan = review.workspace.plan(graph)
        sides.append((graph_plan, reach, reach.used_nodes(graph_plan)))
    for change in review.differences.nodes:
        for is_new, node in enumerate((change.before, change.after)):
            lines = (
                [each.now for each in change.lines] if is_new else [each.was for each in change.lines if not each.now]
            )
            if node is None or not lines:
                continue
            graph_plan, reach, used = sides[is_new]
            missed = reach.missed_lines(graph_plan.nodes[node.key]) if node.key in used else None
            for line in filter(None, lines):
                if line.key not in _ONLY_DESCRIBE and (missed is None or line.text in missed):
                    yield {"node": change.alias, "line": masked(line.text)} | ({} if is_new else {"removed": True})


async def _verdicts(runner: Runner, subject: Subject, cases: Sequence[Case]) -> dict[str, Any]:
    """Live cases are left out: a review calls nothing."""
    results = await Suite(runner, subject, [case for case in cases if not case.live]).run(Decision())
    listed = [{"name": each.case.name, "passed": each.passed, "reasons": each.reasons()} for each in results.verdicts]
    failed = len(results.failures)
    return {"passed": len(listed) - failed, "failed": failed, "cases": listed, "coverage": results.gaps.to_json()}

"""Holding a run against what its case expects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.masking import Masker
from engine.base.matching import Difference, differences
from engine.base.previews import preview
from engine.base.suggest import did_you_mean
from engine.base.text_forms import json_text, text_form
from engine.base.values import publish
from engine.language.timing import moment_text
from engine.runs.record import RunRecord
from engine.runs.testing.cases import Case
from engine.runtime.mocks import as_requested, request_parts
from engine.runtime.ports import Call
from engine.runtime.run import RunWarning
from engine.runtime.scopes import Wakeup

_DIFFERENCES_SHOWN = 20
_FAILED_CHILDREN_KEPT = 5
_NAMING_A_CALL = ("target", "method", "path")


@dataclass(slots=True)
class Verdict:
    """A case stops at its first step that fails, so the last run is the one to look at."""

    case: Case
    runs: list[RunRecord] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    problem: Problem | None = None  # why a failed case could not run, or how its run failed
    warnings: list[RunWarning] = field(default_factory=list)
    step: int = 0  # the last that was begun, counted from 1
    took_ms: float = 0.0
    failed_children: list[RunRecord] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.differences and self.problem is None

    def note_child(self, record: RunRecord) -> None:
        """Its caller is never told that it failed, so the case may pass, and the author must hear of it here."""
        status, problem = record.outcome.status, record.outcome.problem
        if status >= 400 and len(self.failed_children) < _FAILED_CHILDREN_KEPT:
            self.failed_children.append(record)
            message = f"The child {record.launch.program.graph_id} ended with status {status}"
            message += f": {problem.message}" if problem else ""
            self.warnings.append(RunWarning("child-failed", "", "", message, f"inspect run_id={record.run_id}"))

    def notable_warnings(self) -> list[RunWarning]:
        """The warnings worth showing.

        If the case passed by way of a failed call, those about the values that the call did not give are left out.
        """
        failed_call = any(run.outcome.failure or (run.log and run.log.coverage.exceptions) for run in self.runs)
        foreseen = ("no-value",) if self.passed and failed_call else ()
        return [each for each in dict.fromkeys(self.warnings) if each.code not in foreseen]

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"name": self.case.name}
        if self.runs and len(self.case.steps) > 1:
            fields["step"] = self.step
        fields["differences"] = [
            {"path": path, "expected": preview(expected), "actual": preview(actual)}
            for path, expected, actual in self.differences[:_DIFFERENCES_SHOWN]
        ]
        if len(self.differences) > _DIFFERENCES_SHOWN:
            fields["more_differences"] = len(self.differences) - _DIFFERENCES_SHOWN
        if self.problem is not None:
            fields |= self.problem.to_json()
        if self.warnings:
            fields["warnings"] = [warning.to_json() for warning in self.notable_warnings()]
        return fields | ({"run_id": self.runs[-1].run_id} if self.runs else {})

    def reasons(self) -> list[str]:
        """Why it failed, a line each."""
        shown = self.to_json()
        step = f"step {shown['step']}: " if "step" in shown else ""
        lines = [
            f"{step}{each['path']}: expected {_spelt(each['expected'])}, got {_spelt(each['actual'])}"
            for each in shown["differences"]
        ]
        if "more_differences" in shown:
            lines.append(f"and {shown['more_differences']} more differences")
        return lines + ([f"{step}{self.problem.code}: {self.problem}"] if self.problem else [])


def answer_of(record: RunRecord) -> dict[str, Any]:
    """What `expect` is compared with."""
    response = record.outcome.response()
    headers = {name.lower(): text for name, text in response.headers.items()}
    return {"status": response.status, "body": publish(response.body), "headers": headers}


def about_wakeup(wakeup: Wakeup) -> dict[str, Any]:
    return {"at": moment_text(wakeup.due_ms), "graph_id": wakeup.graph}


def compare(expect: dict[str, Any], record: RunRecord, calls: Sequence[Call], masker: Masker) -> Iterator[Difference]:
    """Both sides are masked, so a secret matches its label as well as itself."""
    if record.launch.wakeup is not None:
        about = about_wakeup(record.launch.wakeup) | {"node": _spelt_as(expect.get("node"), record.launch.wakeup.node)}
        yield from differences({key: expect[key] for key in about if expect.get(key) is not None}, about)
    answer = answer_of(record)
    if expect.get("status") is not None:
        yield from differences(expect["status"], answer["status"], "status")
    elif record.outcome.problem is not None or (answer["status"] >= 400 and not expect.get("body")):
        yield Difference("status", "below 400", answer["status"])
    if "body" in expect:
        yield from differences(masker.mask(expect["body"]), masker.mask(answer["body"]), "body")
    wanted = expect.get("headers") or {}
    headers = {name.lower(): None if text is None else text_form(text) for name, text in wanted.items()}
    yield from differences(masker.mask(headers), masker.mask(answer["headers"]), "headers")
    path = (alias.lower() for alias in record.path)
    if not all(name.lower() in path for name in expect.get("visits") or ()):  # each search goes on from the last
        yield Difference("visits", expect["visits"], record.short_path())
    if expect.get("calls") is not None:
        yield from _call_differences(masker.mask(expect["calls"]), calls, masker)


def _call_differences(expected: list[dict[str, Any]], calls: Sequence[Call], masker: Masker) -> Iterator[Difference]:
    made = [masker.mask(request_parts(call) | {"target": call.target}) for call in calls]
    if len(expected) != len(made):  # whole requests would crowd each other out of the report
        wanted_calls = [_only(each, (*_NAMING_A_CALL, "url")) or each for each in expected]
        yield Difference("calls", wanted_calls, [_only(each, _NAMING_A_CALL) for each in made])
        return
    for index, (wanted, sent) in enumerate(zip(expected, made, strict=True)):
        sent["target"] = _spelt_as(wanted.get("target"), sent["target"])
        yield from differences(as_requested(wanted), sent, f"calls[{index}]")


def _only(call: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: call[key] for key in keys if call.get(key)}


def _spelt_as(wanted: Any, name: str) -> str:
    """Names match in any case."""
    return wanted if type(wanted) is str and wanted.lower() == name.lower() else name


def unknown_visits(expect: dict[str, Any], record: RunRecord) -> Iterator[RunWarning]:
    graph = record.launch.program.graph
    for name in expect.get("visits") or ():
        if graph.find(name) is None:
            fix = did_you_mean(name, (node.alias for node in graph.nodes.values()), "Name a node of this graph.")
            yield RunWarning("unknown-node", "", "", f"visits names '{clip(name)}', which is no node", fix)


def _spelt(value: Any) -> str:
    return "nothing" if value is None else json_text(value)

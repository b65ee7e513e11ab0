"""A whole run as one document of plain values, and back. docs/replay.md describes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from engine.base.errors import Problem, Site, clip
from engine.base.exact_json import dump_exact, load_exact
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.base.values import Value
from engine.language.dialects import DIALECTS, MERCURY_4_11
from engine.language.model import Graph
from engine.runs.record import Launch, PinnedLibrary, RunRecord
from engine.runs.replay import plain_values
from engine.runs.replay.plain_values import Fields, optional, typed
from engine.runtime.flows import Flow
from engine.runtime.mocks import Mock
from engine.runtime.outcome import CallFailure, Outcome
from engine.runtime.program import Program
from engine.runtime.run import RunWarning
from engine.runtime.trace import TraceLog
from engine.runtime.world import Journal
from engine.workspace.adapters.live import DEMO_PORT_KEY

if TYPE_CHECKING:
    from engine.workspace.workspace import Workspace


def dump_record(record: RunRecord, workspace: Workspace) -> Fields:
    launch, outcome, journal, log = record.launch, record.outcome, record.journal, record.log
    return {
        "summary": {
            "run_id": record.run_id,
            "graph_id": launch.program.graph_id,
            "kind": launch.kind,
            "node": launch.node,
            "started_ms": record.started_ms,
            "took_ms": record.took_ms,
            "problem": optional(plain_values.dump_problem, outcome.problem),
            "exit_path": outcome.exit_path,
            "warnings": [warning._asdict() for warning in record.warnings],
        },
        "launch": _dump_launch(launch),
        "library": _dump_library(record.library, workspace),
        "limits": plain_values.fields_of(workspace.limits),
        "journal": plain_values.dump_journal(journal) if journal and journal.complete else None,
        "outcome": {"output": outcome.output, "failure": optional(_dump_failure, outcome.failure)},
        "path": record.path,
        "state": record.state,
        "written_by": {path: list(site) for path, site in log.last_writes.items()} if log else None,
        "trace": record.events,
    }


def load_record(saved: Fields) -> RunRecord:
    """Every part but the summary, the limits and the state may be null, for a run that was stored reduced."""
    summary, limits = saved["summary"], plain_values.load_limits(saved["limits"])
    ending = saved["outcome"] or {"output": saved["state"].get("output"), "failure": None}
    problem, failure = (
        optional(plain_values.load_problem, summary["problem"]),
        optional(_load_failure, ending["failure"]),
    )
    return RunRecord(
        typed(summary["run_id"], str),
        typed(summary["started_ms"], int),
        float(summary["took_ms"]),
        _load_launch(saved["launch"], summary, limits),
        _load_library(saved["library"] or {"graphs": {}, "flows": {}}, limits),
        optional(plain_values.load_journal, saved["journal"]) or Journal(complete=False),
        Outcome(ending["output"], problem, failure, summary["exit_path"]),
        typed(saved["state"], dict),
        [typed(alias, str) for alias in saved["path"] or ()],
        [RunWarning(**warning) for warning in summary["warnings"]],
        optional(_log_of_writes, saved["written_by"]),
        optional(lambda events: [typed(event, dict) for event in events], saved["trace"]),
        missing=tuple(saved.get("missing", ())),
    )


def to_json(document: Fields, masker: Masker) -> Fields:
    """Strict JSON data with no secret in it. The trace, often most of a run, is strict JSON already."""
    masked = {name: part if name == "limits" else masker.mask(part) for name, part in document.items()}
    return {name: part if name == "trace" else dump_exact(part) for name, part in masked.items()}


def from_json(data: Fields, masker: Masker) -> Fields:
    return {name: masker.unmask(part if name == "trace" else load_exact(part)) for name, part in data.items()}


class _NothingElse:
    """An empty library: a replay can use no graph or flow beyond those that the recorded run used."""

    def program(self, graph_id: str) -> Any:
        raise Problem("unknown-graph", f"The recorded run did not use '{clip(graph_id)}'", status=404)

    flow = program


def _dump_launch(launch: Launch) -> Fields:
    return {
        "graph": plain_values.dump_program(launch.program),
        "state": launch.state,
        "mocks": [mock.as_given() for mock in launch.mocks],
        "settings": launch.settings,
        "marks": optional(plain_values.dump_marks, launch.marks),
        "approval": launch.approval,
        "refusal": optional(plain_values.dump_problem, launch.refusal),
        "progress_token": launch.progress_token,
        "in_background": launch.in_background,
    }


def _load_launch(saved: Fields | None, summary: Fields, limits: Limits) -> Launch:
    if saved is None:
        return Launch(summary["kind"], Program(summary["graph_id"], Graph(), limits), {}, node=summary["node"])
    program, state = plain_values.load_program(saved["graph"], limits), typed(saved["state"], dict)
    typed(state["model"], dict)
    if (summary["node"] or "root").lower() not in program.steps:
        raise ValueError("the graph lacks the node at which the run began")
    return Launch(
        summary["kind"],
        program,
        state,
        [Mock(**mock) for mock in saved["mocks"]],
        typed(saved["settings"], dict),
        None if saved["marks"] is None else plain_values.load_marks(saved["marks"], program),
        summary["node"],
        optional(dict, saved["approval"]),
        optional(plain_values.load_problem, saved["refusal"]),
        progress_token=typed(saved.get("progress_token", ""), str),
        in_background=typed(saved.get("in_background", False), bool),
    )


def _dump_library(library: PinnedLibrary, workspace: Workspace) -> Fields:
    def setting(key: str) -> Value:
        value = workspace.config.setting(key)  # asking the ports would start the demo API
        return workspace.ports.demo_port if value is None and key == DEMO_PORT_KEY else value

    def dump(used: Program | Flow | Problem) -> Fields:
        if isinstance(used, Problem):
            return {"refusal": plain_values.dump_problem(used)}
        if isinstance(used, Program):
            return plain_values.dump_program(used)
        settings = {key: setting(key) for key in sorted(used.setting_keys)}
        return {"file": used.file_name, "text": used.text, "settings": settings, "mercury": used.dialect.name}

    return {
        "graphs": {graph_id: dump(program) for graph_id, program in library.programs.items()},
        "flows": {flow_id: dump(flow) for flow_id, flow in library.flows.items()},
    }


def _load_library(saved: Fields, limits: Limits) -> PinnedLibrary:
    from engine.runtime.flows.loading import load_flow  # brings in YAML

    library = PinnedLibrary(_NothingElse())
    for graph_id, each in saved["graphs"].items():
        refusal = optional(plain_values.load_problem, each.get("refusal"))
        library.programs[graph_id] = refusal or plain_values.load_program(each, limits)
    for flow_id, each in saved["flows"].items():
        refusal = optional(plain_values.load_problem, each.get("refusal"))
        dialect = DIALECTS[each.get("mercury", MERCURY_4_11.name)]
        library.flows[flow_id] = refusal or load_flow(each["text"], each["file"], each["settings"].get, limits, dialect)
    return library


def _dump_failure(failure: CallFailure) -> Fields:
    return {
        "target": failure.target,
        "call": plain_values.dump_call(failure.call),
        "answer": plain_values.dump_answer(failure.answer),
    }


def _load_failure(saved: Fields) -> CallFailure:
    return CallFailure(
        saved["target"], plain_values.load_call(saved["call"]), plain_values.load_answer(saved["answer"])
    )


def _log_of_writes(writes: Fields) -> TraceLog:
    log = TraceLog(0)
    log.last_writes = {path: Site(*site) for path, site in writes.items()}
    return log

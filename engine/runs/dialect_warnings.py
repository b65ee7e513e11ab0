"""Warning a run of what its graphs and flows say in vain, because their dialect does not act on it."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from engine.base.errors import Problem
from engine.language.dialects import MERCURY_4_11
from engine.language.plan.ignoring import ignored_codes
from engine.runs.record import PinnedLibrary
from engine.runtime.program import Program
from engine.runtime.run import RunWarning

if TYPE_CHECKING:
    from engine.runtime.flows import Flow

_KNOWN: WeakKeyDictionary[Program | Flow, list[RunWarning]] = WeakKeyDictionary()


def dialect_warnings(program: Program, callees: PinnedLibrary) -> list[RunWarning]:
    """A line that fails needs none: its failure has the same fix."""
    warnings = _warnings_of(program, program)
    for name, callee in (*callees.programs.items(), *callees.flows.items()):
        if callee is not program and not isinstance(callee, Problem) and (found := _warnings_of(callee, program)):
            warnings = warnings + [each._replace(node="", message=f"{name}: {each.message}") for each in found]
    return warnings


def _warnings_of(subject: Program | Flow, program: Program) -> list[RunWarning]:
    if (known := _KNOWN.get(subject)) is None:
        known = _KNOWN[subject] = _of_graph(subject) if isinstance(subject, Program) else _of_flow(subject, program)
    return known


def _of_graph(program: Program) -> list[RunWarning]:
    from engine.analysis.dialects.newer import may_have_ignored_lines, newer_in_graph

    plan = program.plan
    is_suspect = plan.dialect is MERCURY_4_11 and any(map(may_have_ignored_lines, program.graph.nodes.values()))
    found = newer_in_graph(plan, plan.nodes.values()) if is_suspect else []
    ignored = [each for each in found if not each.fails]
    if not (ignored or plan.names_unknown_dialect):
        return []
    from engine.analysis.checks.dialect_reports import newer_report, unknown_dialect_report, unsilenced

    ignored = unsilenced(ignored, plan, "dialect-ignored")
    reports = filter(None, (newer_report(ignored) if ignored else None, unknown_dialect_report(plan)))
    silenced = ignored_codes(plan.nodes["root"]) if "root" in plan.nodes else ()
    return [RunWarning(r.code, "root", r.line, r.message, r.fix) for r in reports if r.code not in silenced]


def _of_flow(flow: Flow, program: Program) -> list[RunWarning]:
    if flow.dialect is not MERCURY_4_11:
        return []
    from engine.analysis.dialects.in_flows import differing_rules

    ignored = [each for each in differing_rules(flow, program.limits) if each.feature and not each.fails]
    if not ignored:
        return []
    from engine.analysis.checks.dialect_reports import newer_report

    report = newer_report(ignored, in_flow=True)
    return [RunWarning(report.code, "", "", report.message, report.fix)]

"""The results of several graphs' tests: for people, for programs, and as JUnit XML."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from engine.base.errors import Problem
from engine.base.masking import Masker
from engine.runs.testing.suite import Results
from engine.runs.testing.verdicts import Verdict

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class GraphReport(NamedTuple):
    """With neither results nor a problem, the graph has no tests."""

    graph_id: str
    tested: str = ""
    results: Results | None = None
    problem: Problem | None = None  # why its tests could not run

    @property
    def verdicts(self) -> list[Verdict]:
        return self.results.verdicts if self.results else []

    @property
    def untested(self) -> list[str]:
        return (
            self.results.gaps.lines() if self.results else [] if self.problem else ["the whole graph: it has no tests"]
        )


def as_data(reports: Sequence[GraphReport], require_coverage: bool) -> dict[str, Any]:
    verdicts = [verdict for report in reports for verdict in report.verdicts]
    failed = sum(not verdict.passed for verdict in verdicts)
    errors = sum(report.problem is not None for report in reports)
    uncovered = sum(bool(report.untested) for report in reports)
    code = "tests-failed" if failed or errors else "not-covered" if require_coverage and uncovered else None
    counts = {"passed": len(verdicts) - failed, "failed": failed, "errors": errors, "not_covered": uncovered}
    return {"ok": code is None} | ({"code": code} if code else {}) | counts | {"graphs": list(map(_row, reports))}


def as_text(reports: Sequence[GraphReport], require_coverage: bool) -> str:
    data = as_data(reports, require_coverage)
    totals = [f"{data['passed']} passed", f"{data['failed']} failed"]
    for key, what in (("errors", "could not be tested"), ("not_covered", "not fully covered")):
        if data[key]:
            totals.append(f"{data[key]} graph{'s' * (data[key] > 1)} {what}")
    lines = [line for report in reports for line in _lines(report)]
    return "\n".join([*lines, "", f"{'OK' if data['ok'] else 'FAILED'}: {', '.join(totals)}"])


def as_junit(reports: Sequence[GraphReport], require_coverage: bool, masker: Masker) -> bytes:
    def safe(text: str) -> str:
        return _NOT_XML.sub("\ufffd", masker.text(text))

    def add(suite: Element, name: str, reasons: list[str], kind: str = "failure", ms: float = 0) -> None:
        case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=safe(name), time=f"{ms / 1000:.3f}")
        if reasons:
            SubElement(case, kind, message=safe(reasons[0])).text = safe("\n".join(reasons))

    root = Element("testsuites", name="minigraph")
    for report in reports:
        suite = SubElement(root, "testsuite", name=safe(report.graph_id))
        for verdict in report.verdicts:
            add(suite, verdict.case.name, verdict.reasons(), ms=verdict.took_ms)
        if report.problem is not None:
            add(suite, "the graph and its tests load", [str(report.problem)], "error")
        elif require_coverage:
            add(suite, "every branch is covered", [f"not reached: {line}" for line in report.untested])
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(list(element.iter(tag)))))
        element.set("time", f"{sum(float(case.attrib['time']) for case in element.iter('testcase')):.3f}")
    indent(root)
    content: bytes = tostring(root, "utf-8", xml_declaration=True)
    return content + b"\n"


def _row(report: GraphReport) -> dict[str, Any]:
    if report.problem is not None:
        return {"graph_id": report.graph_id, **report.problem.to_json()}
    row: dict[str, Any] = {"graph_id": report.graph_id, "tested": report.tested, "passed": 0, "failed": 0}
    if report.results is not None:
        row |= report.results.to_json()
        for case in (*row["passes"], *row["failures"]):
            case.pop("run_id", None)  # these runs are not kept
    return row


def _lines(report: GraphReport) -> Iterator[str]:
    yield report.graph_id + (f" ({report.tested})" if report.tested.startswith(("the export", "the file")) else "")
    if report.problem is not None:
        yield f"  ERROR {report.problem.code}: {report.problem}"
    for verdict in report.verdicts:
        yield f"  {'pass' if verdict.passed else 'FAIL'}  {verdict.case.name}"
        yield from (f"        {reason}" for reason in verdict.reasons())
        for each in verdict.notable_warnings():
            yield f"        warning {each.code}: {each.node and f'{each.node}: '}{each.message}. {each.fix}".rstrip()
    yield from (f"  not reached: {line}" for line in report.untested)

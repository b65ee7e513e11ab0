"""What the checker says: rules make Reports, and those that survive become Findings."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, NamedTuple

import catalog
from engine.analysis.checks.secrets import masked, secret_in
from engine.base.errors import Problem, clip
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan

SEVERITIES = ("error", "warning", "hint")
MORE_EDITS = "*"  # for Report.awaits: no node has this name

_WITHHELD = "The details would show a value that is configured or looks secret, so check that value."
_QUOTED_AT_LEAST = 6  # this many characters of a hidden value count as quoting it


class CatalogEntry(NamedTuple):
    rank: int  # of two findings on one line, the lower is kept
    severity: str
    summary: str
    fix: str


@cache
def check_catalog() -> dict[str, CatalogEntry]:
    checks = catalog.data("checks")["checks"]
    return {
        check["code"]: CatalogEntry(rank, check["severity"], check["summary"], check["fix"])
        for rank, check in enumerate(checks)
    }


def _catalog_entry(code: str) -> CatalogEntry:
    return check_catalog().get(code) or CatalogEntry(
        0, "error", "The line was refused.", "Correct it and send it again."
    )


class Report(NamedTuple):
    code: str
    node: str
    message: str
    fix: str
    line: str = ""
    replacement: str | None = None
    awaits: str = ""  # what an unfinished draft may still get that would cure this: a node's name, or MORE_EDITS
    hidden: tuple[str, ...] = ()  # configured values in the line, which may be secrets
    cause: str = ""  # reports of one code and cause need one remedy, and are shown as one
    doubtful: bool = False  # a correct graph can look like this, so it is only a hint
    forbidden: bool = False  # the owner has made it an error
    harmless: bool = False  # an error that need not fail any run, as in a node that none gets to, so only a warning

    @property
    def severity(self) -> str:
        if self.forbidden:
            return "error"
        if self.harmless:
            return "warning"
        return "hint" if self.doubtful else _catalog_entry(self.code).severity

    def because(self, *cause: str) -> Report:
        return self._replace(cause=" ".join(cause))


def report_line(
    entry: Entry, code: str, message: str, fix: str, replacement: str | None = None, awaits: str = ""
) -> Report:
    return Report(code, entry.node, message, fix, entry.line, replacement, awaits, entry.hidden)


def report_node(
    plan: NodePlan, code: str, message: str, fix: str, replacement: str | None = None, awaits: str = ""
) -> Report:
    """A report on the node as a whole."""
    return Report(code, plan.alias, message, fix, "", replacement, awaits)


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: str
    node: str | None
    line: str  # as it stands in a script; empty if no one line is at fault
    message: str
    fix: str
    replacement: str | None = None  # takes the place of `line`; with no line, it is added, or is a `connect` command

    @classmethod
    def of(cls, problem: Problem) -> Finding:
        """The finding of a refused command. One that only echoes an earlier refusal is no new mistake, but a hint."""
        report = Report(problem.code, problem.node or "", problem.message, problem.fix, problem.line or "")
        return cls.of_report(report._replace(doubtful="echo_of" in problem.details))

    @classmethod
    def of_report(cls, report: Report) -> Finding:
        code, node, message, fix, line, replacement, _, hidden, *_ = report
        rule = _catalog_entry(code)
        if secret := secret_in(line):
            hidden = (*hidden, secret)
            line = masked(line)
        shown = line.lower()
        starts = [start for value in hidden if (start := value[:_QUOTED_AT_LEAST].lower()) not in shown]
        if code != "secret-literal":  # whose words never come from the value
            if any(start in f"{message} {fix}".lower() for start in starts):
                message, fix = f"{rule.summary} {_WITHHELD}", rule.fix
            if secret or any(start in (replacement or "").lower() for start in starts):
                replacement = None
        return cls(code, report.severity, node or None, line, message, fix or rule.fix, replacement)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "replacement" or value}

    def __str__(self) -> str:
        place = f" in {self.node}" if self.node else ""
        details = {"line": clip(self.line, 300), "fix": self.fix, "use" if self.line else "add": self.replacement}
        rows = (f"\n  {label}: " + text.replace("\n", "\n    ") for label, text in details.items() if text)
        return f"{self.severity} {self.code}{place}: {self.message.rstrip('.')}.{''.join(rows)}"

"""Dropping repeats: one report for a line, and one for lines with a common remedy."""

from collections import Counter
from collections.abc import Iterable

from engine.analysis.checks.finding import SEVERITIES, Report, check_catalog
from engine.analysis.checks.secrets import masked
from engine.base.errors import clip

# These say that a line works in a surprising way, which matters less than that it finds no value.
_QUIRKS = frozenset(
    {"chained-comparison", "text-comparison", "result-name", "ignored-target-text", "reset-drops-properties"}
)
_MOST_QUOTED = 6


def one_for_each_line(reports: Iterable[Report]) -> list[Report]:
    """Errors, then warnings, then hints."""
    ranked = sorted(dict.fromkeys(reports), key=_precedence)
    faults = Counter((report.code, report.node, report.line) for report in ranked)
    kept: dict[tuple[str, str], Report] = {}
    for report in ranked:
        # A replacement mends one fault, so it is not offered for a line that has another of the same kind.
        several = report.line and faults[report.code, report.node, report.line] > 1
        place = report.node, report.line or report.message
        first = kept.setdefault(place, report._replace(replacement=None) if several else report)
        if first.code == "execute-case" and report.severity == "error":  # the cause, which should say what it costs
            kept[place] = first._replace(message=f"{first.message}. In lower case the line is wrong: {report.message}")
    return sorted(kept.values(), key=lambda report: SEVERITIES.index(report.severity))


def one_for_each_cause(reports: list[Report]) -> list[Report]:
    """A report with a replacement stays apart, because that line is its own remedy."""
    groups: dict[tuple[str, str | int], list[Report]] = {}
    for number, report in enumerate(reports):
        shared = report.cause and not report.replacement
        groups.setdefault((report.code, report.cause if shared else number), []).append(report)
    return [_standing_for(first, others) if others else first for first, *others in groups.values()]


def _precedence(report: Report) -> tuple[bool, bool, bool, int]:
    return not report.forbidden, report.severity == "hint", report.code in _QUIRKS, check_catalog()[report.code].rank


def _standing_for(first: Report, others: list[Report]) -> Report:
    quoted = [
        clip(" ".join(masked(other.line).split()), 120) + (f" (in {other.node})" if other.node != first.node else "")
        for other in others[:_MOST_QUOTED]
    ]
    if len(others) > _MOST_QUOTED:
        quoted.append(f"and {len(others) - _MOST_QUOTED} more lines")
    return first._replace(message=f"{first.message}. The same goes for: {'; '.join(quoted)}")

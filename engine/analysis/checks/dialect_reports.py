"""Wording the findings on dialects. Each stands for all the lines of one graph or flow."""

from collections.abc import Sequence

from engine.analysis.checks.finding import Finding, Report
from engine.analysis.checks.secrets import masked
from engine.analysis.dialects.in_flows import differing_rules
from engine.analysis.dialects.sighting import Sighting, property_line
from engine.base.errors import clip
from engine.base.limits import Limits
from engine.language.dialects import DIALECTS, DIFFERENCES, MERCURY_4_11, MERCURY_4_12, how_to_choose
from engine.language.plan.graph_plan import DIALECT_KEY, GraphPlan
from engine.language.plan.ignoring import ignored_codes
from engine.language.plan.node_plan import NodePlan
from engine.runtime.flows.definition import Flow

_MOST_LINES = 8  # in a finding on what only 4.12 has
_MOST_DIFFERING = 15
_LEAST_FOR_A_DIFFERENCE = 3
_LINE_LENGTH = 120


def newer_report(sightings: Sequence[Sighting], *, in_flow: bool = False) -> Report:
    """An error if any of the lines fails. The release before dialects ran the others, so they only get a warning."""
    names = list(dict.fromkeys(each.feature.name for each in sightings if each.feature))
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    rows = [f"{_place(each)} ({each.feature.in_older})" for each in sightings[:_MOST_LINES] if each.feature]
    message = (
        f"This {'flow' if in_flow else 'graph'} runs as Mercury 4.11, and only 4.12 has {clip(listed, 200)}: "
        + _listing(rows, len(sightings))
    )
    fix = how_to_choose(MERCURY_4_12, in_flow=in_flow)
    if any(each.fails for each in sightings):
        return Report("needs-dialect", "", message, fix)
    if not in_flow:
        fix += " If it is your own data, rename it, or add ignore[]=dialect-ignored to its node."
    return Report("dialect-ignored", "", message, fix)


def unknown_dialect_report(graph_plan: GraphPlan) -> Report | None:
    """Only a warning, because the release before dialects ran such a graph."""
    if not graph_plan.names_unknown_dialect:
        return None
    root = graph_plan.nodes["root"]
    written = root.node.text(DIALECT_KEY).removeprefix("v")
    meant = next((f"{DIALECT_KEY}={name}" for name in DIALECTS if f"{written}.".startswith(f"{name}.")), None)
    message = f"This is not the name of a dialect, so the graph runs as Mercury {graph_plan.dialect.name}"
    fix = f"Write {' or '.join(f'{DIALECT_KEY}={name}' for name in DIALECTS)}."
    return Report("unknown-dialect", root.alias, message, fix, property_line(root, DIALECT_KEY), meant)


def unsilenced(sightings: Sequence[Sighting], graph_plan: GraphPlan, code: str) -> list[Sighting]:
    """Without the lines whose own node ignores the code. A line that fails cannot be silenced."""

    def is_silenced(plan: NodePlan) -> bool:
        return "ignore" in plan.properties and code in ignored_codes(plan)

    return [each for each in sightings if each.fails or not is_silenced(graph_plan.by_alias[each.node])]


def differences_message(sightings: Sequence[Sighting]) -> str:
    groups = by_difference(sightings)
    is_short = len(sightings) <= _MOST_DIFFERING
    most = _MOST_DIFFERING if is_short else max(_MOST_DIFFERING // len(groups), _LEAST_FOR_A_DIFFERENCE)
    message = "".join(
        f"\n- {_listing([_place(each) for each in lines[:most]], len(lines))}"
        f"\n  In 4.11 {DIFFERENCES[difference].old}. In 4.12 {DIFFERENCES[difference].new}."
        for difference, lines in groups.items()
    )
    if any(len(lines) > most for lines in groups.values()):
        message += (
            "\nTo see more, add ignore[]=dialect-differs to the nodes, other than root, that you have been through."
        )
    return message


def by_difference(sightings: Sequence[Sighting]) -> dict[str, list[Sighting]]:
    """In the order of the table of differences."""
    groups: dict[str, list[Sighting]] = {difference: [] for difference in DIFFERENCES}
    for sighting in sightings:
        groups[sighting.difference].append(sighting)
    return {difference: lines for difference, lines in groups.items() if lines}


def flow_findings(flow: Flow, limits: Limits) -> list[Finding]:
    """The flow's problems, with one finding in place of those that its dialect explains."""
    newer = [each for each in differing_rules(flow, limits) if each.feature] if flow.dialect is MERCURY_4_11 else []
    explained = {each.line_number for each in newer if each.fails}
    findings = [Finding.of(each) for each in flow.problems if each.details["line_number"] not in explained]
    if not newer:
        return findings
    report = newer_report(newer, in_flow=True)
    return [Finding.of_report(report._replace(message=f"flows/{flow.file_name}: {report.message}")), *findings]


def shown_line(sighting: Sighting) -> str:
    """On one line, and with no credential."""
    return " ".join(masked(sighting.line).replace("'''", "").split()).replace("[]= ", "[]=", 1)


def _place(sighting: Sighting) -> str:
    where = sighting.node if sighting.line_number is None else f"{sighting.node}, line {sighting.line_number}"
    return f"{clip(shown_line(sighting), _LINE_LENGTH)} in {where}"


def _listing(rows: list[str], count: int) -> str:
    return "; ".join([*rows, f"and {count - len(rows)} more"] if count > len(rows) else rows)

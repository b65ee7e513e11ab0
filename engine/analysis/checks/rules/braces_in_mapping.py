"""Braces around a whole source, or in a target."""

import re
from collections.abc import Iterator

from engine.analysis.checks.clues import parts_of
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.node_plan import PROVIDER, NodePlan

_WHOLE_VARIABLE = re.compile(r"\{([^{}:]*)\}")


@node_rule("braces-in-mapping", when=lambda node: node.mappings and node.has_braces)
def braces_in_mapping(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.mappings:
        if "{" not in entry.text or entry.source is None:
            continue
        whole = [match for part in parts_of(entry.source) if (match := _WHOLE_VARIABLE.fullmatch(part.text))]
        if whole:
            message = f"{clip(whole[0][0])} does not give that value: a path in a mapping is written without braces"
            line = entry.line
            for match in whole:
                line = line.replace(match[0], match[1].strip(), 1)
            yield report_line(entry, "braces-in-mapping", message, f"Write {clip(whole[0][1].strip())}.", line)
        elif "{" in entry.target or "}" in entry.target:
            bare = _WHOLE_VARIABLE.fullmatch(entry.target)
            message = "A target is never filled in, so its braces are taken as part of the key"
            fix = "Remove the braces. To build a list use TARGET[]; a key cannot come from the data."
            meant = bare[1] if bare else None
            if plan.role == PROVIDER and entry.target.startswith("path_parameter."):
                meant = _WHOLE_VARIABLE.sub(r"\1", entry.target)
            yield report_line(entry, "braces-in-mapping", message, fix, meant and entry.with_target(meant))

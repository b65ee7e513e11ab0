"""A date pattern with an offset or a zone, which parsing reads and drops."""

from collections.abc import Iterator
from contextlib import suppress

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.language.plan.node_plan import NodePlan
from engine.language.plugins.arguments import rule_parts
from engine.language.plugins.offsets import OFFSET_FIX
from engine.language.plugins.time_patterns import names_zone, parse_pattern
from engine.language.sources import Constant, PluginCall


@node_rule("offset-ignored", when=lambda node: node.calls_plugins)
def offset_ignored(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.mappings:
        call = entry.source
        if type(call) is PluginCall and call.name in ("parseDate", "parseDateTime") and _reads_a_zone(call):
            message = f"f:{call.name} reads the offset or zone and ignores it: the time is taken to be this machine's"
            yield report_line(entry, "offset-ignored", message, OFFSET_FIX)


def _reads_a_zone(call: PluginCall) -> bool:
    rule = call.arguments[1] if len(call.arguments) == 2 else None
    if isinstance(rule, Constant) and rule.kind == "text" and rule.body.is_fixed:
        with suppress(ValueError):
            return any(names_zone(parse_pattern(pattern)) for pattern in rule_parts(rule.body.text)[:1])
    return False

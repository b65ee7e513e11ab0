"""A plugin that does not exist, or is given what it does not take."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.node_plan import NodePlan
from engine.language.plugins import unknown_plugin
from engine.language.sources import PluginCall


@node_rule("unknown-plugin", "plugin-arguments", "nested-plugin", when=lambda node: node.calls_plugins)
def plugin_calls(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.mappings:
        call = entry.source
        if type(call) is not PluginCall:
            continue
        plugin = call.plugin
        if plugin is None or not call.well_formed:
            problem = unknown_plugin(call.name, call.well_formed, plan.dialect)
            meant = re.match(r"Did you mean (f:\w+)", problem.fix) if call.well_formed else None
            ready = entry.with_source(f"f:{call.name}", meant[1]) if meant else None
            yield report_line(entry, "unknown-plugin", problem.message, problem.fix, ready)
        elif refusal := plugin.count_problem(len(call.arguments)):
            yield report_line(
                entry, "plugin-arguments", f"{refusal.message}, so the run fails", f"Write {plugin.signature}."
            )
        for argument in call.arguments:
            if type(argument) is PluginCall:
                inner = clip(argument.text)
                fix = f"Stage it on the line before, {inner} -> model.staged, and pass model.staged."
                yield report_line(entry, "nested-plugin", f"Plugins do not nest: the argument {inner} is null", fix)

"""An argument that its plugin is sure to refuse: a constant, or a table or other property that nothing changes."""

from collections.abc import Iterable, Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.known_values import fixed_property
from engine.analysis.checks.registry import live_node_rule, node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import Problem, clip
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.plugins import Plugin
from engine.language.plugins.arguments import MODIFIERS
from engine.language.plugins.fixed_arguments import JUDGED_KINDS, argument_problem
from engine.language.sources import Constant, PathRead, PluginCall, Source
from engine.runtime.compile.constants import CONSTANTS


@node_rule("plugin-arguments", when=lambda node: node.calls_plugins)
def refused_constant(plan: NodePlan) -> Iterator[Report]:
    for entry, plugin, position, argument in _judged_arguments(plan.mappings):
        kind = plugin.argument(position).kind
        if isinstance(argument, Constant) and argument.kind in CONSTANTS and argument.body.is_fixed:
            value = CONSTANTS[argument.kind](argument.body.text)
            if "${" not in entry.written and (problem := argument_problem(plugin, position, value, plan.limits)):
                yield _report(entry, problem)
        elif kind == "json" and argument.text == "text({})":
            message = "In text({}) the braces are a variable with no value, so f:json is given the word null"
            ready = entry.with_source(argument.text, "text()")
            yield report_line(
                entry, "plugin-arguments", message, "Blank text gives an empty map: f:json(text()).", ready
            )
        elif kind == "modifier" and not isinstance(argument, Constant):
            yield _unlikely_modifier(entry, plugin, argument)


@live_node_rule(
    "plugin-arguments", when=lambda node: node.executes or (node.reads_nodes and (node.calls_plugins or node.uses))
)
def refused_property(review: Review, plan: NodePlan) -> Iterator[Report]:
    verdicts = review.kept.setdefault("refused_properties", {})  # many lines may look things up in one large table
    for entry, plugin, position, argument in _judged_arguments(plan.steps):
        if not isinstance(argument, PathRead):
            continue
        if (use := (plugin.name, position, argument.text)) not in verdicts:
            value = fixed_property(review, argument.text)
            is_known = value is not None and "${" not in repr(value)
            verdicts[use] = argument_problem(plugin, position, value, plan.limits) if is_known else None
        if problem := verdicts[use]:
            yield _report(entry, problem).because(argument.text)


def _judged_arguments(entries: Iterable[Entry]) -> Iterator[tuple[Entry, Plugin, int, Source]]:
    for entry in entries:
        call = entry.source
        if type(call) is not PluginCall or not (plugin := call.plugin) or JUDGED_KINDS.isdisjoint(plugin.kinds):
            continue
        if not plugin.count_problem(len(call.arguments)):
            for position, argument in enumerate(call.arguments):
                if plugin.argument(position).kind in JUDGED_KINDS:
                    yield entry, plugin, position, argument


def _report(entry: Entry, problem: Problem) -> Report:
    return report_line(entry, "plugin-arguments", problem.message, problem.fix)


def _unlikely_modifier(entry: Entry, plugin: Plugin, argument: Source) -> Report:
    message = f"f:{plugin.name} compares two values, and fails unless {clip(argument.text)} holds a modifier"
    fix = "After the two values write only text(ignoreCase) or text(ignoreType). Compare a third on another line."
    if is_from_request := any(read.source is argument and read.keys[:1] == ("input",) for read in entry.reads):
        fix = "If it holds ignoreCase or ignoreType, all is well. If it is a third value, compare it on another line."
    ready = entry.with_source(argument.text, f"text({argument.text})") if argument.text in MODIFIERS else None
    report = report_line(entry, "plugin-arguments", message, fix, ready)
    if argument.text.startswith("model."):  # the graph may have chosen a modifier and put it there
        return report._replace(doubtful=True)
    return report._replace(harmless=is_from_request)

"""A property that the skill needs, or a list without its []."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import node_rule
from engine.base.text_forms import text_form
from engine.language.plan.entry import script_line
from engine.language.plan.node_plan import NodePlan, Property


@node_rule("missing-property", hides_the_walk=["missing-property"])
def missing_property(plan: NodePlan) -> Iterator[Report]:
    for declared in plan.declaration.properties:
        key, required = declared.key, declared.required
        if not (required or (declared.listed and key in plan.properties)):
            continue
        if declared.listed and plan.by_key.get(key):
            continue
        value = plan.properties.get(key)
        if value == {} and plan.dialect.empty_values_dropped:
            value = None
        if declared.listed and not declared.ours and value is not None and type(value) is not list:
            text = text_form(value)
            message = f"{key} has no [], so it is one value and not a list, and counts as absent"
            line = script_line(key, text, listed=False)
            fix = f"Write {key}[]= before each entry."
            yield Report("missing-property", plan.alias, message, fix, line, script_line(key, text))
        elif required and not _has(plan, declared):
            message = f"A {plan.role} node needs {key}{'[]' if declared.listed else ''}, or the run fails at it"
            ready = required if key == "method" and not _sends_body(plan) else None
            yield report_node(plan, "missing-property", message, f"Add the line {required}", ready)


def _has(plan: NodePlan, declared: Property) -> bool:
    if not declared.listed:
        return bool(plan.lines(declared.key) and plan.node.text(declared.key))
    return bool(plan.lines(declared.key) or (declared.key == "input" and plan.iterates))


def _sends_body(provider: NodePlan) -> bool:
    return any(not entry.target.startswith(("header.", "query.", "path_parameter.")) for entry in provider.mappings)

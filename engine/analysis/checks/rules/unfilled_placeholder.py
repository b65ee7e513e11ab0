"""A {placeholder} in the url of a Provider that nothing fills."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import PROVIDER, NodePlan
from engine.language.settings import fill_settings

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


@node_rule("unfilled-placeholder", when=lambda node: node.role == PROVIDER)
def unfilled_placeholder(plan: NodePlan) -> Iterator[Report]:
    for url in plan.lines("url"):
        path, _, query = fill_settings(url.written, lambda key: "").partition("?")
        names = dict.fromkeys(_PLACEHOLDER.findall(path))
        given = {
            entry.target.partition(".")[2]: entry
            for entry in plan.mappings
            if entry.target.startswith("path_parameter.")
        }
        for name in names:
            if name not in given:
                yield _unfilled(plan, name, [entry for key, entry in given.items() if key not in names])
        for name in _PLACEHOLDER.findall(query):
            message = f"Only the path of a url is filled in, so {{{clip(name)}}} in its query is sent as it stands"
            yield report_line(
                url, "unfilled-placeholder", message, "Remove it, and add input[]=PARAMETER -> query.NAME."
            )


def _unfilled(plan: NodePlan, name: str, unused: list[Entry]) -> Report:
    message = f"Nothing fills {{{clip(name)}}} in the url, so every call is refused"
    if "." in name:
        fix = f"A url has no variables. Write {{id}} there, and add input[]={clip(name)} -> path_parameter.id."
        return report_node(plan, "unfilled-placeholder", message, fix)
    target = f"path_parameter.{name}"
    astray = unused or [entry for entry in plan.mappings if entry.target.rpartition(".")[2] == name]
    if astray:
        return report_line(
            astray[0], "unfilled-placeholder", message, f"Map it to {clip(target)}.", astray[0].with_target(target)
        )
    fix = f"Add input[]=PARAMETER -> {clip(target)}, and declare that parameter in the Dictionary."
    return report_node(plan, "unfilled-placeholder", message, fix)

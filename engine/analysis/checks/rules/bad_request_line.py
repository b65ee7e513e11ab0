"""A url or a method with which no request can be sent."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.node_plan import PROVIDER, NodePlan
from engine.runtime.http import METHODS


@node_rule("missing-property", when=lambda node: node.role == PROVIDER, hides_the_walk=["missing-property"])
def bad_request_line(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.lines("url"):
        if (url := entry.text.strip()) and not url.startswith(("http://", "https://")):
            fix = "Write the whole address, as in url=https://HOST/PATH."
            if entry.written.startswith("${"):
                fix = "Set that key under [config] in minigraph.toml, or give a default: ${KEY:https://HOST}."
            yield report_line(entry, "missing-property", "The url does not start with http:// or https://", fix)
    for entry in plan.lines("method"):
        if (method := entry.text.strip()) and method not in METHODS:
            message = f"'{clip(method)}' is not an HTTP method, so every call fails with 405"
            capitals = entry.swap(method, method.upper()) if method.upper() in METHODS else None
            yield report_line(entry, "missing-property", message, f"Write one of {', '.join(METHODS)}.", capitals)

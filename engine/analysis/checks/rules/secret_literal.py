"""A credential written into the graph."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.analysis.checks.secrets import secret_in
from engine.language.plan.node_plan import NodePlan


@node_rule("secret-literal", when=lambda node: "input" in node.by_key)
def secret_literal(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.lines("input"):
        if entry.source and entry.target.startswith(("header.", "headers.")) and (secret := secret_in(entry.written)):
            header = entry.target.partition(".")[2]
            name = re.sub(r"\W", "_", f"{plan.alias}_{header.lower().removeprefix('x-')}").upper()
            scheme = next((scheme for scheme in ("Bearer ", "Basic ") if secret.startswith(scheme)), "")
            message = f"A fixed value goes to the header {header}, so everyone who sees the graph sees the credential"
            fix = f'Keep it in the environment variable {name}, listed in minigraph.toml as [secrets] env = ["{name}"].'
            yield report_line(
                entry, "secret-literal", message, fix, entry.holding(f"text({scheme}${{{name}}}) -> {entry.target}")
            )

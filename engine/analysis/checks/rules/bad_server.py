"""A node's `server` that the gate refuses, or that has a credential written into it."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.analysis.checks.secrets import is_credential_header
from engine.language.plan.server import fixed_headers, server_problems


@graph_rule("bad-server", "secret-literal")
def bad_server(review: Review) -> Iterator[Report]:
    """A rule of the whole graph, since a node with no skill is refused too."""
    for plan in review.nodes.values():
        if not plan.dialect.node_servers:
            return
        for problem in server_problems(plan):
            yield Report("bad-server", plan.alias, problem.message, problem.fix, problem.line or "")
        for header in filter(is_credential_header, fixed_headers(plan)):
            name = re.sub(r"\W", "_", f"{plan.alias}_{header.lower().removeprefix('x-')}").upper()
            message = f"The server's header {header} is fixed, so everyone who sees the graph sees the credential"
            fix = (
                f'Write ${{{name}}} in its place, and list that variable in minigraph.toml: [secrets] env = ["{name}"].'
            )
            yield report_node(plan, "secret-literal", message, fix)

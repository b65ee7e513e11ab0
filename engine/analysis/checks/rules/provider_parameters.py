"""Parameters that a Provider sends, against those that its Dictionaries declare."""

from collections.abc import Iterator

from engine.analysis.checks.clues import is_unreadable
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.mappings import first_key
from engine.language.model import NAME
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, NodePlan
from engine.language.sources import PathRead


@neighbour_rule("shadowed-parameter", "undeclared-parameter", when=lambda node: node.role == PROVIDER)
def provider_parameters(review: Review, plan: NodePlan) -> Iterator[Report]:
    dictionaries = [user for user in review.users.get(plan.key, ()) if user.role == DICTIONARY]
    declared = {name for dictionary in dictionaries for name in dictionary.parameters}
    judged = dictionaries and not any(is_unreadable(dictionary, "input") for dictionary in dictionaries)
    for entry in plan.mappings:
        if not isinstance(entry.source, PathRead) or (name := first_key(entry.source.text)) in NAMESPACES:
            continue
        if namesake := review.by_alias.get(name):
            if name == entry.source.text and (name in declared or namesake.role in (DICTIONARY, PROVIDER)):
                message = f"{name} is also a node, and the state wins: the node's data is sent, not the parameter"
                yield report_line(entry, "shadowed-parameter", message, f"Rename the node {name}, or the parameter.")
        elif judged and name not in declared and not any(other.endswith(f"> {name}") for other in declared):
            listed = review.listing(dictionary.key for dictionary in dictionaries)
            message = (
                f"{clip(entry.source.text)} has no value: it is no constant, and {listed} declares no such parameter"
            )
            used = {other.source.text for other in plan.mappings if other.source}
            meant = review.nearest(name, [other for other in declared - used if NAME.fullmatch(other)])
            fix = f"Add input[]={clip(name)} to {dictionaries[0].alias}. A fixed value is written text(…)."
            ready = meant and entry.with_source(name, meant)
            yield report_line(entry, "undeclared-parameter", message, f"Did you mean {meant}?" if meant else fix, ready)

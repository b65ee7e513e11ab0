"""A name that is no node."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.model import MATH, NAME, RESERVED_NAMES
from engine.language.plan.entry import ERROR_SOURCE, JUMP_WORDS, Entry
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, NodePlan
from engine.language.statements import SINK

_ROLE_NAMED_BY = {"dictionary": DICTIONARY, "provider": PROVIDER, "EXECUTE": MATH}
_TEMPLATES = ("THEN", "ELSE", "NEXT", "RESET")  # whose names may hold variables


@neighbour_rule("unknown-node", when=lambda node: node.naming, hides_the_walk=["unknown-node"])
def unknown_node(review: Review, plan: NodePlan) -> Iterator[Report]:
    for entry in plan.naming:
        for word, name in entry.names:
            if "{" in name and word in _TEMPLATES:
                continue
            named = review.nodes.get(name.lower())
            if named is None:
                yield _no_node(review, plan, entry, word, name)
            elif word == "RESET" and named.alias != name:
                message = f"RESET needs a name in its exact case, so '{name}' resets nothing"
                ready = entry.swap(name, named.alias)
                yield report_line(entry, "unknown-node", message, f"Write {named.alias}.", ready)


def _no_node(review: Review, plan: NodePlan, entry: Entry, word: str, name: str) -> Report:
    awaits = name if NAME.fullmatch(name) and name.lower() not in RESERVED_NAMES else ""
    fix, meant = _way_out(review, plan, word, name) if review.shows(awaits) else ("", None)
    effect = "it resets nothing" if word == "RESET" else "the run fails when it gets there"
    message = f"{word} names '{clip(name)}', which is no node, so {effect}"
    return report_line(entry, "unknown-node", message, fix, meant and entry.swap(name, meant), awaits).because(name)


def _way_out(review: Review, plan: NodePlan, word: str, name: str) -> tuple[str, str | None]:
    graph = review.graph
    labelled = [
        key
        for key in graph.successors.get(plan.key, ())
        if any(relation.type.lower() == name.lower() for relation in graph.connections[plan.key, key].relations)
    ]
    if labelled := [key for key in labelled if key not in plan.mentioned] or labelled:
        fix = f"'{name}' is a connection's label. Name the node that it leads to: {review.listing(labelled)}."
        return fix, review.alias(labelled[0]) if len(labelled) == 1 else None
    if name.lower() == "next" and word in ("NEXT", "exception"):
        return "Write next in lower case to follow the connections.", "next"
    if name == SINK and word in JUMP_WORDS:
        return "Only NEXT can end a branch. Write next here, and NEXT: .sink as the following statement.", None
    if name.endswith(":") or "," in name:
        return "Give one node's name and nothing else. Write anything more on a line of its own.", None
    if f"{{{name}}}" == ERROR_SOURCE and word in _TEMPLATES:
        return f"Write {ERROR_SOURCE}, in braces.", ERROR_SOURCE
    if "." in name and word == "RESET":
        return "RESET takes the names of nodes. To clear a key, write MAPPING: model.none -> KEY.", None
    if "." in name and word in ("THEN", "ELSE", "NEXT"):
        return f"Name a node, or write {{{clip(name)}}} to jump to the node that this path holds.", None
    role = _ROLE_NAMED_BY.get(word)
    meant = review.nearest(name, review.aliases_in_role(role) if role else review.by_alias)
    if meant is None or (meant == plan.alias and word != "RESET"):
        reserved = name.lower() in RESERVED_NAMES
        return "That name is reserved: give the node another." if reserved else "Create it, or name another node.", None
    return f"Did you mean {meant}?", meant

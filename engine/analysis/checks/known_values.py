"""What a variable is sure to hold, as far as the graph alone shows: a fixed property, or a statement's result."""

from typing import Literal

from engine.analysis.checks.clues import is_fixed_property
from engine.analysis.checks.review import Review
from engine.base.values import Value
from engine.language.expressions.tree import Alone, Term
from engine.language.paths import Path, parse_path
from engine.language.plan.keys import Keys, keys_of
from engine.language.plan.node_plan import NodePlan

Stored = Literal["boolean", "decimal text", "other"]


def fixed_property(review: Review, path_text: str) -> Value:
    """The property, or the whole node, at this path if nothing changes it. Else None."""
    path, keys = parse_path(path_text), keys_of(path_text)
    owner = review.by_alias.get(keys[0]) if path else None
    if path is None or owner is None:
        return None
    is_fixed = is_fixed_property(review, keys) if keys[1:] else not (owner.node.skill or review.data.writers(keys))
    return Path("", path.steps[1:]).find(owner.properties) if is_fixed else None


def property_in(review: Review, term: Term) -> Value:
    """The fixed property that the term is a variable for, or None."""
    return fixed_property(review, term.variable.key) if isinstance(term, Alone) else None


def result_in(review: Review, term: Term) -> Stored:
    """What the statements store in the result that the term is a variable for."""
    keys = keys_of(term.variable.key) if isinstance(term, Alone) else ()
    owner = review.by_alias.get(keys[0]) if keys[1:2] == ("result",) else None
    if owner is None or (stored := _results_of(owner).get(keys, "other")) == "other":
        return "other"
    return stored if review.data.writers(keys) == review.flow.bit.get(owner.key) else "other"


def _results_of(plan: NodePlan) -> dict[Keys, Stored]:
    results: dict[Keys, Stored] | None = plan.derived.get("results")
    if results is None:
        results = {}
        for entry in plan.expanded:
            expression = entry.expression
            stored: Stored = "other"
            if expression is not None and (expression.stores_truth or expression.exact):
                stored = "decimal text" if expression.exact else "boolean"
            keys = plan.written_by(entry)
            results[keys] = stored if results.get(keys, stored) == stored else "other"
        plan.derived["results"] = results
    return results

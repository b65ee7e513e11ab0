"""Parameters that a fetcher gives, against those that its Dictionaries declare."""

from collections.abc import Iterator

from engine.analysis.checks.clues import is_unreadable
from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.mappings import first_key
from engine.language.model import NAME
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan


@neighbour_rule("missing-parameter", "undeclared-parameter", when=lambda node: node.dictionaries)
def fetcher_parameters(review: Review, plan: NodePlan) -> Iterator[Report]:
    dictionaries = review.dictionaries(plan)
    if not dictionaries or any(is_unreadable(node, "input") for node in (plan, *dictionaries)):
        return
    given = [entry for entry in plan.lines("input") if not entry.target.startswith("model.")]
    names = {first_key(entry.target) for entry in given}
    declared = {name for dictionary in dictionaries for name in dictionary.parameters}
    missing = {
        name: dictionary
        for dictionary in dictionaries
        for name, has_default in dictionary.parameters.items()
        if not has_default and name not in names and name not in [entry.text for entry in dictionary.lines("optional")]
    }
    all_known = len(dictionaries) == len(plan.dictionaries)
    strays = [entry for entry in given if all_known and first_key(entry.target) not in declared]
    for name, dictionary in missing.items():
        yield _missing(plan, dictionary, name, strays)
    for entry in strays:
        only = next(iter(missing)) if len(missing) == len(strays) == 1 else None
        meant = only if only and NAME.fullmatch(only) else review.nearest(entry.target, declared - names, cutoff=0.7)
        listed = review.listing(plan.dictionaries)
        message = f"The parameter {clip(entry.target)} is dropped, because {listed} does not declare it"
        fix = f"Add input[]={clip(first_key(entry.target))} to {dictionaries[0].alias}, or remove this line."
        if (unused := sorted(declared - names)) and not _is_sent(review, dictionaries, first_key(entry.target)):
            fix = f"Use a name that is declared ({clip(', '.join(unused), 200)}), or a{fix[1:]}"
        meant = meant if meant and NAME.fullmatch(meant) else None
        fix = f"Did you mean {meant}?" if meant else fix
        yield report_line(entry, "undeclared-parameter", message, fix, meant and entry.with_target(meant))


def _is_sent(review: Review, dictionaries: list[NodePlan], name: str) -> bool:
    """Whether a Provider behind these Dictionaries uses the parameter, so that only its declaration is lacking."""
    providers = (review.nodes.get(dictionary.text("provider").lower()) for dictionary in dictionaries)
    entries = (entry for provider in providers if provider for entry in provider.mappings)
    return any(entry.source and first_key(entry.source.text) == name for entry in entries)


def _missing(plan: NodePlan, dictionary: NodePlan, name: str, strays: list[Entry]) -> Report:
    message = f"{dictionary.alias} declares the parameter {clip(name)} with no default, and this node does not give it"
    if "->" in name:
        fix = (
            f"A Dictionary's input[] holds names only. Write input[]=NAME in {dictionary.alias}, and the mapping here."
        )
        return report_node(plan, "missing-parameter", message, fix)
    staged = [entry.target for entry in plan.lines("input") if entry.target == f"model.{name}"]
    staged += (entry.target for entry in plan.lines("for_each"))
    line = f"input[]={staged[0] if staged else f'input.body.{name}'} -> {name}"
    sure = NAME.fullmatch(name) and not strays and (not staged or staged[0] == f"model.{name}")
    fix = (
        f"Add a line such as {clip(line, 200)}, or give it a default in {dictionary.alias}: input[]={clip(name)}:VALUE."
    )
    return report_node(plan, "missing-parameter", message, fix, line if sure else None)

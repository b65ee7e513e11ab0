"""A parameter passes through three nodes: a fetcher gives it, a Dictionary declares it, a Provider places it."""

from collections.abc import Iterator

from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import DICTIONARY, PROVIDER, Facts
from engine.analysis.checks.finding import Report
from engine.analysis.checks.keys import NAMESPACES
from engine.analysis.checks.review import Review
from engine.analysis.checks.rules.properties import misspells
from engine.base.errors import clip
from engine.language.mappings import first_key
from engine.language.model import NAME
from engine.language.sources import PathRead


def fetcher_parameters(review: Review, facts: Facts) -> Iterator[Report]:
    dictionaries = review.dictionaries(facts)
    if not dictionaries or any(_is_unreadable(node, "input") for node in (facts, *dictionaries)):
        return
    given = [entry for entry in facts.lines("input") if not entry.target.startswith("model.")]
    names = {first_key(entry.target) for entry in given}
    declared = {name for dictionary in dictionaries for name in dictionary.parameters}
    missing = {
        name: dictionary
        for dictionary in dictionaries
        for name, has_default in dictionary.parameters.items()
        if not has_default and name not in names and name not in dictionary.node.lines("optional")
    }
    all_known = len(dictionaries) == len(facts.dictionaries)
    strays = [entry for entry in given if all_known and first_key(entry.target) not in declared]
    for name, dictionary in missing.items():
        yield _missing(facts, dictionary, name, strays)
    for entry in strays:
        only = next(iter(missing)) if len(missing) == len(strays) == 1 else None
        meant = only if only and NAME.fullmatch(only) else review.nearest(entry.target, declared - names, cutoff=0.7)
        listed = review.listing(facts.dictionaries)
        message = f"The parameter {clip(entry.target)} is dropped, because {listed} does not declare it"
        fix = f"Add input[]={clip(first_key(entry.target))} to {dictionaries[0].alias}, or remove this line."
        if (unused := sorted(declared - names)) and not _is_sent(review, dictionaries, first_key(entry.target)):
            fix = f"Use a name that is declared ({clip(', '.join(unused), 200)}), or a{fix[1:]}"
        meant = meant if meant and NAME.fullmatch(meant) else None
        fix = f"Did you mean {meant}?" if meant else fix
        yield entry.report("undeclared-parameter", message, fix, meant and entry.with_target(meant))


def _is_sent(review: Review, dictionaries: list[Facts], name: str) -> bool:
    """Whether a Provider behind these Dictionaries uses the parameter, so that only its declaration is lacking."""
    providers = (review.facts.get(dictionary.text("provider").lower()) for dictionary in dictionaries)
    entries = (entry for provider in providers if provider for entry in provider.mappings)
    return any(entry.source and first_key(entry.source.text) == name for entry in entries)


def _is_unreadable(facts: Facts, key: str) -> bool:
    lines = facts.lines(key)
    if lines:
        return any(entry.problem for entry in lines)
    return bool(facts.node.text(key).strip("[]")) or misspells(facts, key)


def _missing(facts: Facts, dictionary: Facts, name: str, strays: list[Entry]) -> Report:
    message = f"{dictionary.alias} declares the parameter {clip(name)} with no default, and this node does not give it"
    if "->" in name:
        fix = (
            f"A Dictionary's input[] holds names only. Write input[]=NAME in {dictionary.alias}, and the mapping here."
        )
        return facts.report("missing-parameter", message, fix)
    staged = [entry.target for entry in facts.lines("input") if entry.target == f"model.{name}"]
    staged += (entry.target for entry in facts.lines("for_each"))
    line = f"input[]={staged[0] if staged else f'input.body.{name}'} -> {name}"
    sure = NAME.fullmatch(name) and not strays and (not staged or staged[0] == f"model.{name}")
    fix = (
        f"Add a line such as {clip(line, 200)}, or give it a default in {dictionary.alias}: input[]={clip(name)}:VALUE."
    )
    return facts.report("missing-parameter", message, fix, line if sure else None)


def provider_parameters(review: Review, facts: Facts) -> Iterator[Report]:
    dictionaries = [user for user in review.users.get(facts.key, ()) if user.role == DICTIONARY]
    declared = {name for dictionary in dictionaries for name in dictionary.parameters}
    judged = dictionaries and not any(_is_unreadable(dictionary, "input") for dictionary in dictionaries)
    for entry in facts.mappings:
        if not isinstance(entry.source, PathRead) or (name := first_key(entry.source.text)) in NAMESPACES:
            continue
        if namesake := review.by_alias.get(name):
            if name == entry.source.text and (name in declared or namesake.role in (DICTIONARY, PROVIDER)):
                message = f"{name} is also a node, and the state wins: the node's data is sent, not the parameter"
                yield entry.report("shadowed-parameter", message, f"Rename the node {name}, or the parameter.")
        elif judged and name not in declared and not any(other.endswith(f"> {name}") for other in declared):
            listed = review.listing(dictionary.key for dictionary in dictionaries)
            message = (
                f"{clip(entry.source.text)} has no value: it is no constant, and {listed} declares no such parameter"
            )
            used = {other.source.text for other in facts.mappings if other.source}
            meant = review.nearest(name, [other for other in declared - used if NAME.fullmatch(other)])
            fix = f"Add input[]={clip(name)} to {dictionaries[0].alias}. A fixed value is written text(…)."
            ready = meant and entry.with_source(name, meant)
            yield entry.report("undeclared-parameter", message, f"Did you mean {meant}?" if meant else fix, ready)

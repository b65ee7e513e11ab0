"""Names that lead nowhere, and the rules that `run` itself checks first."""

from collections.abc import Iterator
from dataclasses import replace

from engine.analysis.checks.entries import ERROR_SOURCE, script_line
from engine.analysis.checks.facts import DICTIONARY, PROVIDER, Facts, Mention
from engine.analysis.checks.finding import MORE_EDITS, Report
from engine.analysis.checks.review import Review
from engine.analysis.checks.rules.properties import skill_for
from engine.analysis.tool_marks import mark_of
from engine.base.errors import Problem, clip
from engine.language.graph.gate import root_and_end_problems, run_problems
from engine.language.graph.resolve import resolve_graph
from engine.language.model import MATH, NAME, RESERVED_NAMES, RESUME, SUSPEND, Graph, Node
from engine.language.statements import SINK

_ROLE_NAMED_BY = {"dictionary": DICTIONARY, "provider": PROVIDER, "EXECUTE": MATH}
_TEMPLATES = ("THEN", "ELSE", "NEXT", "RESET")  # whose names may hold variables
_UNFIT_STORE = {SUSPEND: "v1.redis.retrieve.model", RESUME: "v1.redis.persist.model"}


def gate(review: Review) -> Iterator[Report]:
    for problem in root_and_end_problems(review.graph):
        yield Report(problem.code, problem.node or "", problem.message, problem.fix, awaits=problem.node or "")
    resolved: dict[str, Node] = {}
    for key, facts in review.facts.items():
        if facts.configured:
            try:
                alone = resolve_graph(Graph({key: facts.node}), review.environment.setting, facts.limits)
                resolved |= alone.nodes
            except Problem as unset:
                yield Report("missing-setting", facts.alias, unset.message, unset.fix, unset.line or "")
    graph = replace(review.graph, nodes=review.graph.nodes | resolved) if resolved else review.graph
    for problem in run_problems(graph):
        facts = review.facts[(problem.node or "").lower()]
        if problem.code == "bad-suspend":
            yield _suspend_report(facts, problem)
        elif all(entry.text != problem.line for entry in facts.entries):  # other rules see the lines that run
            yield facts.report(problem.code, f"{problem.message}, even in a line that never runs", problem.fix)


def _suspend_report(facts: Facts, problem: Problem) -> Report:
    key = (problem.line or "").partition("=")[0]
    line = script_line(key, facts.node.text(key), listed=False) if key else ""
    hidden = () if line == (problem.line or "") else ((problem.line or "").partition("=")[2],)
    ready = problem.fix if problem.fix.startswith("connect ") else None
    awaits = MORE_EDITS if "connect " in problem.fix else ""
    return Report(problem.code, facts.alias, problem.message, problem.fix, line, ready, awaits, hidden)


def unknown_node(review: Review, facts: Facts) -> Iterator[Report]:
    for mention in facts.mentions:
        entry, word, name = mention
        if "{" in name and word in _TEMPLATES:
            continue
        named = review.facts.get(name.lower())
        if named and word == "RESET" and named.alias != name:
            message = f"RESET needs a name in its exact case, so '{name}' resets nothing"
            yield entry.report("unknown-node", message, f"Write {named.alias}.", entry.swap(name, named.alias))
        elif named is None:
            awaits = name if NAME.fullmatch(name) and name.lower() not in RESERVED_NAMES else ""
            fix, meant = _way_out(review, facts, mention) if review.shows(awaits) else ("", None)
            effect = "it resets nothing" if word == "RESET" else "the run fails when it gets there"
            message = f"{word} names '{clip(name)}', which is no node, so {effect}"
            yield entry.report("unknown-node", message, fix, meant and entry.swap(name, meant), awaits).because(name)


def _way_out(review: Review, facts: Facts, mention: Mention) -> tuple[str, str | None]:
    name, graph = mention.name, review.graph
    labelled = [
        key
        for key in graph.successors.get(facts.key, ())
        if any(relation.type.lower() == name.lower() for relation in graph.connections[facts.key, key].relations)
    ]
    if labelled := [key for key in labelled if key not in facts.mentioned] or labelled:
        fix = f"'{name}' is a connection's label. Name the node that it leads to: {review.listing(labelled)}."
        return fix, review.alias(labelled[0]) if len(labelled) == 1 else None
    if name.lower() == "next" and mention.word in ("NEXT", "exception"):
        return "Write next in lower case to follow the connections.", "next"
    if name == SINK and mention.is_jump:
        return "Only NEXT can end a branch. Write next here, and NEXT: .sink as the following statement.", None
    if name.endswith(":") or "," in name:
        return "Give one node's name and nothing else. Write anything more on a line of its own.", None
    if f"{{{name}}}" == ERROR_SOURCE and mention.word in _TEMPLATES:
        return f"Write {ERROR_SOURCE}, in braces.", ERROR_SOURCE
    if "." in name and mention.word == "RESET":
        return "RESET takes the names of nodes. To clear a key, write MAPPING: model.none -> KEY.", None
    if "." in name and mention.word in ("THEN", "ELSE", "NEXT"):
        return f"Name a node, or write {{{clip(name)}}} to jump to the node that this path holds.", None
    role = _ROLE_NAMED_BY.get(mention.word)
    meant = review.nearest(name, review.aliases_in_role(role) if role else review.by_alias)
    if meant is None or (meant == facts.alias and mention.word != "RESET"):
        reserved = name.lower() in RESERVED_NAMES
        return "That name is reserved: give the node another." if reserved else "Create it, or name another node.", None
    return f"Did you mean {meant}?", meant


def not_a_dictionary(review: Review, facts: Facts) -> Iterator[Report]:
    for entry in facts.lines("dictionary"):
        named = review.facts.get(entry.text.strip().lower())
        if named and named.role != DICTIONARY and not named.node.text("provider"):
            message = f"{facts.alias} lists {named.alias} as a dictionary, but it has no provider, so the run fails"
            fix = "List a Dictionary node there: one with provider=NAME-OF-A-PROVIDER-NODE, input[] and output[]."
            yield named.report("missing-property", message, fix)


def unknown_callee(review: Review, facts: Facts) -> Iterator[Report]:
    for entry in (*facts.lines("task"), *facts.lines("extension")):
        name = entry.text.strip()
        known = review.tasks if entry.key == "task" else review.callable_ids
        if not name or name in known:
            continue
        if name.startswith("flow://") and (failure := review.environment.flow_failure(name.removeprefix("flow://"))):
            yield entry.report("unknown-callee", failure.message, f"Mend the flow's file. {failure.fix}")
            continue
        if entry.key == "task":
            kind, fix = "task", "Register it under [tasks] in minigraph.toml; list_graphs kind=tasks shows the others."
        elif name.startswith("flow://"):
            kind, fix = "flow", "Add it to the workspace's flows folder; list_graphs kind=flows shows the others."
        else:
            kind, fix = "deployed graph", "Deploy it first; list_graphs shows the others. A flow is named flow://ID."
        exact = (other for other in (f"flow://{name}", name.removeprefix("flow://")) if other in known)
        fitting = [other for other in known if other != _UNFIT_STORE.get(facts.role)]
        longer = [other for other in fitting if other.startswith(f"{name}.")]
        meant = next(exact, None) or (longer[0] if len(longer) == 1 else review.nearest(name, fitting, cutoff=0.75))
        message = f"There is no {kind} named '{clip(name)}', so the call fails"
        fix = f"Did you mean {meant}?" if meant else fix
        yield entry.report("unknown-callee", message, fix, meant and entry.swap(name, meant))


def missing_skill(review: Review, facts: Facts) -> Iterator[Report]:
    properties = facts.node.properties
    calls = ("input", "output") if not facts.role and ("task" in properties or "extension" in properties) else ()
    key = next((key for key in ("mapping", "statement", "dictionary", *calls) if facts.node.lines(key)), None)
    if key and facts.key in review.flow.rank:
        line = f"skill={skill_for(facts)}"
        message = f"The node has no skill, so the walk passes through it and its {key}[] never runs"
        yield facts.report("missing-skill", message, f"Add the line {line}", line)


def bad_input_schema(review: Review) -> Iterator[Report]:
    if mark_of(review.graph) is None:
        return
    from engine.analysis.tool_schemas import declared_schema

    try:
        declared_schema(review.graph, review.environment.limits)
    except Problem as problem:
        yield Report(problem.code, review.graph.node("root").alias, problem.message, problem.fix)

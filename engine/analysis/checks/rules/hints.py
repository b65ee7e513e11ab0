"""Convention and portability."""

from collections.abc import Iterator

from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import Facts
from engine.analysis.checks.finding import MORE_EDITS, Report
from engine.analysis.checks.review import Review
from engine.analysis.checks.rules.mappings import parts_of
from engine.base.errors import clip
from engine.language.expressions.tree import Alone, Chain
from engine.language.graph.gate import root_problems
from engine.language.jsonpath import portability_problem
from engine.language.sources import Constant, Query
from engine.language.statements import If

MERCURY_NODES = 750


def graph_hints(review: Review) -> Iterator[Report]:
    graph = review.graph
    for problem in root_problems(graph):
        yield Report("no-purpose", problem.node or "", problem.message, problem.fix)
    size_before = len(graph.nodes) - len(review.change.written) if review.change else 0
    if size_before <= MERCURY_NODES < len(graph.nodes):
        message = f"Mercury loads no graph of more than about {MERCURY_NODES} nodes"
        yield Report("not-portable", "", message, "Split it into graphs that call each other with graph.extension.")
    if review.drafting:
        return
    attached = {key for link in graph.connections for key in link} | {"root", "end"}
    attached.update(m.name.lower() for facts in review.facts.values() for m in facts.mentions if m.is_jump)
    for key, facts in review.facts.items():
        if key not in attached and (facts.node.skill is None or key in review.users):
            fix = f"Connect root to a node with skill=graph.island, and that node to {facts.alias}."
            yield facts.report("orphan-node", "The node has no connection", fix, awaits=MORE_EDITS)


def line_hints(facts: Facts) -> Iterator[Report]:
    for entry in facts.entries:
        if "$" in entry.written:
            yield from _query_hints(facts, entry)
        if "${" in entry.written:
            unset = (key for key, value in facts.settings.items() if value is None and f"${{{key}}}" in entry.written)
            if key := next(unset, None):
                fix = (
                    f"Set it under [config] or [secrets] in minigraph.toml, or give a default: ${{{clip(key)}:VALUE}}."
                )
                yield entry.report("unset-setting", f"${{{clip(key)}}} is not configured, so it becomes nothing", fix)
        if entry.source and "{" in entry.text:
            yield from _quoting_hints(entry)
        if entry.formula:
            yield from _statement_hints(entry)


def _query_hints(facts: Facts, entry: Entry) -> Iterator[Report]:
    for read in entry.reads:
        if isinstance(read.source, Query):
            sample = "".join(part if isinstance(part, str) else "0" for part in read.source.query.parts)
            if advice := portability_problem(sample, facts.limits):
                yield entry.report("not-portable", "Mercury does not accept this JSONPath query", advice)
            elif "[*]" in read.path:
                message = "With exactly one match, [*] gives that value and not a list of one"
                fix = "If a list is always needed, use for_each[] and append each item to TARGET[]."
                yield entry.report("wildcard-one-match", message, fix)


def _quoting_hints(entry: Entry) -> Iterator[Report]:
    for part in parts_of(entry.source) if entry.source else ():
        if isinstance(part, Constant) and (wrapped := [v for v in part.body.variables if v.wrapped]):
            message = (
                f"The source has one of ! < > == && ||, so a text value of {{{clip(wrapped[0].key)}}} gains quotes"
            )
            yield entry.report("quoted-variable", message, "Join the pieces with f:concat instead.")


def _statement_hints(entry: Entry) -> Iterator[Report]:
    if isinstance(entry.statement, If) and entry.statement.indented:
        flush = entry.holding("\n".join(line.strip() for line in entry.written.split("\n")))
        yield entry.report("not-portable", "Mercury misreads an indented THEN: or ELSE:", "Remove the indent.", flush)
    expression = entry.expression
    if expression is None or "**" not in entry.formula:
        return
    for term in expression.walk():
        for base in term.operands[:-1] if isinstance(term, Chain) and term.operators[0] == "**" else ():
            if isinstance(base, Alone) and expression.text[base.end :].lstrip().startswith("**"):
                name = clip(expression.source(base))
                message = f"Mercury fails on {name} ** … when the value is negative"
                yield entry.report("not-portable", message, f"Put it in parentheses: ({name}) ** …")

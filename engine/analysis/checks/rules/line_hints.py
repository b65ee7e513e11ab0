"""Hints on single lines: settings that are not set, and forms that Mercury reads another way."""

from collections.abc import Iterator

from engine.analysis.checks.clues import parts_of
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.expressions.tree import Alone, Chain, Expression
from engine.language.jsonpath import portability_problem
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.query_variables import with_stand_ins
from engine.language.sources import Constant, Query
from engine.language.statements import If


@node_rule(
    "unset-setting",
    "not-portable",
    "wildcard-one-match",
    "quoted-variable",
    when=lambda node: node.has_dollar or node.has_braces or node.statements,
)
def line_hints(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.entries:
        if "$" in entry.written:
            yield from _query_hints(plan, entry)
        if "${" in entry.written:
            unset = (key for key, value in plan.settings.items() if value is None and f"${{{key}}}" in entry.written)
            if key := next(unset, None):
                fix = (
                    f"Set it under [config] in minigraph.toml, or give a default: ${{{clip(key)}:VALUE}}. "
                    "A secret must be both listed under [secrets] and set in the server's environment."
                )
                yield report_line(
                    entry, "unset-setting", f"${{{clip(key)}}} is not configured, so it becomes nothing", fix
                )
        if entry.source and "{" in entry.text:
            yield from _quoting_hints(entry)
        if type(entry.statement) is If and entry.statement.indented:
            flush = entry.holding("\n".join(line.strip() for line in entry.written.split("\n")))
            message = "Mercury misreads an indented THEN: or ELSE:"
            yield report_line(entry, "not-portable", message, "Remove the indent.", flush)
        if "**" in entry.formula and entry.expression:
            yield from _power_hints(entry, entry.expression)


def _query_hints(plan: NodePlan, entry: Entry) -> Iterator[Report]:
    for read in entry.reads:
        if isinstance(read.source, Query):
            if advice := portability_problem(with_stand_ins(read.source.query), plan.limits):
                yield report_line(entry, "not-portable", "This JSONPath query is not standard", advice)
            elif "[*]" in read.path and not plan.dialect.indefinite_queries_give_lists:
                message = "With exactly one match, [*] gives that value and not a list of one"
                fix = "If a list is always needed, use for_each[] and append each item to TARGET[]."
                yield report_line(entry, "wildcard-one-match", message, fix)


def _quoting_hints(entry: Entry) -> Iterator[Report]:
    for part in parts_of(entry.source) if entry.source else ():
        if isinstance(part, Constant) and (wrapped := [v for v in part.body.variables if v.wrapped]):
            message = (
                f"The source has one of ! < > == && ||, so a text value of {{{clip(wrapped[0].key)}}} gains quotes"
            )
            yield report_line(entry, "quoted-variable", message, "Join the pieces with f:concat instead.")


def _power_hints(entry: Entry, expression: Expression) -> Iterator[Report]:
    for term in expression.walk():
        for base in term.operands[:-1] if isinstance(term, Chain) and term.operators[0] == "**" else ():
            if isinstance(base, Alone) and expression.text[base.end :].lstrip().startswith("**"):
                name = clip(expression.source(base))
                message = f"Mercury fails on {name} ** … when the value is negative"
                yield report_line(entry, "not-portable", message, f"Put it in parentheses: ({name}) ** …")

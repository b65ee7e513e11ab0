"""A statement that does not parse, or a list of them that does no work."""

import re
from collections.abc import Iterator
from types import NoneType

from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import node_rule
from engine.base.errors import Problem
from engine.language.dialects import Dialect
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import (
    Compute,
    If,
    keyword_of,
    parse_statement,
)

_ONE_LINE_IF = re.compile(r"\s*IF:(.{1,2000}?)\sTHEN:?\s+([\w-]+)\s+ELSE:?\s+([\w-]+)\s*", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"(\s*(?:COMPUTE|CONDITION|DECIMAL):\s*[\w.-]+)\s*(?:=>|:=|=)\s*(.+)", re.IGNORECASE)


@node_rule(
    "bad-statement",
    "incomplete-if",
    "bad-mapping",
    when=lambda node: node.statements and (node.refusals or NoneType in node.kinds),
    hides_the_walk=["bad-statement", "incomplete-if"],
)
def bad_statement(plan: NodePlan) -> Iterator[Report]:
    dialect = plan.dialect
    faulty = [(entry, entry.problem) for entry in plan.statements if entry.problem and not entry.statement]
    # A THEN or an ELSE on its own is the other half of an incomplete IF, and one mistake with it.
    strays = [
        entry for entry, problem in faulty if problem.code == "incomplete-if" and not keyword_of(entry.text, dialect)
    ]
    open_if = bool(strays) and any(keyword_of(entry.text, dialect) == "if" for entry, _ in faulty)
    for entry, problem in faulty:
        if "${" in entry.written and _parses(entry.written, dialect):
            continue  # a ${key} with no value emptied a part of it, and the expression rules say so
        if problem.code != "incomplete-if" or not open_if:
            yield report_line(entry, problem.code, problem.message, problem.fix, _mended(entry, dialect))
        elif keyword_of(entry.text, dialect):
            yield report_line(
                entry, problem.code, "THEN: and ELSE: must be in the same statement as their IF", problem.fix
            )
    if not faulty and not plan.executes:
        for problem in plan.refusals:
            if problem.line is None:
                yield report_node(plan, problem.code, problem.message, problem.fix)


def _parses(text: str, dialect: Dialect) -> bool:
    try:
        return isinstance(parse_statement(text, dialect), If | Compute)
    except Problem:
        return False


def _mended(entry: Entry, dialect: Dialect) -> str | None:
    text, keyword = entry.written.strip(), keyword_of(entry.written, dialect)
    if keyword == "if" and (parts := _ONE_LINE_IF.fullmatch(text)):
        return entry.holding(f"IF: {parts[1].strip()}\nTHEN: {parts[2]}\nELSE: {parts[3]}")
    if keyword == "if" and re.search(r"\n\s*THEN: *\S", text, re.I) and "else" not in text.lower():
        return entry.holding(f"{text}\nELSE: next")
    if keyword and "->" not in text and (parts := _ASSIGNMENT.fullmatch(text)):
        return entry.holding(f"{parts[1]} -> {parts[2]}")
    if keyword == "mapping" and "->" not in text and text.count("=>") == 1:
        return entry.holding(text.replace("=>", "->"))
    if keyword is None and re.fullmatch(r"(?:f:)?[^:]+->\s*(?:model|output)\.\S+", text):
        return None if re.match(r"[A-Z]{2,} ", text) else entry.holding(f"MAPPING: {text}")
    return None

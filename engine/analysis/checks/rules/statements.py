"""The form of a graph.math node's statements."""

import re
from collections.abc import Iterator
from itertools import pairwise
from types import NoneType

from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import Facts, always_jumps
from engine.analysis.checks.finding import Report
from engine.analysis.checks.review import Review
from engine.analysis.checks.rules.properties import misspells
from engine.base.errors import Problem, clip
from engine.language.expressions.tree import Name, String
from engine.language.model import MATH, Graph
from engine.language.statements import (
    Begin,
    Compute,
    End,
    If,
    MappingStatement,
    Next,
    Reset,
    expand_statements,
    if_target,
    keyword_of,
    next_target,
    parse_statement,
)

_ONE_LINE_IF = re.compile(r"\s*IF:(.{1,2000}?)\sTHEN:?\s+([\w-]+)\s+ELSE:?\s+([\w-]+)\s*", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"(\s*COMPUTE:\s*[\w.-]+)\s*(?:=>|:=|=)\s*(.+)", re.IGNORECASE)


def malformed(facts: Facts) -> Iterator[Report]:
    if NoneType not in facts.kinds and not facts.kinds.isdisjoint((If, Compute)):
        return
    faulty = [(entry, entry.problem) for entry in facts.statements if entry.problem and not entry.statement]
    # A THEN or an ELSE on its own is the other half of an incomplete IF, and one mistake with it.
    strays = [entry for entry, problem in faulty if problem.code == "incomplete-if" and not keyword_of(entry.text)]
    open_if = bool(strays) and any(keyword_of(entry.text) == "if" for entry, _ in faulty)
    for entry, problem in faulty:
        if entry.text != entry.written and _parses(entry.written):
            continue  # a ${key} with no value emptied a part of it, and the expression rules say so
        if problem.code != "incomplete-if" or not open_if:
            yield entry.report(problem.code, problem.message, problem.fix, _mended(entry))
        elif keyword_of(entry.text):
            yield entry.report(problem.code, "THEN: and ELSE: must be in the same statement as their IF", problem.fix)
    if not faulty and not facts.executes and not any(e.formula for e in facts.statements):
        for problem in expand_statements(facts.node, Graph(), facts.limits).refusals:
            if problem.line is None:
                yield facts.report(problem.code, problem.message, problem.fix)


def _parses(text: str) -> bool:
    try:
        return isinstance(parse_statement(text), If | Compute)
    except Problem:
        return False


def _mended(entry: Entry) -> str | None:
    text, keyword = entry.written.strip(), keyword_of(entry.written)
    if keyword == "if" and (parts := _ONE_LINE_IF.fullmatch(text)):
        return entry.holding(f"IF: {parts[1].strip()}\nTHEN: {parts[2]}\nELSE: {parts[3]}")
    if keyword == "if" and re.search(r"\n\s*THEN: *\S", text, re.I) and "else" not in text.lower():
        return entry.holding(f"{text}\nELSE: next")
    if keyword == "compute" and "->" not in text and (parts := _ASSIGNMENT.fullmatch(text)):
        return entry.holding(f"{parts[1]} -> {parts[2]}")
    if keyword == "mapping" and "->" not in text and text.count("=>") == 1:
        return entry.holding(text.replace("=>", "->"))
    if keyword is None and re.fullmatch(r"(?:f:)?[^:]+->\s*(?:model|output)\.\S+", text):
        return None if re.match(r"[A-Z]{2,} ", text) else entry.holding(f"MAPPING: {text}")
    return None


def bad_execute(review: Review, facts: Facts) -> Iterator[Report]:
    if not all(key in review.facts for key in facts.executes):
        return
    entries = {entry.written: entry for entry in facts.statements if keyword_of(entry.written) == "execute"}
    for problem in expand_statements(facts.node, review.graph, facts.limits).refusals:
        entry = entries.get(problem.line or "")
        if entry and problem.node == facts.alias and problem.code != "unknown-node":
            module = review.graph.find(entry.names[0][1])
            unskilled = module is not None and module.skill != MATH and module.lines("statement")
            fix = f"Give {entry.names[0][1]} the line skill={MATH}" if unskilled else problem.fix
            yield entry.report("bad-statement", problem.message, fix)


def idle_markers(review: Review, facts: Facts) -> Iterator[Report]:
    marker = next((entry for entry in facts.statements if isinstance(entry.statement, Begin | End)), None)
    runners = (facts, *review.users.get(facts.key, ())) if marker else ()
    if marker and not any(runner.lines("for_each") or misspells(runner, "for_each") for runner in runners):
        message = "BEGIN and END do nothing without for_each[]: what stands between them runs once, whatever an IF says"
        fix = "Add for_each[]=LIST -> model.item to repeat them, or delete both. To skip statements, jump with IF."
        yield marker.report("dead-statement", message, fix)


def dead_statement(review: Review, facts: Facts) -> Iterator[Report]:
    for entry, following in pairwise(facts.statements):
        if not entry.names or isinstance(following.statement, End):  # a loop over an empty list goes on to its END
            continue
        module = review.facts.get(entry.names[0][1].lower()) if entry.names[0][0] == "EXECUTE" else None
        if always_jumps(entry):
            where, fix = "before it", "Move it above the IF, or make one target next."
        elif module and not facts.lines("for_each") and any(map(always_jumps, module.statements)):
            where, fix = f"in {module.alias}", "Move it above the EXECUTE, or make one target of that IF next."
        else:
            continue
        message = f"This never runs, nor does anything after it: the IF {where} jumps whichever way it goes"
        yield following.report("dead-statement", message, fix)
        return


def execute_case(facts: Facts) -> Iterator[Report]:
    for entry in facts.statements:
        if word := next((word for word in _case_sensitive(entry) if word != word.lower()), None):
            message = f"A node with an EXECUTE runs its own statements in lower case, so {clip(word)} changes"
            fix = "Move this statement to another node, or into the node that is executed."
            yield entry.report("execute-case", message, fix).because(facts.alias)


def _case_sensitive(entry: Entry) -> Iterator[str]:
    yield from (read.path for read in entry.reads)
    match entry.statement:
        case MappingStatement() if entry.source:
            if entry.source.text.lower() not in ("boolean(true)", "boolean(false)"):
                yield entry.source.text
            yield entry.target
        case Compute(name=name):
            yield name
        case Reset(names=names):
            yield names.text
    if entry.expression:
        terms = (term for term in entry.expression.walk() if isinstance(term, Name | String))
        yield from map(entry.expression.source, terms)
        if "Math." in entry.formula:
            yield "Math"


def result_name(facts: Facts) -> Iterator[Report]:
    for entry in facts.statements:
        if isinstance(entry.statement, Compute):
            name = entry.statement.name
            if name.startswith(("model.", "output.", f"{facts.alias}.result.")) or "{" in name:
                message = f"COMPUTE always writes under its node's result, here to {facts.alias}.result.{clip(name)}"
                fix = f"Write COMPUTE: NAME -> EXPRESSION, then copy it: MAPPING: {facts.alias}.result.NAME -> TARGET."
                yield entry.report("result-name", message, fix)


def ignored_target_text(facts: Facts) -> Iterator[Report]:
    for entry in facts.statements:
        statement = entry.statement
        if isinstance(statement, If):
            targets = [(target, if_target) for target in (statement.then, statement.otherwise)]
        elif isinstance(statement, Next):
            targets = [(statement.target, next_target)]
        else:
            continue
        for target, name_in in targets:
            name = name_in(target.text)
            if (
                name
                and name != target.text
                and target.is_fixed
                and (rest := target.text.partition(name)[2].strip(" ,\t\r\n"))
            ):
                message = f"The target is {clip(name)}, and the text after it is ignored: {clip(rest)}"
                fix = (
                    "Name one node, and write anything else as a statement of its own. To start several, connect them."
                )
                yield entry.report("ignored-target-text", message, fix)

"""A mapping with no arrow, a faulty query, or a source that its list may not read."""

import re
from collections.abc import Iterator

from engine.analysis.checks.clues import CALL_SHAPED
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import Problem
from engine.language.graph.data_gate import default_problem
from engine.language.jsonpath import query_problem
from engine.language.mappings import first_key
from engine.language.model import NAME, RESERVED_NAMES
from engine.language.plan.answer_paths import call_source, dictionary_source
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import DICTIONARY, NodePlan
from engine.language.plan.reads import Read
from engine.language.sources import Query, invalid_query
from engine.language.statements import MappingStatement

_OTHER_ARROW = re.compile(r"\s*(?:=>|→|—>|- >)\s*")


@node_rule("bad-mapping", when=lambda node: node.has_faulty_line or node.has_dollar or "output" in node.by_key)
def bad_mapping(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.entries:
        if entry.problem and (entry.key != "statement" or isinstance(entry.statement, MappingStatement)):
            mended, arrows = _OTHER_ARROW.subn(" -> ", entry.written[:1000])
            ready = entry.holding(mended) if arrows == 1 and len(entry.written) < 1000 else None
            yield report_line(entry, "bad-mapping", entry.problem.message, entry.problem.fix, ready)
        checked_first = plan.dialect.queries_checked_first
        if checked_first and "$" in entry.text and (problem := _refused_query(plan, entry)):
            yield report_line(entry, "bad-mapping", f"{problem.message}, so no run can start", problem.fix)
        for read in entry.reads:
            is_query = not checked_first and type(read.source) is Query and read.source.query.is_fixed
            if is_query and (problem := query_problem(read.path, plan.limits)):
                yield report_line(entry, "bad-mapping", problem.message, problem.fix)
            if entry.key == "output" and read.use == "source":
                yield from _unreadable_output(plan, entry, read)


def _refused_query(plan: NodePlan, entry: Entry) -> Problem | None:
    if entry.parameter is not None:
        return default_problem(entry.text, plan.dialect, plan.limits)
    return invalid_query(entry.source, plan.limits) if entry.source else None


def _unreadable_output(plan: NodePlan, entry: Entry, read: Read) -> Iterator[Report]:
    path = read.path
    if (
        path == ("response" if plan.role == DICTIONARY else "result")
        or path.startswith("{")
        or CALL_SHAPED.fullmatch(path)
    ):
        return
    in_dictionary = plan.role == DICTIONARY
    try:
        (dictionary_source if in_dictionary else call_source)(path, plan.alias)
    except Problem as problem:
        own, other = ("response", "result") if in_dictionary else ("result", "response")
        fix, ready = problem.fix, None
        if first_key(path) == other and (in_dictionary or not plan.dictionaries):
            fix, ready = f"Here the answer is called {own}.", entry.with_source(path, own + path.removeprefix(other))
        elif first_key(path) == other:
            fix = "Only a Dictionary sees response. Map it to result.KEY there, and read result.KEY here."
        elif first_key(path) == "input":
            fix = "Copy it in a mapper node, or to a model key in input[] and read that key here."
        elif path in ("status", "header") and not in_dictionary:
            ready = entry.with_source(path, f"{plan.alias}.{path}")
        elif NAME.fullmatch(path) and path[0].isalpha() and path not in (*RESERVED_NAMES, "body", "true", "false"):
            ready = entry.with_source(path, f"{own}.{path}")
        yield report_line(entry, "bad-mapping", f"{problem.message}, so the run fails after the call", fix, ready)

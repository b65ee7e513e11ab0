"""RFC 9535 queries. `standard` or else `lenient` reads the text into a `Query`, and `search` runs that.

The libraries only parse. Running a query is ours, because it must visit maps in sorted order and stop at a step limit.
"""

from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.values import Value, weigh
from engine.language.jsonpath.lexemes import depths_of, lexemes_of
from engine.language.jsonpath.mistakes import Unreadable
from engine.language.jsonpath.query import Query, Reading
from engine.language.jsonpath.search import Search
from engine.language.memo import parsed_once

__all__ = ["Query", "find_all", "found_as_list", "parse_query", "portability_problem", "query_problem"]

_DEFAULT_LIMITS = Limits()


class _Parsed(NamedTuple):
    reading: Reading
    depth: int
    is_standard: bool


def parse_query(query: str, limits: Limits = _DEFAULT_LIMITS) -> Query:
    """Raises Problem if it cannot run."""
    return _parse(query, limits).reading.query


def find_all(query: str, root: Value, limits: Limits, among: int = 1) -> list[Value]:
    """Every match, in the RFC's order with maps by sorted key. The matches share no map or list with `root`.

    `among` queries run with no pause between them, and so share the steps allowed.
    """
    parsed = parse_query(query, limits)
    try:
        matches = Search(root, limits, among).run(parsed, root)
    except RecursionError:
        raise _too_deep(limits) from None
    if len(matches) == 1 and type(matches[0]) not in (dict, list):
        return matches
    weigh(matches, limits, depth=-1)  # matches can repeat and hold one another, so copies may dwarf the state
    return _sorted_copy(matches, {})  # type: ignore[no-any-return]


def found_as_list(query: str, root: Value, limits: Limits, among: int = 1) -> Value:
    """The value of a definite query, and a list for any other, unless a name that leads to its search is missing."""
    parsed, matches = parse_query(query, limits), find_all(query, root, limits, among)
    if parsed.is_definite:
        return matches[0] if matches else None
    return matches if matches or not _lacks_name(parsed, root) else None


def query_problem(query: str, limits: Limits = _DEFAULT_LIMITS, *, standard_only: bool = False) -> Problem | None:
    """Why the query cannot run, if it cannot."""
    try:
        parsed = _parse(query, limits)
    except Problem as problem:
        return problem
    if standard_only and not parsed.is_standard:
        fix = parsed.reading.caveat or "Write it as RFC 9535 does."
        return Problem("bad-mapping", f"The JSONPath query {clip(query, 200)} is not standard", fix)
    return None


def portability_problem(query: str, limits: Limits = _DEFAULT_LIMITS) -> str | None:
    """A sentence with the portable form, if the query runs here but not in Mercury."""
    try:
        return _parse(query, limits).reading.caveat
    except Problem:
        return None


def _parse(query: str, limits: Limits) -> _Parsed:
    if len(query) > limits.expression_bytes:
        raise limits.exceeded("expression_bytes", f"A JSONPath query has {len(query):,} characters")
    try:
        parsed = _parse_text(query)
    except RecursionError:
        raise _too_deep(limits) from None
    except Unreadable as fault:
        message = f"The JSONPath query {clip(query, 200)} cannot be read: {fault.reason}"
        raise Problem("bad-mapping", message, fault.fix) from None
    if parsed.depth > limits.nesting:
        raise _too_deep(limits)
    return parsed


@parsed_once
def _parse_text(query: str) -> _Parsed:
    # Start-up needs neither library, and most graphs never need the second.
    from engine.language.jsonpath.standard import read_standard

    if not query.startswith("$"):
        raise Unreadable("it must start with $")
    lexemes = lexemes_of(query)
    is_standard = True
    try:
        reading = read_standard(lexemes)
    except (Unreadable, RecursionError) as error:  # jsonpath-rfc9535 recurses once for each test of `a || b || …`
        from engine.language.jsonpath.lenient import read_lenient

        if (lenient := read_lenient(lexemes)) is None:
            raise
        reading, is_standard = lenient, isinstance(error, RecursionError) and lenient.caveat is None
    return _Parsed(reading, max(depths_of(lexemes)), is_standard)


def _lacks_name(query: Query, value: Value) -> bool:
    """Whether the first of the leading steps to find nothing is a name."""
    for step in query.leading_steps:
        if isinstance(step, str):
            if type(value) is not dict or step not in value:
                return True
        elif type(value) is not list or not -len(value) <= step < len(value):
            return False
        value = value[step]
    return False


def _too_deep(limits: Limits) -> Problem:
    return limits.exceeded("nesting", "A JSONPath query is nested too deeply")


def _sorted_copy(value: Value, copies: dict[int, Value]) -> Value:
    """What occurs many times is copied once."""
    if (copy := copies.get(id(value))) is None:
        copy = copies[id(value)] = {key: value[key] for key in sorted(value)} if type(value) is dict else value.copy()
        for step, item in copy.items() if type(copy) is dict else enumerate(copy):
            if type(item) is dict or type(item) is list:
                copy[step] = _sorted_copy(item, copies)
    return copy

"""Test cases, as an author writes them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.matching import ANYTHING
from engine.base.previews import preview
from engine.base.suggest import did_you_mean
from engine.base.text_forms import quoted
from engine.base.values import Value, admit
from engine.runtime.mocks import Mock, parse_mocks

STEP_KEYS = ("body", "headers", "query", "model", "expect")
_CASE_KEYS = ("name", "body", "headers", "query", "model", "mocks", "live", "expect", "steps")
_EXPECT_KEYS = ("status", "body", "headers", "visits")
_EXAMPLE = 'A case is like {"name": "greets", "body": {"name": "Ann"}, "expect": {"body": {"greeting": "Hello Ann"}}}.'


@dataclass(frozen=True, slots=True)
class Step:
    """One call of the graph. Its values are plain JSON, in which `[secret:NAME]` may stand for a secret."""

    body: Value
    headers: dict[str, Value]
    query: dict[str, Value]
    model: dict[str, Value]
    expect: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    steps: tuple[Step, ...]
    mocks: tuple[Mock, ...]
    live: bool
    written: dict[str, Any]  # what a file keeps


def parse_cases(entries: Any, limits: Limits) -> list[Case]:
    """A Problem's `case` detail is the index of the entry at fault."""
    if not isinstance(entries, list):
        raise _wrong("cases", entries, "a list")
    cases: dict[str, Case] = {}
    for index, entry in enumerate(entries):
        try:
            case = _parse_case(_normal(entry, limits), index, limits)
            if case.name in cases:
                raise Problem("bad-case", f"Two cases are named '{clip(case.name)}'", "Give each a name of its own.")
        except Problem as problem:
            problem.details["case"] = index
            raise
        cases[case.name] = case
    return list(cases.values())


def require_keys(entry: dict[str, Any], known: Collection[str], where: str) -> None:
    for key in entry:
        if key not in known:
            fix = f"{did_you_mean(key, known)} Its keys are {', '.join(known)}.".strip()
            raise Problem("bad-case", f"{where} has the unknown key '{clip(key)}'", fix)


def _parse_case(entry: Any, index: int, limits: Limits) -> Case:
    where = f"cases[{index}]"
    given = _fields(entry, _CASE_KEYS, where)
    name, live = given.get("name", f"case {index + 1}"), given.get("live", False)
    if type(name) is not str or not name.strip():
        raise _wrong(f"{where}.name", name, "text that says what the case shows")
    if type(live) is not bool:
        raise _wrong(f"{where}.live", live, "true or false")
    try:
        mocks = parse_mocks(given.get("mocks", []), limits)
    except Problem as problem:
        problem.message = f"In {where}, {problem.message}"
        raise
    steps = _parse_steps(given, where) if "steps" in given else [_parse_step(given, where, {})]
    return Case(name, tuple(steps), tuple(mocks), live, {key: given[key] for key in _CASE_KEYS if key in given})


def _parse_steps(case: dict[str, Any], where: str) -> list[Step]:
    if misplaced := [key for key in STEP_KEYS if key in case and key != "headers"]:
        raise Problem("bad-case", f"{where} has both steps and {misplaced[0]}", f"Move {misplaced[0]} into a step.")
    if type(case["steps"]) is not list or not case["steps"]:
        raise _wrong(f"{where}.steps", case["steps"], 'a list of calls, each like {"body": {}, "expect": {}}')
    shared, steps = _object(case, "headers", where), []
    for index, entry in enumerate(case["steps"]):
        place = f"{where}.steps[{index}]"
        if type(entry) is dict and "mocks" in entry:
            fix = "Move them up to the case, whose steps share them; times or when tells the calls apart."
            raise Problem("bad-case", f"{place} has mocks", fix)
        steps.append(_parse_step(_fields(entry, STEP_KEYS, place), place, shared))
    return steps


def _parse_step(given: dict[str, Any], where: str, shared_headers: dict[str, Value]) -> Step:
    headers = {
        name.lower(): text for name, text in (*shared_headers.items(), *_object(given, "headers", where).items())
    }
    expect = _object(given, "expect", where)
    _check_expectation(expect, f"{where}.expect")
    return Step(given.get("body", {}), headers, _object(given, "query", where), _object(given, "model", where), expect)


def _check_expectation(expect: dict[str, Any], where: str) -> None:
    require_keys(expect, _EXPECT_KEYS, where)
    status, visits = expect.get("status"), expect.get("visits")
    if status not in (None, ANYTHING) and not (type(status) is int and 100 <= status <= 599):
        raise _wrong(f"{where}.status", status, "a whole number from 100 to 599")
    if visits is not None and not (type(visits) is list and all(type(name) is str for name in visits)):
        raise _wrong(f"{where}.visits", visits, "a list of node names")
    _object(expect, "headers", where)


def _fields(entry: Any, known: Collection[str], where: str) -> dict[str, Any]:
    if type(entry) is not dict:
        raise Problem("bad-case", f"{where} must be an object, not {quoted(preview(entry))}", _EXAMPLE)
    if stray := [key for key in _EXPECT_KEYS if key in entry and key not in known]:
        raise Problem("bad-case", f"{where} has the unknown key '{stray[0]}'", "Move it into expect.")
    require_keys(entry, known, where)
    return {key: value for key, value in entry.items() if value is not None}


def _object(parent: dict[str, Any], key: str, where: str) -> dict[str, Value]:
    value = parent.get(key)
    if value is not None and type(value) is not dict:
        raise _wrong(f"{where}.{key}", value, "an object")
    return value or {}


def _normal(value: Any, limits: Limits, depth: int = 0) -> Any:
    """As `admit`, but with the order of keys kept, and nulls too: in an expectation they mean absent."""
    if type(value) not in (dict, list):
        return admit(value, limits)
    if depth >= limits.nesting:
        raise limits.exceeded("nesting", "A case is nested too deeply")
    if type(value) is list:
        return [_normal(item, limits, depth + 1) for item in value]
    return {key: _normal(item, limits, depth + 1) for key, item in value.items()}


def _wrong(where: str, value: Any, wanted: str) -> Problem:
    return Problem("bad-case", f"{where} is {quoted(preview(value))}", f"It must be {wanted}.")

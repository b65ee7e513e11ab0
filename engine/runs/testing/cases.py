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
from engine.language.numbers import LONGEST_DURATION_S
from engine.language.timing import DURATION, MOMENT, duration_ms, moment_ms, moment_text
from engine.runtime.mocks import Mock, parse_mocks

STEP_KEYS = ("body", "headers", "query", "model", "expect")
_CASE_KEYS = ("name", "clock", "body", "headers", "query", "model", "mocks", "live", "expect", "steps")
_EXPECT_KEYS = ("status", "body", "headers", "visits", "calls")
_WAKEUP_KEYS = ("at", "graph_id", "node", *_EXPECT_KEYS)
_CALL_KEYS = ("target", "method", "url", "path", "query", "headers", "body", "parameters")
_WAIT_EXAMPLE = 'Write it like "steps": [{"body": {}}, {"wait": "2d", "expect": {"visits": ["escalate"]}}].'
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
class Wait:
    """A step that lets time pass."""

    ms: int
    wakeups: list[dict[str, Any]] | None  # what each is to do, in order; with None, any may come that do not fail


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    steps: tuple[Step | Wait, ...]  # the first is a call
    mocks: tuple[Mock, ...]
    live: bool
    written: dict[str, Any]  # what a file keeps
    clock_ns: int | None = None  # the time at which it starts

    @property
    def format_version(self) -> int:
        """The oldest version of the file that can hold it."""
        uses_time = self.clock_ns is not None or any(isinstance(step, Wait) for step in self.steps)
        return 2 if uses_time or any("calls" in step.expect for step in self.calls) else 1

    @property
    def calls(self) -> list[Step]:
        return [step for step in self.steps if isinstance(step, Step)]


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
    if type(entry) is dict and "wait" in entry:
        raise Problem("bad-case", f"{where} has wait outside steps", _WAIT_EXAMPLE)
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
    clock_ns = _moment_ms(given["clock"], f"{where}.clock") * 1_000_000 if "clock" in given else None
    written = {key: given[key] for key in _CASE_KEYS if key in given}
    return Case(name, tuple(steps), tuple(mocks), live, written, clock_ns)


def _parse_steps(case: dict[str, Any], where: str) -> list[Step | Wait]:
    if misplaced := [key for key in STEP_KEYS if key in case and key != "headers"]:
        raise Problem("bad-case", f"{where} has both steps and {misplaced[0]}", f"Move {misplaced[0]} into a step.")
    if type(case["steps"]) is not list or not case["steps"]:
        raise _wrong(f"{where}.steps", case["steps"], 'a list of calls, each like {"body": {}, "expect": {}}')
    shared, steps = _object(case, "headers", where), list[Step | Wait]()
    for index, entry in enumerate(case["steps"]):
        place = f"{where}.steps[{index}]"
        if type(entry) is dict and "mocks" in entry:
            fix = "Move them up to the case, whose steps share them; times or when tells the calls apart."
            raise Problem("bad-case", f"{place} has mocks", fix)
        if type(entry) is dict and "wait" in entry:
            steps.append(_parse_wait(entry, place))
        else:
            steps.append(_parse_step(_fields(entry, (*STEP_KEYS, "wait"), place), place, shared))
    if isinstance(steps[0], Wait):
        fix = "Start with a call, and set the time at which it is made with the case's clock."
        raise Problem("bad-case", f"{where} starts with a wait, when nothing is waiting yet", fix)
    if sum(step.ms for step in steps if isinstance(step, Wait)) > LONGEST_DURATION_S * 1000:
        raise Problem("bad-case", f"The waits of {where} come to more than 68 years", "Wait less.")
    return steps


def _parse_wait(entry: dict[str, Any], where: str) -> Wait:
    if request := [key for key in STEP_KEYS if key in entry and key != "expect"]:
        fix = "A step is a call or a wait. Give the call a step of its own. What a wake-up answers goes in expect."
        raise Problem("bad-case", f"{where} has both wait and {request[0]}", fix)
    if stray := [key for key in ("wakeups", "at", "graph_id", "node") if key in entry]:
        raise Problem("bad-case", f"{where} has the unknown key '{stray[0]}'", "Move it into expect.")
    written = _fields(entry, ("wait", "expect"), where).get("wait")
    if (ms := duration_ms(written) if type(written) is str else None) is None:
        raise _wrong(f"{where}.wait", written, f"{DURATION}, such as 2d")
    expect, where = _object(entry, "expect", where), f"{where}.expect"
    require_keys(expect, ("wakeups", *_WAKEUP_KEYS), where)
    if "wakeups" not in expect:  # it is about the one wake-up that is to come
        return Wait(ms, [_wakeup_expected(expect, where)] if expect else None)
    if beside := [key for key in expect if key != "wakeups"]:
        raise Problem("bad-case", f"{where} has both wakeups and {beside[0]}", f"Move {beside[0]} into a wake-up.")
    wakeups = _objects(expect["wakeups"], f"{where}.wakeups", "a list with what each wake-up is to do, or [] for none")
    return Wait(ms, [_wakeup_expected(each, f"{where}.wakeups[{index}]") for index, each in enumerate(wakeups)])


def _wakeup_expected(expect: dict[str, Any], where: str) -> dict[str, Any]:
    """With its `at` spelt as the time of a wake-up is."""
    _check_expectation(expect, where, _WAKEUP_KEYS)
    if expect.get("at") in (None, ANYTHING):
        return expect
    return expect | {"at": moment_text(_moment_ms(expect["at"], f"{where}.at"))}


def _moment_ms(value: Any, where: str) -> int:
    if (ms := moment_ms(value) if type(value) is str else None) is None:
        raise _wrong(where, value, MOMENT)
    return ms


def _parse_step(given: dict[str, Any], where: str, shared_headers: dict[str, Value]) -> Step:
    headers = {
        name.lower(): text for name, text in (*shared_headers.items(), *_object(given, "headers", where).items())
    }
    expect = _object(given, "expect", where)
    _check_expectation(expect, f"{where}.expect")
    return Step(given.get("body", {}), headers, _object(given, "query", where), _object(given, "model", where), expect)


def _check_expectation(expect: dict[str, Any], where: str, known: Collection[str] = _EXPECT_KEYS) -> None:
    require_keys(expect, known, where)
    status, visits = expect.get("status"), expect.get("visits")
    if status not in (None, ANYTHING) and not (type(status) is int and 100 <= status <= 599):
        raise _wrong(f"{where}.status", status, "a whole number from 100 to 599")
    if visits is not None and not (type(visits) is list and all(type(name) is str for name in visits)):
        raise _wrong(f"{where}.visits", visits, "a list of node names")
    _object(expect, "headers", where)
    if expect.get("calls") is not None:
        calls = _objects(expect["calls"], f"{where}.calls", 'a list like [{"target": "PROVIDER", "body": {}}], or []')
        for index, call in enumerate(calls):
            require_keys(call, _CALL_KEYS, f"{where}.calls[{index}]")


def _objects(value: Any, where: str, wanted: str) -> list[dict[str, Any]]:
    if type(value) is not list or not all(type(each) is dict for each in value):
        raise _wrong(where, value, wanted)
    return value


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

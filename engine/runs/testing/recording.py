"""Making a case of a recorded run.

Which values come from the clock, chance or the correlation id is found by experiment: the run is repeated on its
recorded answers in worlds that differ in just those things, and whatever moves is left open.
"""

import json
import os
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice
from typing import Any, NamedTuple

from engine.base.errors import Problem
from engine.base.matching import ANYTHING, differences, matches
from engine.base.values import publish
from engine.language.model import FLOW_PREFIX
from engine.runs.record import RunRecord
from engine.runs.runner import Runner
from engine.runs.testing.cases import Step
from engine.runs.testing.playing import CID_HEADER, launch_of, run_sealed
from engine.runs.testing.sandbox import Sandbox, store_task_for
from engine.runs.testing.subject import Subject
from engine.runs.testing.verdicts import answer_of
from engine.runtime.call_kinds import ASYNC_START
from engine.runtime.deadlines import allowed_ms
from engine.runtime.mocks import Mock, Mocks, request_parts
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import CLAIMED, KEEPER, RETRIEVE_TASK, TURN_HEADER, WOKEN_HEADER
from engine.workspace.adapters.builtin_tasks import BUILT_IN_TASKS
from engine.workspace.workspace import Workspace

_FEW_REQUESTS = 20  # with more, every mock has `times`: once spent, it is no longer compared with each later call
_FEW_OPEN_ITEMS = 20  # a longer list in which every value is left open is left open as a whole
_NEAREST = 64  # how many waiting answers are compared with a request that was never recorded
_SMALL_CASE_BYTES = 20_000
_DAY_S = 86_400
# Seconds added to the clock, and the random number: between them, they change every field of a date and every toss.
_WORLDS = ((400 * _DAY_S + 47_111.111, 0.0), (-3_850 * _DAY_S - 29_222.777, 0.999_999), (4 * _DAY_S, 0.5))
_TRANSPORT_HEADERS = frozenset({
    "date", "server", "connection", "keep-alive", "content-length", "x-content-length", "content-encoding",
    "transfer-encoding", "set-cookie", "vary", "via", "age", "alt-svc", "strict-transport-security",
})  # fmt: skip
_ENGINE_HEADERS = (CID_HEADER, "x-flow-id", "x-ttl")
_ENGINE_MODEL = ("cid", "flow", "instance", "ttl")


class Recorded(NamedTuple):
    case: dict[str, Any]
    left_open: list[str]  # the paths of the answer that differ from run to run


class _Exchange(NamedTuple):
    call: Call
    mock: Mock
    requests: list[dict[str, Any]]  # as recorded, then as each experiment made it


class _ShiftedWorld(Sandbox):
    """A sandbox with a shifted clock and other random numbers. It makes no call that the recording could answer."""

    def __init__(self, workspace: Workspace, shift_s: float, chance: float) -> None:
        super().__init__(workspace)
        self._shift_ns, self._chance = int(shift_s * 1e9), chance

    def now_ns(self) -> int:
        return super().now_ns() + self._shift_ns

    def random(self) -> float:
        return self._chance

    def _reaches_out(self, call: Call) -> bool:
        return not _is_built_in(call, self._workspace)


class _Unanswered:
    """The recorded calls of one node that an experiment has yet to make.

    Order alone cannot say which is meant: calls that overlap, such as retries in a batch, come in another order on
    the virtual clock. So a call gets the answer to the same request, or else to the one most like it.
    """

    def __init__(self) -> None:
        self._left: OrderedDict[int, tuple[_Exchange, set[str]]] = OrderedDict()
        self._by_request: dict[str, deque[int]] = defaultdict(deque)

    def add(self, number: int, exchange: _Exchange) -> None:
        self._left[number] = exchange, set(_leaves(exchange.requests[0]))
        self._by_request[_spelling(exchange.requests[0])].append(number)

    def take(self, request: dict[str, Any]) -> _Exchange | None:
        if not self._left:
            return None
        if not (same := self._by_request.get(_spelling(request))):
            leaves = set(_leaves(request))
            nearest, _ = max(islice(self._left.values(), _NEAREST), key=lambda each: len(each[1] & leaves))
            same = self._by_request[_spelling(nearest.requests[0])]
        return self._left.pop(same.popleft())[0]


class _Playback(Mocks):
    """The run's own mocks, and behind them its recorded answers: each node gets its own."""

    def __init__(self, own: list[Mock], exchanges: list[_Exchange]) -> None:
        super().__init__(own)
        self._queues: dict[tuple[str, str], _Unanswered] = defaultdict(_Unanswered)
        for number, exchange in enumerate(exchanges):
            self._queues[exchange.call.target, exchange.call.node].add(number, exchange)

    def covers(self, target: str) -> bool:
        return super().covers(target) or any(target == called for called, _ in self._queues)

    def take(self, call: Call) -> Mock | None:
        queue = self._queues.get((call.target, call.node))
        if (mock := super().take(call)) or not queue:
            return mock
        request = _distinguishing_parts(call)
        if (exchange := queue.take(request)) is None:
            return None
        exchange.requests.append(request)
        return exchange.mock


async def case_of_run(runner: Runner, record: RunRecord) -> Recorded:
    workspace, launch = runner.workspace, record.launch
    exchanges, request = _exchanges(record, workspace), _request_of(record)
    subject = Subject(workspace, launch.program.graph, launch.program, "the recorded graph")
    step = Step(request["body"], request.get("headers", {}), request.get("query", {}), request.get("model", {}), {})
    expect = answer = _expectation(record)
    used: set[Mock] = set()
    for shift_s, chance in _WORLDS:
        mocks = _Playback(list(launch.mocks), exchanges)
        again = launch_of(runner, subject, step, os.urandom(16).hex(), launch.mocks)
        rerun = await run_sealed(again, _ShiftedWorld(workspace, shift_s, chance), record.library, mocks)
        expect = _common_part(expect, answer_of(rerun))
        used.update(mocks.uses)
    expect = _without_open_lists(expect)
    kept = [*(mock for mock in launch.mocks if mock in used), *_mocks_of(exchanges)]
    case = {"name": f"run {record.run_id}", **request}
    if kept:
        case["mocks"] = list(map(_written, kept))
    return Recorded(case | {"expect": expect}, [each.path for each in differences(answer, expect)])


def require_worth_saving(case: dict[str, Any]) -> None:
    """Refuse a large recorded case that any successful run would pass."""
    expect, size = case["expect"], len(_spelling(case))
    if size > _SMALL_CASE_BYTES and expect.get("status", 200) == 200 and _is_open(expect | {"status": ANYTHING}):
        message = (
            f"The case was not saved: it takes {size:,} bytes and checks nothing, because the answer is empty or "
            "differs from run to run"
        )
        fix = 'Say what must hold, as in cases=[{"expect": {"visits": ["NODE"]}}], or record a run with less data.'
        raise Problem("bad-argument", message, fix)


def _is_open(expected: Any) -> bool:
    """Whether it names no value. An empty list is a value, but an empty map matches any map."""
    if type(expected) is dict:
        return all(map(_is_open, expected.values()))
    return bool(expected) and all(map(_is_open, expected)) if type(expected) is list else expected == ANYTHING


def _without_open_lists(expected: Any) -> Any:
    if type(expected) is dict:
        return {key: _without_open_lists(item) for key, item in expected.items()}
    if type(expected) is not list:
        return expected
    return ANYTHING if len(expected) > _FEW_OPEN_ITEMS and _is_open(expected) else [*map(_without_open_lists, expected)]


def _written(mock: Mock) -> dict[str, Any]:
    """A mock as it is saved, with the request before the answer. A null in `when` means absent, so it stays."""
    answer: dict[str, Any] = publish(replace(mock, when={}).to_json())
    return {"target": mock.target} | ({"when": mock.when} if mock.when else {}) | answer


def _request_of(record: RunRecord) -> dict[str, Any]:
    """Without the correlation id: each run of a case has its own."""
    given, model = publish(record.launch.state["input"]), publish(record.launch.state["model"])
    headers = {name: text for name, text in given.get("header", {}).items() if name not in _ENGINE_HEADERS}
    if cookies := given.get("cookie"):
        headers["cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
    seeds = {key: value for key, value in model.items() if key not in _ENGINE_MODEL}
    if model.get("ttl") not in (None, allowed_ms(record.launch.program, None)):
        seeds["ttl"] = model["ttl"]
    optional = {"headers": headers, "query": given.get("query"), "model": seeds}
    return {"body": given.get("body", {})} | {key: value for key, value in optional.items() if value}


def _expectation(record: RunRecord) -> dict[str, Any]:
    answer = answer_of(record)
    if record.outcome.problem is not None and record.outcome.failure is None:
        return {"status": answer["status"]}  # the body is our own wording of the fault
    return {key: value for key, value in answer.items() if value is not None and (value or key == "body")}


def _exchanges(record: RunRecord, workspace: Workspace) -> list[_Exchange]:
    """The calls that a case must mock, in the order in which they were made."""
    journal, fix = record.journal, "Give the run_id of a run or a call that went through the whole graph."
    if record.launch.kind == "execute":
        raise Problem("bad-argument", f"Run {record.run_id} executed a single node, which a case cannot do", fix)
    if record.launch.kind == "async" and record.launch.program.graph_id.startswith(FLOW_PREFIX):
        raise Problem("bad-argument", f"Run {record.run_id} is a flow, and only a graph has cases", fix)
    if journal is None or not journal.complete or "outcome" in record.missing:
        raise workspace.limits.exceeded(
            "stored_run_bytes", f"The answers in run {record.run_id} were too large to keep"
        )
    answers = {ticket: answer for ticket, _, answer in journal.finished}
    if record.launch.refusal is not None or any(answer and answer.veto for answer in answers.values()):
        raise Problem("bad-argument", f"Run {record.run_id} was refused or stopped, so it shows nothing to keep", fix)
    return [
        _Exchange(call, _mock_of(call, answers.get(ticket), workspace), [_distinguishing_parts(call)])
        for ticket, call in journal.calls.items()
        if _needs_mock(call, answers.get(ticket), workspace)
    ]


def _is_built_in(call: Call, workspace: Workspace) -> bool:
    is_ours = call.kind == "task" and call.target in BUILT_IN_TASKS and not workspace.config.defines_task(call.target)
    return is_ours or call.kind in (KEEPER, "python")


def _needs_mock(call: Call, answer: Answer | None, workspace: Workspace) -> bool:
    """A case's own store starts empty, so only a record that was found, or a failure, needs a mock."""
    if task := store_task_for(call, workspace):
        return answer is None or answer.failed or (task == RETRIEVE_TASK and bool(answer.body))
    return not _is_built_in(call, workspace)


def _mock_of(call: Call, answer: Answer | None, workspace: Workspace) -> Mock:
    if answer is None:  # it passed its deadline, or the run ended first
        return Mock(call.target, delay_ms=workspace.limits.delay_ms)
    if call.kind == ASYNC_START and not answer.failed:  # the ids of the children are nothing to keep
        return Mock(call.target, answer.status)
    headers = answer.headers
    if headers.get(TURN_HEADER) == CLAIMED:  # a mock gives no claim
        headers = {name: text for name, text in headers.items() if name == WOKEN_HEADER}
    if call.http is not None:
        headers = {name: text for name, text in headers.items() if name not in _TRANSPORT_HEADERS}
        if type(answer.body) is bytes:
            headers.setdefault("content-type", "application/octet-stream")
        elif headers.get("content-type", "").startswith("application/json"):
            del headers["content-type"]
    whole = {name: answer.repeated.get(name, text) for name, text in headers.items()}
    return Mock(call.target, answer.status, answer.body, whole)


def _distinguishing_parts(call: Call) -> dict[str, Any]:
    """What sets a request apart from others to the same target."""
    parts = request_parts(call)
    keys = ("parameters",) if parts.get("parameters") else ("method", "path", "query", "body")
    return {key: parts[key] for key in keys if parts.get(key)}


def _leaves(value: Any, path: str = "") -> Iterator[str]:
    """Each plain value, with its place."""
    if type(value) in (dict, list):
        for key, item in value.items() if type(value) is dict else enumerate(value):
            yield from _leaves(item, f"{path}.{key}")
    else:
        yield f"{path}={value!r}"


def _mocks_of(exchanges: list[_Exchange]) -> list[Mock]:
    by_target: dict[str, list[_Exchange]] = defaultdict(list)
    for exchange in exchanges:
        by_target[exchange.call.target].append(exchange)
    return [mock for calls in by_target.values() for mock in _target_mocks(calls)]


def _target_mocks(exchanges: list[_Exchange]) -> list[Mock]:
    """`when` tells different requests apart, and `times` the answers to one that was repeated."""
    if len({_spelling(exchange.mock.to_json()) for exchange in exchanges}) == 1:
        return [exchanges[0].mock]
    by_request: dict[str, list[Mock]] = defaultdict(list)
    for _, mock, (when, *others) in exchanges:
        for other in others:
            when = _common_part(when, other)
        by_request[_spelling(when)].append(replace(mock, when=when))
    mocks = []
    for request in sorted(by_request, key=lambda text: (text.count(ANYTHING), -text.count(":"))):  # narrowest first
        streaks = [list(same) for _, same in groupby(by_request[request], lambda mock: _spelling(mock.to_json()))]
        mocks += [replace(streak[0], times=len(streak)) for streak in streaks]
        if len(by_request) <= _FEW_REQUESTS:
            mocks[-1] = streaks[-1][0]
    return mocks


def _common_part(expected: Any, other: Any) -> Any:
    """As much of `expected` as holds for `other` too."""
    if type(expected) is dict and type(other) is dict:
        kept = (key for key, item in expected.items() if item is not None and other.get(key) is not None)
        return {key: _common_part(expected[key], other.get(key)) for key in kept}
    if type(expected) is list and type(other) is list and len(expected) == len(other):
        pairs = list(zip(expected, other, strict=True))
        if all((item is None) == (found is None) for item, found in pairs):
            return [_common_part(item, found) for item, found in pairs]
    return expected if matches(expected, other) else ANYTHING


def _spelling(value: Any) -> str:
    return json.dumps(publish(value), sort_keys=True)

"""Canned answers for calls."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.losses import Losses
from engine.base.matching import matches
from engine.base.suggest import did_you_mean
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, admit, publish
from engine.runtime.call_kinds import call_kind
from engine.runtime.ports import Answer, Call

_REQUEST_PARTS = frozenset({"method", "url", "path", "query", "headers", "body", "parameters"})
_EXAMPLE = 'Write it like {"target": "PROVIDER", "status": 200, "body": {"id": 1}}.'


@dataclass(frozen=True, slots=True, eq=False)
class Mock:
    target: str
    status: int = 200
    body: Value = None
    headers: dict[str, str | list[str]] = field(default_factory=dict)  # a list is a header that comes more than once
    delay_ms: int = 0
    when: dict[str, Value] = field(default_factory=dict)
    times: int | None = None
    losses: Losses | None = None  # of the body as it was given

    def as_given(self) -> dict[str, Any]:
        """The fields that an author can write."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "losses"}

    def to_json(self) -> dict[str, Any]:
        """Only what differs from the defaults."""
        plain = Mock("")
        return {name: value for name, value in self.as_given().items() if value != getattr(plain, name)}

    def names(self, target: str) -> bool:
        return self.target.lower() == target.lower()

    def wait_ms(self, call: Call) -> float:
        """The HTTP client gives up at its own timeout, whatever the node's deadline."""
        return min(self.delay_ms, call.http.timeout_s * 1000) if call.http else self.delay_ms

    def answer(self, call: Call, limits: Limits) -> Answer:
        if call.http and self.wait_ms(call) < self.delay_ms:
            return Answer(408, f"{call.target} did not answer within {call.http.timeout_s:g} s", delivery="unknown")
        headers = {name: given if isinstance(given, str) else given[-1] for name, given in self.headers.items()}
        repeated = {name: given for name, given in self.headers.items() if isinstance(given, list)}
        answer = Answer(self.status, self.body, headers, repeated=repeated, losses=self.losses)
        return call_kind(call.kind).mocked(call, answer, limits)

    def accepts(self, request: dict[str, Any]) -> bool:
        """Whether `when` fits these `request_parts`."""
        passed = [request[part] for part in ("parameters", "body") if type(request.get(part)) is dict]
        if not self.when.keys() <= _REQUEST_PARTS:  # bare fields: what the node passed
            return any(matches(self.when, fields) for fields in passed)
        if any(self.when.keys() <= fields.keys() and matches(self.when, fields) for fields in passed):
            return True  # a field may well be called query or path
        return matches(as_requested(self.when), request)


class Mocks:
    """The mocks of a run, and how often each has answered. The first that fits and is not spent answers."""

    def __init__(self, mocks: Sequence[Mock] = ()) -> None:
        self.all = mocks
        self.uses: Counter[Mock] = Counter()
        self._unspent: dict[str, list[Mock]] = {}
        for mock in mocks:
            self._unspent.setdefault(mock.target.lower(), []).append(mock)

    def covers(self, target: str) -> bool:
        return target.lower() in self._unspent

    def take(self, call: Call) -> Mock | None:
        unspent, request = self._unspent.get(call.target.lower(), []), None
        for index, mock in enumerate(unspent):
            if not mock.when or mock.accepts(request := request or request_parts(call)):
                self.uses[mock] += 1
                if self.uses[mock] == mock.times:
                    del unspent[index]
                return mock
        return None

    def remaining(self) -> list[Mock]:
        """Fresh mocks that would answer from now on as these will."""
        left = ((mock, mock.times and mock.times - self.uses[mock]) for mock in self.all)
        return [replace(mock, times=times) for mock, times in left if times != 0]


def always_mocked(mocks: Sequence[Mock]) -> set[str]:
    """The targets, in lower case, for which no call can get past the mocks."""
    return {mock.target.lower() for mock in mocks if not mock.when and mock.times is None}


def parse_mocks(entries: Any, limits: Limits) -> list[Mock]:
    if not isinstance(entries, list):
        raise Problem("bad-mock", f"mocks must be a list, not {quoted(entries)}", _EXAMPLE)
    if len(entries) > limits.mocks:
        raise limits.exceeded("mocks", f"There are {len(entries):,} mocks")
    return [_parse_mock(entry, f"mocks[{index}]", limits) for index, entry in enumerate(entries)]


def require_targets(mocks: Sequence[Mock], known: Collection[str]) -> None:
    for mock in mocks:
        if not any(map(mock.names, known)):
            choices = (
                f"This graph calls: {clip(', '.join(sorted(known)), 300)}." if known else "This graph calls nothing."
            )
            raise Problem(
                "unknown-mock-target",
                f"The mock target '{clip(mock.target)}' is no Provider, task, graph or flow that this graph calls",
                f"{did_you_mean(mock.target, known)} {choices}".strip(),
            )


def _parse_mock(entry: Any, where: str, limits: Limits) -> Mock:
    if not isinstance(entry, dict):
        raise Problem("bad-mock", f"{where} must be an object, not {quoted(entry)}", _EXAMPLE)
    rules: dict[str, tuple[Callable[[Any], object], str]] = {
        "target": (lambda v: type(v) is str and v.strip(), "the name of a Provider, task, graph or flow://ID"),
        "status": (lambda v: type(v) is int and 100 <= v <= 599, "a whole number from 100 to 599"),
        "body": (lambda v: True, "any JSON"),
        "headers": (lambda v: type(v) is dict, "an object"),
        "delay_ms": (lambda v: type(v) is int and v >= 0, "a whole number of 0 or more"),
        "when": (lambda v: type(v) is dict, "an object that holds part of the request"),
        "times": (lambda v: type(v) is int and v >= 1, "a whole number of 1 or more"),
    }
    given: dict[str, Any] = {"target": None} | {key: value for key, value in entry.items() if value is not None}
    for key, value in reversed(given.items()):
        if key not in rules:
            fix = did_you_mean(key, rules, f"The keys are {', '.join(rules)}.")
            raise Problem("bad-mock", f"{where} has the unknown key '{clip(key)}'", fix)
        is_valid, wanted = rules[key]
        if not is_valid(value):
            raise Problem("bad-mock", f"{where}.{key} is {quoted(value)}", f"It must be {wanted}.")
    if given.get("delay_ms", 0) > limits.delay_ms:
        raise limits.exceeded("delay_ms", f"{where}.delay_ms is {quoted(given['delay_ms'])}")
    headers = {name: _as_header(value) for name, value in given.get("headers", {}).items()}
    losses = Losses()
    body = admit(given.get("body"), limits, losses=losses)
    given |= {"target": given["target"].strip(), "headers": headers, "body": body, "losses": losses or None}
    return Mock(**given)


def request_parts(call: Call) -> dict[str, Any]:
    """What `when` is compared with."""
    request = call.request()
    request["headers"] = {name.lower(): text for name, text in request["headers"].items()}
    if call.http:
        url = urlsplit(call.http.url)
        sent = parse_qs(url.query, keep_blank_values=True)
        query = {name: texts if texts[1:] else texts[0] for name, texts in sent.items()}
        request |= {"path": unquote(url.path), "query": query, "parameters": call.parameters}
    return dict(publish(request))


def as_requested(parts: dict[str, Any]) -> dict[str, Any]:
    """Parts of a request as an author wrote them, spelt as `request_parts` has them."""
    spelt = dict(parts)
    for part in ("query", "headers"):
        if isinstance(pairs := spelt.get(part), dict):
            spelt[part] = {key.lower() if part == "headers" else key: _as_sent(pairs[key]) for key in pairs}
    return spelt


def _as_header(value: Value) -> str | list[str]:
    return list(map(text_form, value)) if type(value) is list and value else text_form(value)


def _as_sent(value: Value) -> Value:
    if type(value) is list:
        return list(map(text_form, value)) if len(value) != 1 else text_form(value[0])
    return None if value is None else text_form(value)

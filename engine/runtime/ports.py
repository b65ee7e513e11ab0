"""The seam between a run and the world. Mocks, recording, replay and policy all sit here."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, Protocol

from engine.base.errors import Problem
from engine.base.losses import Losses
from engine.base.values import Value
from engine.language.plan.node_plan import Server
from engine.language.python_code import Signature

# "unsent": nothing reached the callee. "unknown": it may have acted, and no answer of its own says whether it did.
Delivery = Literal["answered", "unsent", "unknown"]


@dataclass(frozen=True, slots=True)
class HttpRequest:
    """A request that has been checked and encoded, and needs only sending."""

    method: str
    url: str
    headers: dict[str, str]  # names as the graph spelt them, unique ignoring case
    content: bytes
    timeout_s: float  # for the whole exchange
    verify: bool = True
    features: tuple[str, ...] = ()  # workspace features to run first
    raw: bool = False  # the answer's body is its bytes, whatever its content type
    follow_redirects: bool = False
    cleared: list[str] = field(default_factory=list)  # fields of the body that are null, if they have no value


@dataclass(frozen=True, slots=True)
class PythonJob:
    """A Python step's code and surroundings. The clock and the seed come from the run, so its answer never varies."""

    code: str
    signature: Signature | None  # None if the code has no `run`
    now_ns: int
    zone: str
    seed: str


@dataclass(frozen=True, slots=True)
class Call:
    """Something a node waits for."""

    kind: str  # a key of CALL_KINDS
    target: str  # what a mock names: the Provider, the task, the graph id or flow://ID
    node: str
    body: Value = None
    headers: dict[str, str] = field(default_factory=dict)
    http: HttpRequest | None = None  # set when kind is "http"
    effect: str | None = None  # what the Provider declares, if anything
    parameters: Value = None  # what the Dictionary gave the Provider
    python: PythonJob | None = None  # set when kind is "python"
    server: Server | None = None  # set when kind is "remote"
    cid: str | None = field(default=None, compare=False)  # a remote function is told these two
    deadline_ms: int = field(default=0, compare=False)
    is_retry: bool = field(default=False, compare=False)  # to a workflow, it is the same write as the one that failed

    def request(self) -> dict[str, Value]:
        """The call as authors see it, in traces, failures and a mock's `when`."""
        if self.server is not None:
            place = {"server": self.server.url, "server_headers": self.server.headers}
            return {**place, "headers": self.headers, "body": self.body}
        if self.http is None:
            return {"headers": self.headers, "body": self.body}
        return {
            "method": self.http.method,
            "url": self.http.url,
            "headers": {name.lower(): value for name, value in self.http.headers.items()},
            "body": self.body if self.http.content else None,
        } | ({"cleared": self.http.cleared} if self.http.cleared else {})


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    body: Value = None
    headers: dict[str, str] = field(default_factory=dict)
    veto: Problem | None = None  # the call was not allowed: the whole run fails, whatever handlers it has
    repeated: dict[str, list[str]] = field(default_factory=dict)  # headers that came twice; `headers` has the last
    delivery: Delivery = "answered"
    printed: str = ""  # by a Python step
    is_recalled: bool = False  # an earlier attempt got it, so it took no time
    losses: Losses | None = field(default=None, compare=False)  # of the body, when it was read from JSON
    store_cause: str = field(default="", compare=False)  # of a sub-graph that the store of workflows failed

    def header_lines(self, name: str) -> list[str]:
        """Every value of the header with this lower-case name, in order."""
        return self.repeated.get(name) or ([self.headers[name]] if name in self.headers else [])

    @property
    def failed(self) -> bool:
        return self.status >= 400

    @property
    def was_refused(self) -> bool:
        """Whether it failed in a way which shows that nothing was done. A 504, say, can follow a charge."""
        if self.delivery != "answered":
            return self.delivery == "unsent"
        return 400 <= self.status < 500 or self.status == 503

    def to_json(self) -> dict[str, Value]:
        return {"status": self.status, "headers": self.headers, "body": self.body}


def error_answer(status: int, message: Value) -> Answer:
    return Answer(status, {"type": "error", "status": status, "message": message})


class Ports(Protocol):
    """The world, as adapters provide it. Only these methods have effects."""

    async def prepare(self, call: Call) -> Answer | None:
        """Learn what a call would do, before it is judged. If it cannot be made, the answer to take instead."""

    async def call(self, call: Call) -> Answer:
        """Make a call of a journaled kind. Failure is an answer, never an exception. Cancelled at the deadline."""

    def has_task(self, name: str) -> bool: ...
    def has_feature(self, name: str) -> bool: ...
    def task_names(self) -> list[str]: ...
    def now_ns(self) -> int: ...

    def zone(self) -> str:
        """The system's IANA time zone."""

    def uuid(self) -> str: ...
    def random(self) -> float: ...

    def read_file(self, path: str) -> bytes | None:
        """None if it is missing or a folder. Raises Problem for a path that graphs may not read."""

    def write_file(self, path: str, content: bytes | None, append: bool) -> bool:
        """None deletes. Returns whether it worked. Raises Problem for a path that flows may not write."""

    def setting(self, key: str) -> Value:
        """A configuration value, a listed secret, or the nested map under a prefix of dotted keys."""

"""How a walk ended, and the response that a deployed call makes of it."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.base.errors import Problem
from engine.base.previews import preview
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, without_nulls
from engine.runtime.call_kinds import call_kind
from engine.runtime.ports import Answer, Call, error_answer
from engine.runtime.scopes import STORE_TASKS

STORE_CAUSES = ("store-failed", "storage-locked", "storage-full", "storage-failed", "workflow-taken")


class CallFailure(NamedTuple):
    """A call that answered 400 or more, or not at all. Unlike a fault, `exception=` can catch it."""

    target: str  # what NODE.target holds
    call: Call
    answer: Answer

    @property
    def store_cause(self) -> str:
        """One of STORE_CAUSES if the store of workflows failed, here or in a graph that was called."""
        if self.call.target in STORE_TASKS and (self.answer.status >= 500 or self.answer.status == 408):
            return "store-failed"
        return self.answer.store_cause

    def problem(self) -> Problem:
        call, answer = self.call, self.answer
        what = f"{call.http.method} {call.http.url}" if call.http else f"The call to {call.target}"
        line_key = call_kind(call.kind).property_key if call.target == self.target else "dictionary[]"
        is_refusal = answer.status < 500 and answer.status != 408
        remedy = "Correct the request" if is_refusal else "Mend what was called"
        if_meant = f" If the graph is meant to answer {answer.status} here, it does already." if is_refusal else ""
        said, fix = answer.body, f"{remedy}, or add exception=HANDLER to {call.node} to handle the failure.{if_meant}"
        if call.target in STORE_TASKS and type(said) is str and " Fix: " in said:
            said, _, fix = said.rpartition(" Fix: ")  # the store knows better: a handler would go on with no record
        return Problem(
            "call-failed",
            f"{what} failed with status {answer.status}: {quoted(said, 400)}",
            fix,
            node=call.node,
            line=f"{line_key}={self.target}",
            status=answer.status,
            request=preview(call.request()),
            answer=preview(answer.to_json()),
        )


@dataclass(frozen=True, slots=True)
class Outcome:
    output: Value  # the whole namespace, as it was at that moment
    problem: Problem | None = None
    failure: CallFailure | None = None  # set when the problem is an uncaught call failure
    exit_path: str | None = None  # what the node answered, after `execute`

    @property
    def status(self) -> int:
        """That of `response`, without the cost of its body."""
        if self.failure is not None:
            return self.failure.answer.status
        if self.problem is not None:
            return self.problem.status
        status = self.output.get("status") if type(self.output) is dict else None
        return 200 if status is None else _status(status)

    @property
    def cause(self) -> str:
        """The failure's code for the log and for callers in production. The tools keep the problem's own."""
        if self.failure is not None and self.failure.store_cause:
            return self.failure.store_cause
        return self.problem.code if self.problem else ""

    @property
    def failed_at_store(self) -> bool:
        return self.cause in STORE_CAUSES

    def response(self) -> Answer:
        if self.failure is not None:
            answer = self.failure.answer
            return _error(answer.status, answer.body, {"target": self.failure.target})
        if self.problem is not None:
            answer, details = error_answer(self.problem.status, str(self.problem)), self.problem.details
            if "workflow" not in details:
                return answer
            return Answer(answer.status, answer.body | {"code": self.problem.code} | details)  # a caller acts on these
        output = self.output if type(self.output) is dict else {}
        status, headers = self.status, output.get("header")
        if status >= 400:
            return _error(status, output.get("body"), {})
        named = headers.items() if type(headers) is dict else ()
        texts = {name: text_form(value) for name, value in named if value is not None}
        return Answer(status, without_nulls(output.get("body")), texts)


def _status(value: Value) -> int:
    text = text_form(value).lstrip("0")
    return int(text) if len(text) == 3 and text.isascii() and text.isdigit() and text < "600" else 200


def _error(status: int, body: Value, context: dict[str, Value]) -> Answer:
    if type(body) is not dict:
        message = f"The graph answered with status {status} and no body" if body is None else body
        body = error_answer(status, message).body
    fields = {key: value for key, value in without_nulls(body).items() if key != "stack"}
    return Answer(status, {**context, **fields, "status": status})

"""JSON-RPC lines to messages and back, with no I/O. Whatever a line holds, it gives messages or a refusal."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mcp_types as types
from pydantic_core import from_json

from engine.authoring.surface.values import Limits, Problem, parse_json, weigh

ID_WITHIN = 300  # bytes of either end of a line: clients put the id before the parameters, or after them
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9][0-9]{0,17})|"[\w .:/-]{0,200}")\s*'
_FIRST_ID = re.compile(_ID + rb"[,}]")
_LAST_ID = re.compile(_ID + rb'(?:,\s*"\w+"\s*:\s*"[^"]*"\s*)*\}\s*\Z')
_ENVELOPE_DEPTH = 8  # the levels of a message around a value
_BATCH_REVISION = "2025-03-26"  # the only one that has batches
_LARGEST_BATCH = 1_000


@dataclass(slots=True)
class _Batch:
    unanswered: int = 0
    answers: list[bytes] = field(default_factory=list)


class Framing:
    def __init__(self, write_line: Callable[[bytes], None]) -> None:
        self._write_line = write_line
        self._takes_batches = False
        self._batches: dict[types.RequestId, deque[_Batch]] = {}  # by the ids that they wait for

    def read(self, line: bytes, limits: Limits) -> list[types.JSONRPCMessage]:
        """The messages to serve. What cannot be served is answered here."""
        if not line.strip():
            return []
        try:
            content = _decoded(line, limits)
        except (Problem, RecursionError) as error:
            self.refuse(line, f"This request cannot be read: {error}")
            return []
        except ValueError as error:
            self.refuse(line, f"This line is not JSON: {error}", types.PARSE_ERROR)
            return []
        if type(content) is list:
            return self._read_batch(content)
        message = self._admitted(content, self._write_line)
        if isinstance(message, types.JSONRPCRequest) and message.method == "initialize":
            self._takes_batches = (message.params or {}).get("protocolVersion") == _BATCH_REVISION
        return [] if message is None else [message]

    def write(self, message: types.JSONRPCMessage) -> None:
        """An answer to a batch's request is held until the whole batch has been answered."""
        text = _encoded(message)
        if not (isinstance(message, types.JSONRPCResponse | types.JSONRPCError) and self._settle(message.id, text)):
            self._write_line(text)

    def refuse(self, line: bytes, reason: str, code: int = types.INVALID_REQUEST) -> None:
        """Answer a line that was not decoded. An id that is plain to see is given, so that the client stops waiting."""
        start = line[:ID_WITHIN].partition(b'"params"')[0]
        found = _FIRST_ID.search(start) if b'"id"' in start else _LAST_ID.search(line[-ID_WITHIN:])
        self._write_line(_refusal(from_json(found[1]) if found else None, reason, code))

    def _read_batch(self, items: list[Any]) -> list[types.JSONRPCMessage]:
        if not self._takes_batches:
            self._write_line(_refusal(None, f"Only revision {_BATCH_REVISION} has batches. Send one message a line."))
            return []
        if not 0 < len(items) <= _LARGEST_BATCH:
            self._write_line(_refusal(None, f"A batch holds 1 to {_LARGEST_BATCH:,} messages, not {len(items):,}."))
            return []
        batch, messages = _Batch(unanswered=1), []  # it also waits for the end of this loop
        for item in items:
            if (message := self._admitted(item, batch.answers.append)) is None:
                continue
            if isinstance(message, types.JSONRPCRequest):
                batch.unanswered += 1
                self._batches.setdefault(message.id, deque()).append(batch)
            messages.append(message)
        self._count_down(batch)
        return messages

    def _admitted(self, fields: Any, answer: Callable[[bytes], None]) -> types.JSONRPCMessage | None:
        try:
            message = _message(fields)
        except ValueError as error:
            # The id of a faulty response is one of ours, and would be taken for that of a request of the client's.
            is_request = type(fields) is dict and fields.keys().isdisjoint(("result", "error"))
            answer(_refusal(fields.get("id") if is_request else None, f"This is not a JSON-RPC message: {error}"))
            return None
        if isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            self._settle((message.params or {}).get("requestId"), None)  # a cancelled request gets no answer
        return message

    def _settle(self, request_id: Any, answer: bytes | None) -> bool:
        """Returns whether a batch was waiting for this request."""
        waiting = self._batches.get(request_id) if type(request_id) in (int, str) else None
        if not waiting:
            return False
        batch = waiting.popleft()
        if not waiting:
            del self._batches[request_id]
        if answer is not None:
            batch.answers.append(answer)
        self._count_down(batch)
        return True

    def _count_down(self, batch: _Batch) -> None:
        batch.unanswered -= 1
        if not batch.unanswered and batch.answers:
            self._write_line(b"[" + b",".join(batch.answers) + b"]")


def _decoded(line: bytes, limits: Limits) -> Any:
    try:
        return from_json(line)
    except ValueError:  # the slower parser also takes a byte order mark, bad UTF-8, lone surrogates and deep nesting
        fields = parse_json(line.decode("utf-8-sig", "replace"), limits)
        weigh(fields, limits, depth=-_ENVELOPE_DEPTH)  # what follows walks arguments recursively
        return fields


def _message(fields: Any) -> types.JSONRPCMessage:
    if type(fields) is not dict:
        raise ValueError("it is not an object")
    if "method" not in fields:
        return types.jsonrpc_message_adapter.validate_python(fields, by_name=False)
    kind = types.JSONRPCNotification if fields.get("id") is None else types.JSONRPCRequest
    return kind.model_validate(fields, by_name=False)


def _refusal(request_id: Any, reason: str, code: int = types.INVALID_REQUEST) -> bytes:
    error = types.ErrorData(code=code, message=reason[:400].encode("utf-8", "replace").decode())
    return _encoded(
        types.JSONRPCError(jsonrpc="2.0", id=request_id if type(request_id) in (int, str) else None, error=error)
    )


def _encoded(message: types.JSONRPCMessage) -> bytes:
    return message.model_dump_json(by_alias=True, exclude_unset=True).encode()

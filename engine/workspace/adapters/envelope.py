"""Mercury's event envelope: the MessagePack map that carries a call to a remote function, and its reply."""

import os
from typing import NamedTuple

import msgpack

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, kind_of, map_at
from engine.runtime.ports import Answer
from engine.workspace.adapters.python_values import from_python, to_python

CONTENT_TYPE = "application/octet-stream"
RELAY_HEADER = "x-event-api"  # Mercury marks a relayed event with it, and shows it to no function


class Event(NamedTuple):
    """A call to the function `to`."""

    to: str
    headers: dict[str, str]
    body: Value = None
    workflow_cid: str | None = None  # the caller's model.cid
    exchange_cid: str | None = None  # pairs the reply with the request; random if it is not given


def encode_event(event: Event) -> bytes:
    fields = {
        "id": _random_id(),
        "to": event.to,
        "cid": event.exchange_cid or _random_id(),
        "headers": event.headers,
        "body": event.body,
        "tags": {"my_cid": event.workflow_cid} if event.workflow_cid else None,
    }
    return bytes(msgpack.packb(to_python(fields)))


def decode_event(content: bytes, limits: Limits) -> Event:
    """Raises Problem, with status 400, for bytes that are no event."""
    fields = _fields(content, limits)
    to, workflow_cid, exchange_cid = fields.get("to"), map_at(fields, "tags").get("my_cid"), fields.get("cid")
    if type(to) is not str or not to.strip():
        raise _malformed(f"its `to` is {quoted(to)}, and should name a function")
    return Event(
        to,
        _headers(fields),
        fields.get("body"),
        None if workflow_cid is None else text_form(workflow_cid),
        None if exchange_cid is None else text_form(exchange_cid),
    )


def encode_reply(answer: Answer, exchange_cid: str | None = None) -> bytes:
    """The reply always has an id: Mercury ignores one that has none, and waits out its deadline."""
    fields = {
        "id": _random_id(),
        "cid": exchange_cid,
        "status": answer.status,
        "headers": answer.headers,
        "body": answer.body,
    }
    return bytes(msgpack.packb(to_python(fields)))


def decode_reply(content: bytes, limits: Limits) -> Answer:
    """Raises Problem for bytes that are no reply."""
    fields = _fields(content, limits)
    status = fields.get("status", 200)
    if type(status) is not int or not 100 <= status <= 599:
        raise _malformed(f"its status is {quoted(status)}, and should be from 100 to 599")
    return Answer(status, fields.get("body"), _headers(fields))


def _fields(content: bytes, limits: Limits) -> dict[str, Value]:
    try:
        unpacked = msgpack.unpackb(content, ext_hook=_refuse_extension, timestamp=3, unicode_errors="replace")
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException):
        raise _malformed("it is not MessagePack with text keys and no extension types") from None
    fields = from_python(unpacked, limits)
    if type(fields) is not dict:
        raise _malformed(f"it holds {kind_of(fields)}, and should hold a map")
    return fields


def _headers(fields: dict[str, Value]) -> dict[str, str]:
    given = map_at(fields, "headers")
    return {name: text_form(value) for name, value in given.items() if name.lower() != RELAY_HEADER}


def _refuse_extension(code: int, content: bytes) -> None:
    raise ValueError("an envelope has no extension types")


def _random_id() -> str:
    return os.urandom(16).hex()


def _malformed(reason: str) -> Problem:
    fix = "Check that the other side speaks Mercury's event API, in its standard format."
    return Problem("bad-envelope", f"The event envelope cannot be read: {reason}", fix)

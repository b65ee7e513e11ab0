"""Calling a function that another engine runs, over Mercury's event API."""

from dataclasses import replace

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.runtime.http import build_request
from engine.runtime.ports import Answer, Call
from engine.runtime.responses import decoded
from engine.runtime.urls import split_url
from engine.workspace.adapters.envelope import CONTENT_TYPE, RELAY_HEADER, Event, decode_reply, encode_event
from engine.workspace.adapters.outside.connections import SendHttp

_DEFAULT_PATH = "/api/event"


async def call_remote(call: Call, url: str, headers: dict[str, str], send: SendHttp, limits: Limits) -> Answer:
    """Raises Problem if there is no reply, or none that can be read."""
    event = Event(call.target, call.headers | {RELAY_HEADER: "request"}, call.body, call.cid)
    ours = {"content-type": CONTENT_TYPE, "x-ttl": str(call.deadline_ms)}
    request = build_request(
        method="POST",
        url=_with_path(url),
        path_parameters={},
        query=[],
        headers={name: text for name, text in headers.items() if name.lower() not in ours} | ours,
        body=encode_event(event),
        cid=None,
    )
    response = await send(replace(request, raw=True))
    answer = decoded(response, limits)
    if type(answer.body) is not bytes:
        return answer
    try:
        return decode_reply(answer.body, limits)
    except Problem as problem:
        if answer.failed:  # a proxy's page, say, with no content type
            return Answer(answer.status, answer.body.decode("utf-8", "replace"), answer.headers)
        problem.status = 502  # the function may well have run
        raise


def _with_path(url: str) -> str:
    origin, rest = split_url(url)
    path, mark, query = rest.partition("#")[0].partition("?")
    return f"{origin.scheme}://{origin.authority}{path if path.strip('/') else _DEFAULT_PATH}{mark}{query}"

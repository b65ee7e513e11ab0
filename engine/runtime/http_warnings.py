"""HTTP answers that count as success, as in Mercury, and are seldom what the author expects."""

from collections.abc import Callable

from engine.base.errors import Site, clip
from engine.runtime.http import HTTP_TASK
from engine.runtime.ports import Answer, Call
from engine.runtime.responses import is_json_scalar, is_redirect


def warn_of_surprises(call: Call, answer: Answer, warn: Callable[[str, Site, str, str], None]) -> None:
    if is_redirect(answer):
        location = clip(answer.headers["location"].partition("?")[0], 200)  # a query may hold a token
        message = f"{call.target} answered {answer.status}, a redirect to {location}, which was not followed"
        warn("redirect-not-followed", Site(call.node), message, _redirect_fix(call))
    elif not answer.failed and is_json_scalar(answer):
        message = f"{call.target} answered with the single JSON value {clip(answer.body)}, which stays text as it came"
        fix = "Convert a number with f:long or f:double and a flag with f:boolean. A string keeps its quotes."
        warn("json-scalar", Site(call.node), message, fix)


def _redirect_fix(call: Call) -> str:
    if call.target == HTTP_TASK:
        return "Call that address, or use a Provider with follow_redirects=true."
    if call.http and call.http.follow_redirects:
        return "Call that address. None is followed from a mock, from https to http, or with a write to another origin."
    return f"Call that address, or add follow_redirects=true to {call.target}."

"""A graph's answer as an HTTP response."""

import re

from starlette.responses import Response

from engine.authoring.surface.runs import Answer
from engine.authoring.surface.values import Value, publish, text_form
from mcp_server.web.guard import COOKIE
from mcp_server.web.responses import JSON, add_header, compact, error_response, respond

_NO_BODY = (204, 205, 304)
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-z]+")
_NOT_A_GRAPHS_TO_SET = frozenset({
    "connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "trailer",
    "upgrade", "transfer-encoding", "content-length", "content-encoding", "date", "alt-svc", "clear-site-data",
    "service-worker-allowed",
})  # fmt: skip


def add_workflow_headers(response: Response, workflow: dict[str, Value] | None) -> None:
    for name, text in (workflow or {}).items():
        if name in ("state", "previous", "wakes"):
            add_header(response, f"x-workflow-{name}", text)


def http_response(answer: Answer, accept: str | None) -> Response:
    if answer.status < 200:
        return error_response(500, f"The graph set output.status to {answer.status}, which cannot end an HTTP request.")
    headers = {name.lower(): value for name, value in answer.headers.items()}
    content = b"" if answer.status in _NO_BODY else _content(answer.body)
    response = respond(content, answer.status, None if "content-type" in headers else _negotiated(accept))
    for name, value in headers.items():
        if _may_set(name, value):
            add_header(response, name, value)
    return response


def _content(body: Value) -> str | bytes:
    if type(body) is dict or type(body) is list:
        return compact(publish(body))
    return b"" if body is None else body if type(body) is bytes else text_form(body)


def _negotiated(accept: str | None) -> str | None:
    if accept is None:
        return None
    for item in accept.lower().split(","):
        kind = item.partition(";")[0].strip()
        if kind in (JSON, "*/*", "text/html"):
            return kind if kind == "text/html" else JSON
    return "text/plain"


def _may_set(name: str, value: str) -> bool:
    if name in _NOT_A_GRAPHS_TO_SET or name.startswith("access-control-") or not _HEADER_NAME.fullmatch(name):
        return False
    return name != "set-cookie" or COOKIE not in value

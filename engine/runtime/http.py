"""The HTTP client's rules, with no I/O: what a request looks like on the wire."""

import math
import re
from collections.abc import Iterable
from urllib.parse import quote_plus

from engine.base.errors import Problem, clip
from engine.base.text_forms import json_text, quoted, text_form
from engine.base.values import Value, kind_of, map_at, without_nulls
from engine.runtime.ports import HttpRequest
from engine.runtime.urls import build_url, refusal, split_url

HTTP_TASK = "async.http.request"
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
METHODS_WITH_BODY = ("POST", "PUT", "PATCH")
DEFAULT_TIMEOUT_S = 30

CLIENT_HEADERS = frozenset({
    "host", "content-length", "user-agent", "connection", "accept-encoding", "content-encoding", "transfer-encoding",
    "upgrade-insecure-requests", "sec-fetch-mode", "sec-fetch-site", "sec-fetch-user", "x-stream-id", "x-event-api",
})  # fmt: skip
_TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_COUNT = re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?")


def build_request(
    *,
    method: str,
    url: str,
    path_parameters: dict[str, str],
    query: list[tuple[str, str]],
    headers: dict[str, str],
    body: Value,
    cid: str | None,
    timeout_s: float | None = None,
    verify: bool = True,
    features: Iterable[str] = (),
) -> HttpRequest:
    """Raises Problem, with status 400 or 405, for what the client refuses. `timeout_s` stands in for `x-ttl`."""
    if method not in METHODS:
        fix = f"Use one of {', '.join(METHODS)}, in capitals."
        raise Problem("bad-request", f"The HTTP method {quoted(method)} is not allowed", fix, status=405)
    sent = _checked_headers(headers, cid)
    ttl_ms = _count(sent["x-ttl"][1]) if "x-ttl" in sent else None
    seconds = ttl_ms / 1000 if ttl_ms is not None else DEFAULT_TIMEOUT_S if timeout_s is None else timeout_s
    return HttpRequest(
        method=method,
        url=build_url(url, path_parameters, query),
        headers=dict(sent.values()),
        content=_content(body) if method in METHODS_WITH_BODY else b"",
        timeout_s=max(1, math.ceil(seconds)) + 1,
        verify=verify,
        features=tuple(features),
    )


def request_of_task(body: Value, cid: str | None) -> HttpRequest:
    """The request that the body of an `async.http.request` call describes."""
    if type(body) is not dict:
        raise refusal(f"{HTTP_TASK} takes a map, not {kind_of(body)}", "Map at least host and url in input[].")
    body = without_nulls(body)
    parameters = map_at(body, "parameters")
    path = text_form(body.get("url", "/"))
    return build_request(
        method=text_form(body.get("method", "GET")),
        url=_task_host(body.get("host")) + (path if path.startswith("/") else f"/{path}"),
        path_parameters={name: text_form(item) for name, item in map_at(parameters, "path").items()},
        query=[
            (name, item)
            for name, items in map_at(parameters, "query").items()
            for item in (items if type(items) is list else [items])
            if type(item) is str
        ],
        headers=_task_headers(body),
        body=body.get("body"),
        cid=cid,
        timeout_s=_count(text_form(body.get("timeout"))),
        verify=text_form(body.get("trust_all_cert")) != "true",
    )


def _checked_headers(headers: dict[str, str], cid: str | None) -> dict[str, tuple[str, str]]:
    """Each header's spelling and value, by its lower-case name."""
    sent = {name.lower(): (name, text.strip()) for name, text in headers.items() if name.lower() not in CLIENT_HEADERS}
    sent.setdefault("accept", ("accept", "*/*"))
    if cid:
        sent.setdefault("x-correlation-id", ("x-correlation-id", cid.strip()))
    for name, text in sent.values():
        if not _TOKEN.fullmatch(name):
            raise refusal(f"{quoted(name)} is not a valid header name", "Use letters, digits and hyphens.")
        if control := _CONTROL.search(text):
            message = f"The header {clip(name)} holds the control character {quoted(control[0])}"
            raise refusal(message, "Remove it, or send the value in the body.")
    return sent


def _content(body: Value) -> bytes:
    kind = type(body)
    if kind is dict or kind is list:
        return json_text(without_nulls(body)).encode("utf-8", "replace")
    if kind is str:
        return bytes(body, "utf-8", "replace")
    if body is None or kind is bytes:
        return body or b""
    message = f"A request body cannot be {kind_of(body)} ({quoted(body)})"
    raise refusal(message, "Send it as a field of a map, or turn it into text with f:text.")


def _task_host(host: Value) -> str:
    fix = "Map http(s)://name[:port] to host, and the path to url."
    if type(host) is not str:
        raise refusal(f"{HTTP_TASK} needs text in host, not {kind_of(host)}", fix)
    origin = host.strip().rstrip("/")
    if split_url(origin)[1]:
        raise refusal(f"The host {quoted(host)} has more than a name and a port", fix)
    return origin


def _task_headers(body: dict[str, Value]) -> dict[str, str]:
    given = [*map_at(body, "headers").items(), *map_at(body, "session").items()]
    headers = {name.lower(): (name, text_form(item)) for name, item in given}
    cookies = []
    for name, item in map_at(body, "cookies").items():
        if not _TOKEN.fullmatch(name):
            raise refusal(f"{quoted(name)} is not a valid cookie name", "Use letters, digits and hyphens.")
        encoded = quote_plus(text_form(item), safe="*", errors="replace").replace("~", "%7E")
        cookies.append(f"{name}={encoded}")
    if cookies:
        written = [headers["cookie"][1]] if "cookie" in headers else []
        headers["cookie"] = "cookie", "; ".join(written + cookies)
    return dict(headers.values())


def _count(text: str) -> float | None:
    return float(text) if _COUNT.fullmatch(text) else None

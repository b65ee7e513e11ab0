"""The HTTP client's rules, with no I/O: what a request looks like on the wire."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote, quote_plus

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.text_forms import plain_form, quoted, text_form
from engine.base.values import Value, kind_of, map_at, without_nulls
from engine.language.styles import Style, Styles, style_of
from engine.runtime.parameter_styles import is_structure, joined_text, pairs_of
from engine.runtime.ports import HttpRequest
from engine.runtime.request_bodies import encode_body, with_nulls
from engine.runtime.urls import build_url, refusal, split_url

HTTP_TASK = "async.http.request"
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
METHODS_WITH_BODY = ("POST", "PUT", "PATCH")
READING_METHODS = ("GET", "HEAD", "OPTIONS")
DEFAULT_TIMEOUT_S = 30

CLIENT_HEADERS = frozenset({
    "host", "content-length", "user-agent", "connection", "accept-encoding", "content-encoding", "transfer-encoding",
    "upgrade-insecure-requests", "sec-fetch-mode", "sec-fetch-site", "sec-fetch-user", "x-stream-id", "x-event-api",
})  # fmt: skip
TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_DEFAULT_LIMITS = Limits()
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_COUNT = re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?")


def build_request(
    *,
    method: str,
    url: str,
    path_parameters: Mapping[str, Value],
    query: Sequence[tuple[str, Value]],
    headers: Mapping[str, Value],
    body: Value,
    cid: str | None,
    timeout_s: float | None = None,
    verify: bool = True,
    features: Iterable[str] = (),
    styles: Styles | None = None,
    cleared: Sequence[Value] = (),
    send_body: bool = False,
    follow_redirects: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
) -> HttpRequest:
    """Raises Problem, with status 400 or 405, for what the client refuses.

    `timeout_s` stands in for `x-ttl`. `cleared` names fields of the body to send as null. `send_body` asks for a body
    with a method that usually has none; a GET sends no empty map even then, since some servers refuse it.
    """
    if method not in METHODS:
        fix = f"Use one of {', '.join(METHODS)}, in capitals."
        raise Problem("bad-request", f"The HTTP method {quoted(method)} is not allowed", fix, status=405)
    styles = styles or {}
    sent = _checked_headers(_header_texts(headers, styles), cid)
    url, content = build_url(url, path_parameters, query, styles), b""
    if method in METHODS_WITH_BODY or (send_body and (method == "DELETE" or cleared or body != {})):
        spelling, declared = sent.get("content-type", ("", ""))
        body = with_nulls(without_nulls(body), cleared, limits)
        content, content_type = encode_body(body, declared, styles, limits)
        if content_type:
            sent["content-type"] = spelling, content_type
    ttl_ms = _count(sent["x-ttl"][1]) if "x-ttl" in sent else None
    seconds = ttl_ms / 1000 if ttl_ms is not None else DEFAULT_TIMEOUT_S if timeout_s is None else timeout_s
    return HttpRequest(
        method=method,
        url=url,
        headers=dict(sent.values()),
        content=content,
        timeout_s=max(1, math.ceil(seconds)) + 1,
        verify=verify,
        features=tuple(features),
        follow_redirects=follow_redirects,
        cleared=list(cleared) if content else [],
    )


def request_of_task(body: Value, cid: str | None, timeout_s: int | None = None) -> HttpRequest:
    """The request that the body of an `async.http.request` call describes. `timeout_s` is for one that names none."""
    if type(body) is not dict:
        raise refusal(f"{HTTP_TASK} takes a map, not {kind_of(body)}", "Map at least host and url in input[].")
    body = without_nulls(body)
    parameters = map_at(body, "parameters")
    return build_request(
        method=text_form(body.get("method", "GET")),
        url=_task_url(_task_host(body.get("host")), text_form(body.get("url", "/"))),
        path_parameters={name: text_form(item) for name, item in map_at(parameters, "path").items()},
        query=[
            (name, text_form(item))
            for name, items in map_at(parameters, "query").items()
            for item in (items if type(items) is list else [items])
            if item is not None and not is_structure(item)
        ],
        headers=_task_headers(body),
        body=body.get("body"),
        cid=cid,
        timeout_s=_count(text_form(body.get("timeout", timeout_s))),
        verify=text_form(body.get("trust_all_cert")) != "true",
    )


def is_repeatable(method: str, declared_effect: str | None) -> bool:
    """Whether sending a request twice comes to the same as sending it once."""
    if method in ("PUT", "DELETE") or declared_effect in ("none", "read"):
        return True
    return method in READING_METHODS and declared_effect not in ("write", "human")


def _header_texts(headers: Mapping[str, Value], styles: Styles) -> dict[str, str]:
    texts, cookies = {}, list[str]()
    for name, value in headers.items():
        style = style_of(styles, "header", name) if styles else None
        if style is None:
            texts[name] = plain_form(value)
        elif style.name == "cookie":
            cookies += (_cookie(*pair) for pair in pairs_of(name, value, Style("form", style.explode), _cookie_escaped))
        else:
            texts[name] = joined_text(name, value, style, str)
    return with_cookies(texts, cookies)


def with_cookies(headers: dict[str, str], cookies: list[str]) -> dict[str, str]:
    """The headers with these `NAME=VALUE` after any cookies that they hold."""
    if not cookies:
        return headers
    written = [text for name, text in headers.items() if name.lower() == "cookie"]
    others = {name: text for name, text in headers.items() if name.lower() != "cookie"}
    return others | {"cookie": "; ".join(written + cookies)}


def _cookie(name: str, encoded: str) -> str:
    if not TOKEN.fullmatch(name):
        raise refusal(f"{quoted(name)} is not a valid cookie name", "Use letters, digits and hyphens.")
    return f"{name}={encoded}"


def _cookie_escaped(text: str) -> str:
    """Only what a cookie cannot hold, because many servers do not decode one."""
    return quote(text, safe="!#$&'()*+/:<=>?@[]^`{|}", errors="replace")


def _checked_headers(headers: dict[str, str], cid: str | None) -> dict[str, tuple[str, str]]:
    """Each header's spelling and value, by its lower-case name."""
    sent = {name.lower(): (name, text.strip()) for name, text in headers.items() if name.lower() not in CLIENT_HEADERS}
    sent.setdefault("accept", ("accept", "*/*"))
    if cid:
        sent.setdefault("x-correlation-id", ("x-correlation-id", cid.strip()))
    for name, text in sent.values():
        if not TOKEN.fullmatch(name):
            raise refusal(f"{quoted(name)} is not a valid header name", "Use letters, digits and hyphens.")
        if control := _CONTROL.search(text):
            message = f"The header {clip(name)} holds the control character {quoted(control[0])}"
            raise refusal(message, "Remove it, or send the value in the body.")
    return sent


def _task_url(host: str, url: str) -> str:
    """`url` may be a whole address on that host, as a service gives for its next page."""
    if not url.startswith(("http://", "https://")):
        return host + (url if url.startswith("/") else f"/{url}")
    if (origin := split_url(url)[0]) != split_url(host)[0]:
        message = f"The url leads to {origin.scheme}://{origin.authority}, and the host is {clip(host)}"
        raise refusal(message, "Give a path in url, or an address on that host.")
    return url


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
    cookies = [
        _cookie(name, quote_plus(text_form(item), safe="*", errors="replace").replace("~", "%7E"))
        for name, item in map_at(body, "cookies").items()
    ]
    return with_cookies(dict(headers.values()), cookies)


def _count(text: str) -> float | None:
    return float(text) if _COUNT.fullmatch(text) else None

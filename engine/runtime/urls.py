"""URLs in which a caller's values stay data."""

import ipaddress
import re
import string
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from engine.base.errors import Problem, clip
from engine.base.host_names import ascii_host_name
from engine.base.text_forms import plain_form, quoted
from engine.base.values import Value
from engine.language.styles import Styles, style_of
from engine.runtime.parameter_styles import is_structure, joined_text, pairs_of, within

_URL = re.compile(r"(https?)://([^/?#]*)(.*)", re.DOTALL)
_AUTHORITY = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([^:\[\]]+))(?::([0-9]{1,5}))?")
_HOST_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_SEGMENT_SAFE = "!$&'()*+,=:@"
_LONGEST_AUTHORITY = 1_000
_LONGEST_URL = 1_000_000  # far more than any server takes


class Origin(NamedTuple):
    scheme: str
    host: str  # ASCII and lower case; an IPv6 address has no brackets
    port: int
    authority: str  # as the Host header has it


def refusal(message: str, fix: str) -> Problem:
    return Problem("bad-request", message, fix)


def split_url(url: str) -> tuple[Origin, str]:
    """Where the URL points, and the rest of it as written."""
    match = _URL.fullmatch(url)
    if not match or len(match[2]) > _LONGEST_AUTHORITY:
        raise refusal(f"{quoted(url)} is not an HTTP address", "Start it with http:// or https:// and a host name.")
    return _origin(match[1], match[2]), match[3]


def build_url(
    url: str, path_parameters: Mapping[str, Value], query: Sequence[tuple[str, Value]], styles: Styles | None = None
) -> str:
    """The URL exactly as it is sent."""
    origin, rest = split_url(url)
    if control := _CONTROL.search(rest):
        raise refusal(f"The URL {quoted(url)} holds the control character {quoted(control[0])}", "Remove it.")
    styles = styles or {}
    path, mark, written_query = rest.partition("#")[0].partition("?")
    if len(url) > _LONGEST_URL:
        raise _too_long()
    if "{" in path:
        path = _filled_path(path, path_parameters, styles)
    pairs = [written_query] if written_query else []
    if query:
        mapped = (
            pair for name, value in query for pair in pairs_of(name, value, style_of(styles, "query", name), _data)
        )
        pairs += [f"{name}={text}" for name, text in within(mapped, _LONGEST_URL - len(path), _too_long)]
    target = f"{path or '/'}{'?' if pairs else mark}{'&'.join(pairs)}"
    return f"{origin.scheme}://{origin.authority}{_encoded(target, string.punctuation)}"


def _filled_path(path: str, parameters: Mapping[str, Value], styles: Styles) -> str:
    room = _LONGEST_URL - len(path)

    def value_of(placeholder: re.Match[str]) -> str:
        nonlocal room
        name = placeholder[1]
        if name not in parameters:
            fix = f"Supply the input that is mapped to path_parameter.{clip(name)}, or add that mapping."
            raise refusal(f"The URL's placeholder {{{clip(name)}}} has no value", fix)
        value, style = parameters[name], style_of(styles, "path_parameter", name)
        if style is None or not (is_structure(value) or style.name in ("label", "matrix")):
            text = _data(plain_form(value), _SEGMENT_SAFE)
        else:
            text = joined_text(name, value, style, _data)
        if (room := room - len(text)) < 0:
            raise _too_long()
        return text

    def filled_segment(segment: str) -> str:
        filled, count = _PLACEHOLDER.subn(value_of, segment)
        if count and unquote(filled) in (".", ".."):
            message = f"The path segment {clip(segment)} would be {quoted(filled)}, which names another resource"
            raise refusal(message, "Pass another value.")
        return filled

    return "/".join(map(filled_segment, path.split("/")))


def _too_long() -> Problem:
    return refusal(f"The URL would have more than {_LONGEST_URL:,} characters", "Send large values in the body.")


def _data(text: str, safe: str = "") -> str:
    """A caller's text, encoded. That is slow, so what cannot fit is refused first."""
    if len(text) > _LONGEST_URL:
        raise _too_long()
    return _encoded(text, safe)


def _encoded(text: str, safe: str = "") -> str:
    return quote(text, safe, errors="replace")


@lru_cache(maxsize=256)
def _origin(scheme: str, authority: str) -> Origin:
    if "@" in authority:  # not quoted, because it may hold a password
        raise refusal("The URL has a user name before its host", "Send credentials in the authorization header.")
    match = _AUTHORITY.fullmatch(authority)
    host = _ascii_host(match[1], match[2]) if match else None
    port = int(match[3]) if match and match[3] else None
    if host is None or not (port is None or 0 < port < 65536):
        what = f"The host {quoted(authority)} is malformed" if authority else "The URL has no host"
        raise refusal(what, "Write http(s)://name[:port], and check that each ${key} in it is configured.")
    written = f"[{host}]" if ":" in host else host
    default_port = 443 if scheme == "https" else 80
    return Origin(scheme, host, port or default_port, written if port in (None, default_port) else f"{written}:{port}")


def _ascii_host(address: str | None, name: str) -> str | None:
    try:
        if address:
            return str(ipaddress.IPv6Address(address))
        host = ascii_host_name(name)
    except ValueError:
        return None
    return host if _HOST_NAME.fullmatch(host) else None


def host_of(url: str) -> str | None:
    """The host as the HTTP client reads it; None for whatever the client would refuse."""
    try:
        return split_url(url)[0].host
    except Problem:
        return None


def is_loopback(host: str | None) -> bool:
    """By spelling alone: a name that resolves to loopback today may not tomorrow."""
    try:
        return host in ("localhost", "::1") or ipaddress.IPv4Address(host or "").is_loopback
    except ValueError:
        return False

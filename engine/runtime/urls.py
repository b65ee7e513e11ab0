"""URLs in which a caller's values stay data."""

import ipaddress
import re
import string
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from engine.base.errors import Problem, clip
from engine.base.text_forms import quoted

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


def build_url(url: str, path_parameters: dict[str, str], query: list[tuple[str, str]]) -> str:
    """The URL exactly as it is sent."""
    origin, rest = split_url(url)
    filled_in = [path_parameters.get(name, "") for name in _PLACEHOLDER.findall(rest)] if path_parameters else []
    if len(url) + sum(map(len, filled_in)) + sum(len(name) + len(text) for name, text in query) > _LONGEST_URL:
        raise refusal(f"The URL would have more than {_LONGEST_URL:,} characters", "Send large values in the body.")
    if control := _CONTROL.search(rest):
        raise refusal(f"The URL {quoted(url)} holds the control character {quoted(control[0])}", "Remove it.")
    path, mark, written_query = rest.partition("#")[0].partition("?")
    if "{" in path:
        path = "/".join(_filled(segment, path_parameters) for segment in path.split("/"))
    pairs = [written_query] if written_query else []
    pairs += [f"{_encoded(name)}={_encoded(text)}" for name, text in query]
    target = f"{path or '/'}{'?' if pairs else mark}{'&'.join(pairs)}"
    return f"{origin.scheme}://{origin.authority}{_encoded(target, string.punctuation)}"


def _filled(segment: str, parameters: dict[str, str]) -> str:
    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        if name not in parameters:
            fix = f"Supply the input that is mapped to path_parameter.{clip(name)}, or add that mapping."
            raise refusal(f"The URL's placeholder {{{clip(name)}}} has no value", fix)
        return _encoded(parameters[name], _SEGMENT_SAFE)

    filled, count = _PLACEHOLDER.subn(value_of, segment)
    if count and unquote(filled) in (".", ".."):
        message = f"The path segment {clip(segment)} would be {quoted(filled)}, which names another resource"
        raise refusal(message, "Pass another value.")
    return filled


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
        host = name.encode("idna").decode("ascii").lower()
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

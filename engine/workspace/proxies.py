"""`[network] proxy`."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from engine.base.errors import Problem
from engine.runtime.urls import Origin, split_url

_ADDRESS = re.compile(r"(https?://)(?:(.*)@)?([^/@?#]+)/?")


@dataclass(frozen=True, slots=True)
class Proxy:
    origin: Origin
    authorization: str | None = field(default=None, repr=False)  # the Proxy-Authorization header


def parse_proxy(address: str) -> Proxy:
    """Raises Problem. The address is never quoted, because it may hold a password."""
    match = _ADDRESS.fullmatch(address.strip())
    try:
        origin, _ = split_url(match[1] + match[3] if match else "")
    except Problem:
        fix = 'Write proxy = "http://HOST:PORT", with USER:PASSWORD@ before the host if it needs them.'
        raise Problem("bad-config", "the proxy is not an http:// or https:// address", fix) from None
    if not match or match[2] is None:
        return Proxy(origin)
    user, _, password = match[2].partition(":")
    return Proxy(origin, f"Basic {base64.b64encode(unquote_to_bytes(f'{user}:{password}')).decode()}")

"""The entries of `[network] allow`."""

import ipaddress
import re
from typing import NamedTuple

from engine.base.host_names import ascii_host_name

_ENTRY = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>(?:\*\.)?[\w.-]+))(?::(?P<port>[0-9]{1,5}))?")


class HostRule(NamedTuple):
    host: str  # a name, `*.suffix` or an address
    port: int | None

    def covers(self, host: str, port: int) -> bool:
        """`host` must be canonical. `*.example.com` covers every name under example.com, but not that name."""
        named = host.endswith(self.host[1:]) if self.host.startswith("*.") else host == self.host
        return named and self.port in (None, port)


def parse_host_rule(entry: str) -> HostRule | None:
    entry = entry.strip().lower()
    match = _ENTRY.fullmatch(entry) or _ENTRY.fullmatch(f"[{entry}]")
    if not match:
        return None
    try:
        host = canonical_host(match["v6"] or ascii_host_name(match["name"]))
    except ValueError:
        return None
    return HostRule(host, int(match["port"]) if match["port"] else None)


def canonical_host(host: str) -> str:
    """One spelling for each host: lower case, no final dot, and the short form of an IPv6 address."""
    try:
        return str(ipaddress.IPv6Address(host)) if ":" in host else host.lower().removesuffix(".")
    except ValueError:
        return host.lower()

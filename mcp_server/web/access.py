"""Who may reach the server: by which names, from which pages and with which token."""

import hmac
import ipaddress
import re
from dataclasses import dataclass

from engine.authoring.surface.values import Problem, clip

_HOST_HEADER = re.compile(r"(?:\[(?P<ip6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::(?P<port>[0-9]{1,5}))?")
_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,200}")  # needs no quoting in a URL, a header or a cookie
_MAKE_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'


@dataclass(frozen=True, slots=True)
class Access:
    token: str | None = None
    names: frozenset[str] = frozenset()  # that clients may call the server by, beside loopback's
    any_address: bool = False  # whether they may also call it by any IP address, which DNS cannot rebind

    @classmethod
    def of(cls, host: str, token: str | None, names: tuple[str, ...] = ()) -> "Access":
        """The rules for a server bound to `host`. Refuses to open it to others without a token."""
        if token is not None and not _TOKEN.fullmatch(token):
            message = "The token must be 16 to 200 letters, digits and . _ ~ -"
            raise Problem("bad-argument", message, f"Make one with: {_MAKE_TOKEN}")
        for name in names:
            if host_name(name) != name.lower():
                raise Problem(
                    "bad-argument", f"--allow-host '{clip(name)}' is not a host name", "Give no scheme or port."
                )
        wide = not is_loopback(host)
        if token is None and (wide or names):
            option = f"--host '{clip(host)}'" if wide else "--allow-host"
            fix = f"Set MINIGRAPH_TOKEN or give --token. Make one with: {_MAKE_TOKEN}"
            raise Problem("bad-argument", f"{option} lets other machines run graphs here, so it needs a token", fix)
        return cls(token, frozenset(name.lower() for name in (*names, host) if not is_loopback(name)), wide)

    def admits_host(self, header: str) -> bool:
        """The port is free, because a tunnel or a container may have changed it."""
        name = host_name(header)
        if name is None:
            return False
        return is_loopback(name) or name in self.names or (self.any_address and _address(name) is not None)

    def admits_origin(self, origin: str, host: str) -> bool:
        """Only our own page. A proxy in front of a named host may have added TLS."""
        schemes = ("http", "https") if host_name(host) in self.names else ("http",)
        return any(origin.lower() == f"{scheme}://{host.lower()}" for scheme in schemes)

    def is_token(self, offered: str | None) -> bool:
        if self.token is None or offered is None:
            return False
        return hmac.compare_digest(offered.encode("utf-8", "replace"), self.token.encode())


def is_loopback(name: str) -> bool:
    address = _address(name)
    return name.lower() == "localhost" if address is None else address.is_loopback


def host_name(header: str) -> str | None:
    match = _HOST_HEADER.fullmatch(header.lower())
    return (match["ip6"] or match["name"]) if match else None


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None

"""Who may reach the server: by which names, from which pages and with which token."""

import hmac
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.authoring.surface.values import Problem, clip
from mcp_server.visitors import OWNER, STRANGER, Role, Visitor

_HOST_HEADER = re.compile(r"(?:\[(?P<ip6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::(?P<port>[0-9]{1,5}))?")
_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,200}")  # needs no quoting in a URL, a header or a cookie
_TOKEN_NAME = re.compile(r"[A-Za-z0-9._-]{1,64}")
_SEPARATOR = re.compile(r"[,\s]+")
_MAKE_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'


class Token(NamedTuple):
    secret: bytes
    holder: Visitor


@dataclass(frozen=True, slots=True)
class Access:
    tokens: tuple[Token, ...] = field(default=(), repr=False)
    without_token: Visitor = OWNER
    names: frozenset[str] = frozenset()  # that clients may call the server by, beside loopback's
    any_address: bool = False  # whether they may also call it by any IP address, which DNS cannot rebind

    @classmethod
    def of(
        cls,
        host: str,
        tokens: Sequence[str] = (),
        names: Sequence[str] = (),
        operator_tokens: Sequence[str] = (),
        *,
        production: bool = False,
    ) -> "Access":
        """The rules for a server bound to `host`. Refuses to open it to others without a token.

        `tokens` are callers' in production, and otherwise allow everything. Each text holds one or more `[NAME=]TOKEN`.
        """
        ordinary = _read_tokens(tokens, Visitor(Role.CALLER) if production else OWNER)
        operators = _read_tokens(operator_tokens, Visitor(Role.OPERATOR, has_priority=True))
        if operators and not production:
            message = "An operator's token goes only with --production: without it, every token can edit graphs"
            raise Problem("bad-argument", message, "Add --production, or give no operator's token.")
        every = (*ordinary, *operators)
        if len({token.secret for token in every}) < len(every):
            raise Problem("bad-argument", "One token is given twice", f"Make another with: {_MAKE_TOKEN}")
        for name in names:
            if host_name(name) != name.lower():
                raise Problem(
                    "bad-argument", f"--allow-host '{clip(name)}' is not a host name", "Give no scheme or port."
                )
        wide = not is_loopback(host)
        if not every and (wide or names):
            option = f"--host '{clip(host)}'" if wide else "--allow-host"
            fix = f"Set MINIGRAPH_TOKEN or give --token. Make one with: {_MAKE_TOKEN}"
            raise Problem("bad-argument", f"{option} lets other machines run graphs here, so it needs a token", fix)
        without_token = STRANGER if ordinary or wide or names else Visitor(Role.CALLER) if operators else OWNER
        known_as = frozenset(name.lower() for name in (*names, host) if not is_loopback(name))
        return cls(every, without_token, known_as, wide)

    @property
    def needs_token(self) -> bool:
        """Whether a call of a graph does. An operator's token alone leaves loopback open to callers."""
        return self.without_token.role < Role.CALLER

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

    def find_token(self, offered: bytes) -> Token | None:
        for token in self.tokens:
            if hmac.compare_digest(offered, token.secret):
                return token
        return None


def _read_tokens(texts: Sequence[str], holder: Visitor) -> list[Token]:
    """No refusal quotes what was given, since that may be a token."""
    tokens = []
    for entry in (entry for text in texts for entry in _SEPARATOR.split(text.strip(", \t\r\n"))):
        name, _, secret = entry.rpartition("=")
        if not _TOKEN.fullmatch(secret):
            message = "The token must be 16 to 200 letters, digits and . _ ~ -"
            raise Problem("bad-argument", message, f"Make one with: {_MAKE_TOKEN}")
        if name and not _TOKEN_NAME.fullmatch(name):
            message = "A token's name must be up to 64 letters, digits and . _ -"
            raise Problem("bad-argument", message, "Write NAME=TOKEN, as in shop=TOKEN.")
        tokens.append(Token(secret.encode(), holder._replace(name=name or None)))
    return tokens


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

"""Which hosts a graph may reach. No I/O happens here."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from engine.base.errors import Problem
from engine.workspace.hosts import HostRule, canonical_host, parse_host_rule

AllowList = tuple[str, ...] | None

_GUARDED = tuple(
    ip_network(network)
    for network in (
        "169.254.0.0/16",  # link-local, where most clouds keep their metadata service
        "fe80::/10",
        "100.100.100.200/32",  # Alibaba Cloud
        "168.63.129.16/32",  # Azure
        "192.0.0.192/32",  # Oracle Cloud
        "fd00:ec2::/32",  # AWS
        "fd20:ce::254/128",  # Google Cloud
    )
)
_IPV4_INSIDE = tuple(map(ip_network, ("::ffff:0:0/96", "::/96", "64:ff9b::/96", "64:ff9b:1::/48")))


def check_host(host: str, port: int, allowed: AllowList) -> None:
    """Raises Problem (403). Ask before resolving the name, since a DNS query can carry data out too."""
    if allowed is not None and not is_listed(host, port, allowed):
        fix = f'Add "{host}" to [network] allow in minigraph.toml.'
        raise Problem("host-refused", f"The host {host} (port {port}) is not in [network] allow", fix, status=403)


def check_addresses(host: str, port: int, addresses: list[str], allowed: AllowList) -> None:
    """Raises Problem (403) if the name leads to a guarded address that is not itself listed."""
    for address in addresses:
        if _is_guarded(address) and not is_listed(address, port, allowed or ()):
            leads = "" if address == host else f" leads to {address}, which"
            message = f"The host {host}{leads} is a link-local or cloud metadata address"
            fix = f'If that is intended, list "{address}" in [network] allow in minigraph.toml.'
            raise Problem("host-refused", message, fix, status=403)


def is_listed(host: str, port: int, allowed: tuple[str, ...]) -> bool:
    host = canonical_host(host)
    return any(rule.covers(host, port) for rule in _rules(allowed))


@lru_cache(maxsize=8)
def _rules(allowed: tuple[str, ...]) -> tuple[HostRule, ...]:
    return tuple(filter(None, map(parse_host_rule, allowed)))


@lru_cache(maxsize=1024)
def _is_guarded(text: str) -> bool:
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv6Address):
        wraps = any(address in network for network in _IPV4_INSIDE)
        address = IPv4Address(address.packed[-4:]) if wraps else address.sixtofour or address
    return any(address in network for network in _GUARDED)

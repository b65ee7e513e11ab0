"""`[network]`. Doubt about it closes it."""

from __future__ import annotations

from typing import Any, NamedTuple

from engine.base.errors import Problem
from engine.base.suggest import nearest
from engine.base.values import Value
from engine.workspace.config import Config, Writes
from engine.workspace.config_tables.document import Document, Table, shown
from engine.workspace.hosts import parse_host_rule
from engine.workspace.owner_values import UNSET, filled
from engine.workspace.proxies import Proxy, parse_proxy

_WRITES: tuple[Writes, ...] = ("ask", "allow", "deny")


class Network(NamedTuple):
    allowed_hosts: tuple[str, ...] | None
    proxy: Proxy | None
    no_proxy: tuple[str, ...]
    writes: Writes


def read_network(document: Document, values: dict[str, Value]) -> Network:
    table = document.table("network", ["allow", "writes", "proxy", "no_proxy"])
    proxy, may_connect = _proxy(document, table, values)
    network = Network(
        _allowed_hosts(document, table) if may_connect else (),
        proxy,
        _hosts(document, "network.no_proxy", table.get("no_proxy", [])),
        _writes(document, table),
    )
    return network._replace(allowed_hosts=(), writes="deny") if "network" in document.doubted_in_env else network


def _allowed_hosts(document: Document, table: Table) -> tuple[str, ...] | None:
    if "allow" not in table:
        return () if "network" in document.doubted else None
    return _hosts(document, "network.allow", table["allow"])


def _proxy(document: Document, table: Table, values: dict[str, Value]) -> tuple[Proxy | None, bool]:
    """The proxy, and whether any call may be made: one that was meant for a faulty proxy must not go round it."""
    if "proxy" not in table:
        written = document.tables.get("network")
        misspelt = isinstance(written, dict) and nearest("proxy", written.keys() - table.keys())
        return None, not misspelt
    try:
        proxy = parse_proxy(filled(str(table["proxy"]), Config(values=values).setting, "network.proxy"))
        if "allow" in table:
            return proxy, True
        message = "a proxy resolves names itself, past our check of addresses, so it requires [network] allow"
        raise Problem("bad-config", message, 'List the hosts that graphs may call: allow = ["api.example.com"].')
    except Problem as problem:
        if document.in_use or problem.status != UNSET:
            document.refuse("network.proxy", problem.message, f"{problem.fix} Until then no host is allowed.")
        return None, False


def _hosts(document: Document, key: str, entries: Any) -> tuple[str, ...]:
    hosts = []
    for entry in document.texts(key, entries):
        if parse_host_rule(entry):
            hosts.append(entry)
        else:
            fix = "Write a name, *.suffix or an address, with an optional :port but no scheme or path."
            document.refuse(key, f"{shown(entry)} is not a host", fix)
    return tuple(hosts)


def _writes(document: Document, table: Table) -> Writes:
    written = table.get("writes", "deny" if "network" in document.doubted else "ask")
    if written in _WRITES:
        return _WRITES[_WRITES.index(written)]
    fix = 'Use "ask", "allow" or "deny". Until then writes are denied.'
    document.refuse("network.writes", f"writes cannot be {shown(written)}", fix)
    return "deny"

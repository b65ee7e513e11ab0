"""What minigraph.toml says. `config_reader` makes it from the file."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value, scrub
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.workspace import server_extra
from engine.workspace.auth_tables import DEMO_AUTH, AuthTable
from engine.workspace.folders import PASSING
from engine.workspace.location import CONFIG_FILE
from engine.workspace.owner_values import values_to_mask
from engine.workspace.proxies import Proxy
from engine.workspace.services import Services

if TYPE_CHECKING:
    from engine.workspace.schedules import Schedule

Writes = Literal["ask", "allow", "deny"]
StoreKind = Literal["SQLite", "Redis", "PostgreSQL"]

POSTGRES_SCHEMES = ("postgresql://", "postgres://")


class TaskEntry(NamedTuple):
    call: str  # FILE.py:FUNCTION
    effect: str | None = None


@dataclass(frozen=True, slots=True)
class Config:
    limits: Limits = field(default_factory=Limits)
    values: dict[str, Value] = field(default_factory=dict)  # [config], by dotted key
    variables: dict[str, str] = field(default_factory=dict, repr=False)  # of the environment, filled into `values`
    secret_variables: dict[str, str] = field(default_factory=dict, repr=False)  # those of them that are masked
    tasks: dict[str, TaskEntry] = field(default_factory=dict)
    services: Services = field(default_factory=Services, repr=False)
    features: dict[str, str] = field(default_factory=dict)  # name → FILE.py:FUNCTION
    auth: dict[str, AuthTable] = field(default_factory=dict)
    secret_names: tuple[str, ...] = ()
    secrets_in_doubt: bool = field(default=False, compare=False)  # the file may have been meant to list more
    doubtful_secrets: dict[str, str] = field(default_factory=dict, repr=False)  # masked while the file is faulty
    file_roots: tuple[Path, ...] = ()  # readable besides the workspace; absolute, with links resolved
    allowed_hosts: tuple[str, ...] | None = None
    proxy: Proxy | None = None
    no_proxy: tuple[str, ...] = ()
    writes: Writes = "ask"
    store_url: str | None = field(default=None, repr=False)
    store_in_doubt: bool = False  # falling back to SQLite would restart workflows that wait elsewhere
    store_lacks: tuple[str, ...] = ()  # each ${NAME} in the store's url that had no value and no default
    other_stores: tuple[str | None, ...] = ()  # the environments whose store is not this one; None is the base
    python_steps: bool = True
    event_tasks: tuple[str, ...] = ()  # what POST /api/event runs, beside Python steps
    schedules: dict[str, Schedule] = field(default_factory=dict)
    dialect: Dialect = MERCURY_4_11  # of flows, and of graphs that name none
    portable: bool = False  # whatever Mercury would ignore or lack is an error
    problems: tuple[Problem, ...] = ()
    source: bytes = field(default=b"", repr=False, compare=False)  # the file as it was read

    def setting(self, key: str) -> Value:
        """A listed secret, a value with its type, or the nested map under a prefix of dotted keys."""
        if key in self.secret_names and (secret := os.environ.get(key)):
            return scrub(secret)
        if key in self.values:
            return self.values[key]
        prefix = f"{key}."
        below = [
            (name[len(prefix) :].split("."), item) for name, item in self.values.items() if name.startswith(prefix)
        ]
        return _nested(below) if below else None

    def secrets(self) -> dict[str, str]:
        """What graphs can read, by name or through `[config]`, and what is masked all the same."""
        listed = {name: scrub(secret) for name in self.secret_names if (secret := os.environ.get(name))}
        return self.secret_variables | listed

    def defines_task(self, name: str) -> bool:
        """Whether `[tasks]` has it, here or elsewhere. It then hides a built-in task of that name."""
        return name in self.tasks or name in self.services.remotes

    def private_values(self) -> dict[str, str]:
        """What is masked although no graph can read it, by label."""
        credentials = {place: text for table in self.auth.values() for place, text in table.private_values().items()}
        return self.doubtful_secrets | values_to_mask(self.services.owner_values() | credentials, self.setting)

    def notices(self) -> list[str]:
        """The problems, and each listed secret that has no value. The file is not at fault for those."""
        unset = (name for name in self.secret_names if not os.environ.get(name) and name not in self.values)
        lacking = [server_extra.missing("Schedules")] if self.schedules and not server_extra.is_installed() else []
        return [*map(str, (*self.problems, *lacking)), *map(_unset_secret, unset)]

    @property
    def store_kind(self) -> StoreKind:
        if self.store_url is None:
            return "SQLite"
        return "PostgreSQL" if self.store_url.startswith(POSTGRES_SCHEMES) else "Redis"

    @property
    def is_provisional(self) -> bool:
        """Whether the file could not be read for a reason that may pass while the file stays as it is."""
        return any(problem.status == PASSING for problem in self.problems)

    def auth_table(self, name: str) -> AuthTable | None:
        """The workspace's own, or the one for the demo API."""
        return self.auth.get(name, DEMO_AUTH if name == DEMO_AUTH.name and name not in self.features else None)


def _unset_secret(name: str) -> str:
    return (
        f"The secret {name} is listed in {CONFIG_FILE}, but is not set in this process's environment. Fix: Set it and "
        "start again. An MCP client passes on few variables: put it under env in the client's entry for this server."
    )


def _nested(entries: list[tuple[list[str], Value]]) -> dict[str, Value]:
    groups: dict[str, list[tuple[list[str], Value]]] = {}
    for (first, *rest), item in entries:
        groups.setdefault(first, []).append((rest, item))
    nested = {}
    for name, group in sorted(groups.items()):
        deeper = [entry for entry in group if entry[0]]
        nested[name] = _nested(deeper) if deeper else group[0][1]
    return nested

"""Reading minigraph.toml. A bad entry disables only itself.

The exception is doubt about the network or the store, which closes it.
"""

from __future__ import annotations

import datetime
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean, nearest
from engine.base.text_files import decode_text, invisible_fix
from engine.base.values import Value, admit
from engine.language.dialects import DIALECTS, MERCURY_4_11, Dialect
from engine.language.graph.effect_classes import EFFECTS
from engine.language.settings import fill_settings
from engine.workspace.auth_tables import AuthTable, read_auth_table
from engine.workspace.config import Config, TaskEntry, Writes
from engine.workspace.doubtful_secrets import variables_named_in
from engine.workspace.folders import PASSING, may_pass
from engine.workspace.hosts import parse_host_rule
from engine.workspace.location import CONFIG_FILE
from engine.workspace.owner_values import filled
from engine.workspace.proxies import Proxy, parse_proxy
from engine.workspace.services import Services, read_services
from engine.workspace.toml_lines import line_of_key

_WRITES: tuple[Writes, ...] = ("ask", "allow", "deny")
_TABLES = (
    *("config", "secrets", "tasks", "features", "files", "network", "store", "limits"),
    *("auth", "python", "mcp", "llm", "event", "compat"),
)
_ENGINE_TASKS = ("async.http.request", "resilience.handler")  # the runtime answers these itself
_STORE_SCHEMES = ("redis://", "rediss://", "unix://")
_DEEPEST_NESTING = 200  # values are walked recursively, within Python's stack
_CALL = re.compile(r".+\.py:[^\W\d]\w*")


def load_config(root: Path) -> Config:
    """Never raises: whatever is wrong is in `problems`."""
    try:
        raw = (root / CONFIG_FILE).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        if not (root / CONFIG_FILE).is_symlink():
            return Config()
        return _closed(f"{CONFIG_FILE} is a link to a file that is missing", "Mend or remove the link.")
    except OSError as error:
        message = f"{CONFIG_FILE} cannot be read: {error.strerror}"
        if may_pass(error):
            return _closed(message, "Try again.", status=PASSING)
        return _closed(message, "Make it a readable file.")
    config = _parsed(root, raw)
    if config.secrets_in_doubt:
        text = raw.replace(b"\0", b"").decode("ascii", "replace")  # the names can be made out in any encoding
        return replace(config, doubtful_secrets=variables_named_in(text))
    return config


def _parsed(root: Path, raw: bytes) -> Config:
    try:
        text = decode_text(raw, CONFIG_FILE)
        return _Reader(root, text, tomllib.loads(text)).config()
    except Problem as problem:
        return _closed(problem.message, problem.fix)
    except RecursionError:
        return _closed(f"{CONFIG_FILE} is nested too deeply", "Flatten it.")
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        number = int(place[1]) if place else text.rstrip().count("\n") + 1
        reason = str(error).partition(" (at ")[0]
        fix = invisible_fix("".join(text.split("\n")[number - 1 : number]))
        fix = fix or "Mend the TOML: text needs quotes, and a Windows path single quotes."
        return _closed(f"{CONFIG_FILE}, line {number}: {reason}", fix, line_number=number)


def _closed(message: str, fix: str, **details: Any) -> Config:
    fix += " Until then no host is allowed, writes are denied and workflows cannot suspend or resume."
    fix += " Python steps are off too."
    problem = Problem("bad-config", message, fix, file=CONFIG_FILE, **details)
    return Config(
        allowed_hosts=(),
        writes="deny",
        store_in_doubt=True,
        secrets_in_doubt=True,
        python_steps=False,
        problems=(problem,),
    )


class _Reader:
    def __init__(self, root: Path, text: str, document: dict[str, Any]) -> None:
        self._root = root
        self._text = text
        self._document = document
        self._problems: list[Problem] = []
        self._doubted: set[str] = set()  # tables that the author may have meant to say more in

    def config(self) -> Config:
        self._check_top_level()
        limits = self._limits()
        secret_names = self._texts("secrets.env", self._table("secrets", ["env"]).get("env", []))
        network = self._table("network", ["allow", "writes", "proxy", "no_proxy"])
        store_url = self._store_url(secret_names)
        compat = self._table("compat", ["mercury", "portable"])
        tasks = dict(_flattened(self._table("tasks"), _is_task_entry))
        values = self._values(limits)
        proxy, may_connect = self._proxy(network, values)
        return Config(
            limits=limits,
            values=values,
            tasks=self._tasks(tasks),
            services=self._services(tasks),
            features=self._features(),
            auth=self._auth_tables(),
            secret_names=secret_names,
            file_roots=self._file_roots(),
            allowed_hosts=self._allowed_hosts(network) if may_connect else (),
            proxy=proxy,
            no_proxy=self._hosts("network.no_proxy", network.get("no_proxy", [])),
            writes=self._writes(network),
            store_url=store_url,
            store_in_doubt=store_url is None and "store" in self._doubted,
            python_steps=self._python_steps(),
            event_tasks=self._texts("event.tasks", self._table("event", ["tasks"]).get("tasks", [])),
            dialect=self._dialect(compat.get("mercury", MERCURY_4_11.name)),
            portable=self._flag("compat.portable", compat.get("portable", False), if_malformed=True),
            secrets_in_doubt="secrets" in self._doubted,  # last, since reading any table may raise the doubt
            problems=tuple(sorted(self._problems, key=lambda problem: problem.details["line_number"])),
        )

    def _dialect(self, name: Any) -> Dialect:
        if dialect := DIALECTS.get(str(name)):  # written without quotes, it is a number
            return dialect
        choices = " or ".join(f'mercury = "{known}"' for known in DIALECTS)
        fix = f"Write {choices}. Until then, flows and graphs that name no dialect run as {MERCURY_4_11.name}."
        self._refuse("compat.mercury", f"compat.mercury is {_shown(name)}, which is no dialect", fix)
        return MERCURY_4_11

    def _refuse(self, key: str, message: str, fix: str) -> None:
        first, last = key.partition(".")[0], key.rpartition(".")[2]
        if first == "secrets" or first not in _TABLES or last == "env":  # a misspelt or missing [secrets] header
            self._doubted.add("secrets")
        number = line_of_key(self._text, key)
        message = f"{CONFIG_FILE}, line {number}: {message}"
        self._problems.append(Problem("bad-config", message, fix, file=CONFIG_FILE, line_number=number))

    def _unknown(self, place: str, name: str, known: Iterable[str]) -> None:
        where = f"[{place}] has no key" if place else "there is no table"
        fix = did_you_mean(name, known, f"Use one of: {', '.join(known)}.")
        self._refuse(f"{place}.{name}".removeprefix("."), f"{where} {clip(name)}", fix)

    def _check_top_level(self) -> None:
        for name, content in self._document.items():
            if name not in _TABLES:
                self._unknown("", name, _TABLES)
                self._doubted.update(nearest(name, _TABLES))
                keys = {name, *content} if isinstance(content, dict) else {name}
                if keys & {"allow", "writes"} and nearest(name, _TABLES) != ["files"]:
                    self._doubted.add("network")

    def _table(self, name: str, known: list[str] | None = None) -> dict[str, Any]:
        table = self._document.get(name, {})
        if not isinstance(table, dict):
            self._refuse(name, f"{name} is not a table", f"Write [{name}] on a line of its own, above its keys.")
            self._doubted.add(name)
            return {}
        if known is None:
            return table
        for key in table:
            if key not in known:
                self._unknown(name, key, known)
                self._doubted.add(name)
        return {key: item for key, item in table.items() if key in known}

    def _texts(self, key: str, items: Any) -> tuple[str, ...]:
        name = key.rpartition(".")[2]
        fix = f'Write {name} = ["one", "another"].'
        if not isinstance(items, list):
            self._refuse(key, f"{key} must be a list of texts, not {_shown(items)}", fix)
            return ()
        texts = []
        for item in items:
            if isinstance(item, str) and item.strip() and "\0" not in item:
                texts.append(item.strip())
            else:
                self._refuse(key, f"{key} holds {_shown(item)}, which is not a name", fix)
        return tuple(texts)

    def _flag(self, key: str, written: Any, *, if_malformed: bool) -> bool:
        if type(written) is bool:
            return written
        fix = f"Write true or false, with no quotes. Until then it is {_shown(if_malformed)}."
        self._refuse(key, f"{key} cannot be {_shown(written)}", fix)
        return if_malformed

    def _python_steps(self) -> bool:
        table = self._table("python", ["enabled"])
        return self._flag("python.enabled", table.get("enabled", "python" not in self._doubted), if_malformed=False)

    def _limits(self) -> Limits:
        chosen = {}
        for name, number in self._table("limits", [each.name for each in fields(Limits)]).items():
            most = _DEEPEST_NESTING if name == "nesting" else 2**53
            if type(number) is int and 1 <= number <= most:
                chosen[name] = number
            else:
                fix = f"Use a whole number from 1 to {most:,}. The default of {getattr(Limits(), name):,} applies."
                self._refuse(f"limits.{name}", f"the limit {name} cannot be {_shown(number)}", fix)
        return Limits(**chosen)

    def _values(self, limits: Limits) -> dict[str, Value]:
        values = {}
        for key, item in _flattened(self._table("config")):
            try:
                values[key] = admit(_without_dates(item), limits, key.count("."))
                if key.count(".") >= limits.nesting:
                    raise limits.exceeded("nesting", "The key has too many parts")
            except Problem as problem:
                values.pop(key, None)
                self._refuse(f"config.{key}", f"{clip(key)}: {problem.message}", problem.fix)
        return values

    def _tasks(self, tasks: dict[str, Any]) -> dict[str, TaskEntry]:
        local = {name: item for name, item in tasks.items() if name in _ENGINE_TASKS or not _is_remote(item)}
        return {name: entry for name, item in local.items() if (entry := self._task(name, item))}

    def _services(self, tasks: dict[str, Any]) -> Services:
        remotes = {name: item for name, item in tasks.items() if name not in _ENGINE_TASKS and _is_remote(item)}
        return read_services(remotes, self._table("mcp"), self._document.get("llm"), self._refuse)

    def _task(self, name: str, written: Any) -> TaskEntry | None:
        key = f"tasks.{name}"
        entry = written if isinstance(written, dict) else {"call": written}
        effect = entry.get("effect")
        if name in _ENGINE_TASKS:
            self._refuse(key, f"the task {name} is part of the engine", "Give your task another name.")
        elif unknown := [each for each in entry if each not in TaskEntry._fields]:
            self._unknown(key, unknown[0], TaskEntry._fields)
        elif effect is not None and effect not in EFFECTS:
            fix = did_you_mean(str(effect), EFFECTS, f"Use one of: {', '.join(EFFECTS)}.")
            self._refuse(f"{key}.effect", f"the task {name} has the unknown effect {_shown(effect)}", fix)
        elif self._names_a_function(key, entry.get("call", "")):
            return TaskEntry(entry["call"], effect)
        return None

    def _features(self) -> dict[str, str]:
        entries = _flattened(self._table("features"))
        return {name: call for name, call in entries if self._names_a_function(f"features.{name}", call)}

    def _names_a_function(self, key: str, call: Any) -> bool:
        if isinstance(call, str) and "\0" not in call and _CALL.fullmatch(call):
            return True
        fix = 'Write "FILE.py:FUNCTION", such as "tasks.py:price".'
        self._refuse(key, f"{key} is {_shown(call)}, which does not name a function", fix)
        return False

    def _file_roots(self) -> tuple[Path, ...]:
        roots = []
        for folder in self._texts("files.allow", self._table("files", ["allow"]).get("allow", [])):
            try:
                roots.append((self._root / Path(folder).expanduser()).resolve())
            except (OSError, RuntimeError) as error:
                self._refuse("files.allow", f"the folder {clip(folder)} cannot be used: {error}", "Mend or remove it.")
        return tuple(roots)

    def _allowed_hosts(self, network: dict[str, Any]) -> tuple[str, ...] | None:
        if "allow" not in network:
            return () if "network" in self._doubted else None
        return self._hosts("network.allow", network["allow"])

    def _proxy(self, network: dict[str, Any], values: dict[str, Value]) -> tuple[Proxy | None, bool]:
        """The proxy, and whether any call may be made: one that was meant for a faulty proxy must not go round it."""
        if "proxy" not in network:
            written = self._document.get("network")
            misspelt = isinstance(written, dict) and nearest("proxy", written.keys() - network.keys())
            return None, not misspelt
        try:
            proxy = parse_proxy(filled(str(network["proxy"]), Config(values=values).setting, "network.proxy"))
            if "allow" in network:
                return proxy, True
            message = "a proxy resolves names itself, past our check of addresses, so it requires [network] allow"
            raise Problem("bad-config", message, 'List the hosts that graphs may call: allow = ["api.example.com"].')
        except Problem as problem:
            self._refuse("network.proxy", problem.message, f"{problem.fix} Until then no host is allowed.")
            return None, False

    def _auth_tables(self) -> dict[str, AuthTable]:
        tables = {name: read_auth_table(name, written) for name, written in self._table("auth").items()}
        for name, table in tables.items():
            if mistake := table.mistake:
                self._refuse(f"auth.{name}.{mistake.details['key']}".removesuffix("."), mistake.message, mistake.fix)
        return tables

    def _hosts(self, key: str, entries: Any) -> tuple[str, ...]:
        hosts = []
        for entry in self._texts(key, entries):
            if parse_host_rule(entry):
                hosts.append(entry)
            else:
                fix = "Write a name, *.suffix or an address, with an optional :port but no scheme or path."
                self._refuse(key, f"{_shown(entry)} is not a host", fix)
        return tuple(hosts)

    def _writes(self, network: dict[str, Any]) -> Writes:
        written = network.get("writes", "deny" if "network" in self._doubted else "ask")
        if written in _WRITES:
            return _WRITES[_WRITES.index(written)]
        fix = 'Use "ask", "allow" or "deny". Until then writes are denied.'
        self._refuse("network.writes", f"writes cannot be {_shown(written)}", fix)
        return "deny"

    def _store_url(self, secret_names: tuple[str, ...]) -> str | None:
        url = self._table("store", ["url"]).get("url")
        if isinstance(url, str):
            url = fill_settings(url, Config(secret_names=secret_names).setting)
        if url is None or (isinstance(url, str) and url.startswith(_STORE_SCHEMES)):
            return url
        # The URL is not quoted, because it may hold a password.
        fix = 'Write url = "redis://HOST:PORT", or remove it to keep workflows in the workspace.'
        self._refuse("store.url", f"the store's url must start with {' or '.join(_STORE_SCHEMES)}", fix)
        self._doubted.add("store")
        return None


def _is_task_entry(table: dict[str, Any]) -> bool:
    return "call" in table or "effect" in table or _is_remote(table)


def _is_remote(entry: Any) -> bool:
    """`short.url = "tasks.py:shorten"` is a local task whose name ends in url."""
    url = entry.get("url") if isinstance(entry, dict) else None
    return isinstance(url, str) and not _CALL.fullmatch(url)


def _flattened(
    table: dict[str, Any], is_leaf: Callable[[dict[str, Any]], bool] = lambda table: False
) -> Iterator[tuple[str, Any]]:
    """Entries by dotted key, so that quoting a key changes nothing. A table that `is_leaf` stays whole."""
    for key, item in table.items():
        if isinstance(item, dict) and item and not is_leaf(item):
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in _flattened(item, is_leaf))
        else:
            yield key, item


def _without_dates(item: Any) -> Any:
    if isinstance(item, dict):
        return {key: _without_dates(inner) for key, inner in item.items()}
    if isinstance(item, list):
        return [_without_dates(inner) for inner in item]
    return item.isoformat() if isinstance(item, datetime.date | datetime.time) else item


def _shown(item: Any) -> str:
    return clip(f'"{item}"' if isinstance(item, str) else str(item).lower() if isinstance(item, bool) else str(item))

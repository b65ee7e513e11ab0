"""A parsed minigraph.toml, and the mistakes that the readers of its tables find in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean, nearest
from engine.workspace.location import CONFIG_FILE
from engine.workspace.toml_lines import KeyLines

Table = dict[str, Any]

TABLES = (
    *("config", "secrets", "tasks", "features", "files", "network", "store", "limits"),
    *("auth", "python", "mcp", "llm", "event", "compat", "schedules"),
)


class Document:
    """Readers see one set of tables, and need not know which keys an environment laid over the others."""

    def __init__(self, tables: Table, lines: KeyLines, env: str | None = None, *, in_use: bool = True) -> None:
        """`env` is already laid over `tables`. One that is not `in_use` is read only to find its mistakes."""
        self.tables = tables
        self.in_use = in_use
        self.problems: list[Problem] = []
        self.problems_in_env: list[Problem] = []  # those on the environment's own lines
        self.doubted: set[str] = set()  # tables that the author may have meant to say more in
        # Those with an unknown key under [env.NAME]. What it was meant to replace is another environment's.
        self.doubted_in_env: set[str] = set()
        self._lines = lines
        self._env = env

    def refuse(self, key: str, message: str, fix: str) -> None:
        """Report a mistake at the line that sets this dotted key."""
        first, last = key.partition(".")[0], key.rpartition(".")[2]
        if first == "secrets" or first not in TABLES or last == "env":  # a misspelt or missing [secrets] header
            self.doubted.add("secrets")
        in_env = self._line_in_env(key)
        number = in_env or self._lines.nearest(key)
        where = f"in [env.{self._env}], " if in_env else ""
        message = f"{CONFIG_FILE}, line {number}: {where}{message}"
        self.problems.append(Problem("bad-config", message, fix, file=CONFIG_FILE, line_number=number))
        if in_env:
            self.problems_in_env.append(self.problems[-1])

    def unknown(self, place: str, name: str, known: Iterable[str]) -> None:
        where = f"[{place}] has no key" if place else "there is no table"
        fix = did_you_mean(name, known, f"Use one of: {', '.join(known)}.")
        self.refuse(f"{place}.{name}".removeprefix("."), f"{where} {clip(name)}", fix)

    def check_top_level(self) -> None:
        for name, content in self.tables.items():
            if name not in TABLES:
                self.unknown("", name, (*TABLES, "env"))
                self.doubted.update(nearest(name, TABLES))
                keys = {name, *content} if isinstance(content, dict) else {name}
                if keys & {"allow", "writes"} and nearest(name, TABLES) != ["files"]:
                    self.doubted.add("network")

    def table(self, name: str, known: list[str] | None = None) -> Table:
        table = self.tables.get(name, {})
        if not isinstance(table, dict):
            self.refuse(name, f"{name} is not a table", f"Write [{name}] on a line of its own, above its keys.")
            self.doubted.add(name)
            return {}
        if known is None:
            return table
        for key in table:
            if key not in known:
                self.unknown(name, key, known)
                self.doubted.add(name)
                if self._line_in_env(f"{name}.{key}"):
                    self.doubted_in_env.add(name)
        return {key: item for key, item in table.items() if key in known}

    def texts(self, key: str, items: Any) -> tuple[str, ...]:
        name = key.rpartition(".")[2]
        fix = f'Write {name} = ["one", "another"].'
        if not isinstance(items, list):
            self.refuse(key, f"{key} must be a list of texts, not {shown(items)}", fix)
            return ()
        texts = []
        for item in items:
            if isinstance(item, str) and item.strip() and "\0" not in item:
                texts.append(item.strip())
            else:
                self.refuse(key, f"{key} holds {shown(item)}, which is not a name", fix)
        return tuple(texts)

    def flag(self, key: str, written: Any, *, if_malformed: bool) -> bool:
        if type(written) is bool:
            return written
        fix = f"Write true or false, with no quotes. Until then it is {shown(if_malformed)}."
        self.refuse(key, f"{key} cannot be {shown(written)}", fix)
        return if_malformed

    def _line_in_env(self, key: str) -> int | None:
        """Where the environment sets this key, or lacks it. None if the key comes from the tables below."""
        if self._env is None:
            return None
        return self._lines.in_overlay(f"env.{self._env}", key)


def flattened(table: Table, is_leaf: Callable[[Table], bool] = lambda table: False) -> Iterator[tuple[str, Any]]:
    """Entries by dotted key, so that quoting a key changes nothing. A table that `is_leaf` stays whole."""
    for key, item in table.items():
        if isinstance(item, dict) and item and not is_leaf(item):
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in flattened(item, is_leaf))
        else:
            yield key, item


def shown(item: Any) -> str:
    return clip(f'"{item}"' if isinstance(item, str) else str(item).lower() if isinstance(item, bool) else str(item))

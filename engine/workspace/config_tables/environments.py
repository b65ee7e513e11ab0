"""`[env.NAME]`: tables that are laid over the others, key by key."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from engine.base.errors import clip
from engine.workspace.config_tables.document import TABLES, Document, Table, flattened
from engine.workspace.config_tables.functions import is_task_entry

_RUNS_HERE = ("call", "command")  # of a task and of a server, which may have a url instead
_WHAT_AUTHORS_MAY_DO = ("tools", "effects", "hosts")  # kept whatever the entry's kind


def take_environments(document: Document) -> dict[str, Table]:
    """Removes `[env]` from the document's tables, and gives each environment by name."""
    written = document.tables.pop("env", {})
    if not isinstance(written, dict):
        fix = "Put a list of variables under [secrets]. An environment's tables look like [env.NAME.config]."
        document.refuse("env", "env is not a table", fix)
        return {}
    for name, overlay in written.items():
        if not isinstance(overlay, dict):
            fix = "Write [env.NAME.TABLE] above the keys, such as [env.staging.config]."
            document.refuse(f"env.{name}", f"env.{clip(name)} is not a table", fix)
    return {name: overlay for name, overlay in written.items() if isinstance(overlay, dict)}


def may_be_incomplete(name: str, overlay: Table, base: Table) -> bool:
    """Whether a faulty header may have cost the environment a table, so that another's would apply in its place."""
    strays = (table for key, table in base.items() if key not in TABLES and isinstance(table, dict))
    is_whole = all(key in TABLES and isinstance(table, dict) for key, table in overlay.items())
    return not is_whole or any(name in table for table in strays)


def laid_over(base: Table, overlay: Table) -> Table:
    tables = dict(base)
    for name, above in overlay.items():
        below = base.get(name)
        if not (isinstance(below, dict) and isinstance(above, dict)):
            tables[name] = above
        elif name in ("config", "features"):  # a dotted key is the same, quoted or not
            values = dict(flattened(below))
            headers = {key for key, item in flattened(above) if item == {} and _has_keys_under(values, key)}
            tables[name] = values | {key: item for key, item in flattened(above) if key not in headers}
        elif name == "tasks":
            tasks = dict(flattened(below, is_task_entry))
            tables[name] = tasks | {task: _task(tasks.get(task), item) for task, item in _task_entries(above, tasks)}
        elif name in ("mcp", "auth"):
            tables[name] = below | {key: _entry(below.get(key), item) for key, item in above.items()}
        else:
            tables[name] = _entry(below, above) if name == "llm" else _merged(below, above)
    return tables


def _has_keys_under(values: Table, prefix: str) -> bool:
    return any(key.startswith(f"{prefix}.") for key in values)


def _task_entries(table: Table, known: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, item in table.items():
        if isinstance(item, dict) and item and prefix + key not in known and not is_task_entry(item):
            yield from _task_entries(item, known, f"{prefix}{key}.")
        else:
            yield prefix + key, item


def _task(below: Any, above: Any) -> Any:
    """What a task does to the outside holds wherever it runs, so its `effect` is kept."""
    below, above = ({"call": each} if isinstance(each, str) else each for each in (below, above))
    if isinstance(below, dict) and isinstance(above, dict) and "effect" in below:
        above = {"effect": below["effect"]} | above
    return _entry(below, above)


def _entry(below: Any, above: Any) -> Any:
    """An entry of another kind, such as a url for a command, has other keys, and so replaces the one below."""
    if isinstance(below, dict) and isinstance(above, dict):
        retyped = any(above[key] != below.get(key) for key in ("type", "api") if key in above)
        moved = any((here in below and "url" in above) or ("url" in below and here in above) for here in _RUNS_HERE)
        if retyped or moved:
            return {key: below[key] for key in _WHAT_AUTHORS_MAY_DO if key in below} | above
    return _merged(below, above)


def _merged(below: Any, above: Any) -> Any:
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _merged(below.get(key), item) for key, item in above.items()}

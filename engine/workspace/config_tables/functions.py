"""`[tasks]` and `[features]`, and the services that are offered as tasks."""

from __future__ import annotations

import re
from typing import Any

from engine.base.suggest import did_you_mean
from engine.language.graph.effect_classes import EFFECTS
from engine.workspace.config import TaskEntry
from engine.workspace.config_tables.document import Document, Table, flattened, shown
from engine.workspace.services import Services, read_services

_ENGINE_TASKS = ("async.http.request", "resilience.handler")  # the runtime answers these itself
_CALL = re.compile(r".+\.py:[^\W\d]\w*")


def read_tasks(document: Document) -> tuple[dict[str, TaskEntry], Services]:
    """Those that run here, and those that run elsewhere."""
    written = dict(flattened(document.table("tasks"), is_task_entry))
    remotes = {name: item for name, item in written.items() if name not in _ENGINE_TASKS and _is_remote(item)}
    local = {name: _task(document, name, item) for name, item in written.items() if name not in remotes}
    services = read_services(remotes, document.table("mcp"), document.tables.get("llm"), document.refuse)
    return {name: entry for name, entry in local.items() if entry}, services


def read_features(document: Document) -> dict[str, str]:
    entries = flattened(document.table("features"))
    return {name: call for name, call in entries if _names_a_function(document, f"features.{name}", call)}


def is_task_entry(table: Table) -> bool:
    return "call" in table or "effect" in table or _is_remote(table)


def _is_remote(entry: Any) -> bool:
    """`short.url = "tasks.py:shorten"` is a local task whose name ends in url."""
    url = entry.get("url") if isinstance(entry, dict) else None
    return isinstance(url, str) and not _CALL.fullmatch(url)


def _task(document: Document, name: str, written: Any) -> TaskEntry | None:
    key = f"tasks.{name}"
    entry = written if isinstance(written, dict) else {"call": written}
    effect = entry.get("effect")
    if name in _ENGINE_TASKS:
        document.refuse(key, f"the task {name} is part of the engine", "Give your task another name.")
    elif unknown := [each for each in entry if each not in TaskEntry._fields]:
        document.unknown(key, unknown[0], TaskEntry._fields)
    elif effect is not None and effect not in EFFECTS:
        fix = did_you_mean(str(effect), EFFECTS, f"Use one of: {', '.join(EFFECTS)}.")
        document.refuse(f"{key}.effect", f"the task {name} has the unknown effect {shown(effect)}", fix)
    elif _names_a_function(document, key, entry.get("call", "")):
        return TaskEntry(entry["call"], effect)
    return None


def _names_a_function(document: Document, key: str, call: Any) -> bool:
    if isinstance(call, str) and "\0" not in call and _CALL.fullmatch(call):
        return True
    fix = 'Write "FILE.py:FUNCTION", such as "tasks.py:price".'
    document.refuse(key, f"{key} is {shown(call)}, which does not name a function", fix)
    return False

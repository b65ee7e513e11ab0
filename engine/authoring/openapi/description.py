"""A parsed description: its operations, and the references inside it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from engine.analysis.contracts.ranking import rank_texts
from engine.authoring.openapi.texts import Json, list_at, node_name, one_line, text_at, word_name
from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.text_files import decode_text
from engine.base.values import map_at
from engine.base.yaml_files import load_yaml

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_MOST_HOPS = 50
_WHERE = "Give the JSON or YAML description itself, often at /openapi.json or /v3/api-docs."


@dataclass(frozen=True, slots=True)
class Operation:
    id: str  # a valid node name, unique in its description whatever the case
    method: str
    path: str
    details: Json = field(repr=False)
    path_item: Json = field(repr=False)

    @property
    def route(self) -> str:
        return f"{self.method} {one_line(self.path, 200)}"

    @property
    def summary(self) -> str:
        return text_at(self.details, "summary") or text_at(self.details, "description")

    def line(self) -> str:
        summary = one_line(self.summary, 70)
        deprecated = " (deprecated)" if self.details.get("deprecated") is True else ""
        return f"{self.id}: {self.route}{deprecated}" + (f" - {summary}" if summary else "")


class Description:
    def __init__(self, document: Json, url: str | None) -> None:
        self.document = document
        self.url = url  # where it was served from, which is what a relative server address is relative to
        self.is_swagger = "openapi" not in document
        self.title = one_line(text_at(map_at(document, "info"), "title"), 80)
        self.slug = word_name(self.title, "-").lower() or "service"
        self.notes: list[str] = []
        self.operations = _with_unique_ids(list(self._operations()))
        if map_at(document, "webhooks"):
            self.notes.append("Webhooks are not listed: the service makes those calls, and a graph cannot.")

    def search(self, query: str) -> list[Operation]:
        by_id = {operation.id: operation for operation in self.operations}
        entries = ((each.id, f"{each.route} {each.summary[:200]}", _keywords(each)) for each in self.operations)
        return [by_id[name] for name in rank_texts(query, entries)]

    def operation(self, name: str) -> Operation:
        """By its listed id, by the operationId as the description spells it, or as `METHOD /path`."""
        method, _, path = name.strip().partition(" ")
        found = self._by_name.get(name.strip()) or self._by_name.get(f"{method.upper()} {path.strip()}", [])
        if len(found) == 1:
            return found[0]
        if found:
            fix = f"Use one of: {clip(', '.join(f'{each.id} ({each.route})' for each in found), 600)}."
            raise Problem("unknown-operation", f"{len(found)} operations have the id '{clip(name)}'", fix)
        fix = did_you_mean(name, (each.id for each in self.operations), "Leave out operations to list them.")
        raise Problem("unknown-operation", f"The description has no operation '{clip(name)}'", fix)

    def resolve(self, value: Any, notes: list[str]) -> Json:
        """The map that a value is or refers to. A reference that cannot be followed is noted, and gives nothing."""
        for _ in range(_MOST_HOPS):
            if type(value) is not dict or type(reference := value.get("$ref")) is not str:
                return value if type(value) is dict else {}
            siblings = {key: item for key, item in value.items() if key != "$ref"}
            target = self.target_of(reference, notes)
            value = target | siblings if siblings else target
        notes.append(f"The reference {one_line(str(reference))} goes round in a circle, so that part is unknown.")
        return {}

    def target_of(self, reference: str, notes: list[str]) -> Json:
        if not reference.startswith("#"):
            notes.append(f"{one_line(reference)} is in another file and was not fetched; bundle the description.")
            return {}
        value: Any = self.document
        for step in unquote(reference).split("/")[1:]:
            if type(value) is list:
                value = value[int(step)] if step.isdecimal() and len(step) < 9 and int(step) < len(value) else None
            else:
                value = value.get(step.replace("~1", "/").replace("~0", "~")) if type(value) is dict else None
        if value is None or not reference.startswith("#/"):
            notes.append(f"The reference {one_line(reference)} leads nowhere, so that part is unknown.")
            return {}
        return value if type(value) is dict else {}

    @cached_property
    def _by_name(self) -> dict[str, list[Operation]]:
        names: dict[str, list[Operation]] = {}
        for operation in self.operations:
            names.setdefault(text_at(operation.details, "operationId") or operation.id, []).append(operation)
        return names | {name: [each] for each in self.operations for name in (f"{each.method} {each.path}", each.id)}

    def _operations(self) -> Iterator[Operation]:
        for path, item in map_at(self.document, "paths").items():
            path_item = {} if path.startswith("x-") else self.resolve(item, self.notes)
            for method in _METHODS:
                if type(details := path_item.get(method)) is dict:
                    name = node_name(text_at(details, "operationId")) or _route_name(method, path)
                    yield Operation(name, method.upper(), path, details, path_item)


def parse_description(raw: bytes, name: str, url: str | None, limits: Limits) -> Description:
    text = decode_text(raw, name).lstrip()
    if text.startswith("<"):
        raise Problem("bad-openapi", f"{name} is HTML or XML, not an API description", _WHERE)
    document = _parse_json(text, name, limits) if text.startswith("{") else load_yaml(text, name, limits).value
    version = text_at(document, "openapi") or text_at(document, "swagger")
    if not version:
        raise Problem("bad-openapi", f"{name} has no 'openapi' or 'swagger' version at its top", _WHERE)
    if version.partition(".")[0] != ("3" if "openapi" in document else "2"):
        fix = "Convert it to OpenAPI 3.0 or 3.1, or Swagger 2.0."
        raise Problem("bad-openapi", f"{name} has the unsupported version {one_line(version, 20)}", fix)
    return Description(document, url)


def _parse_json(text: str, name: str, limits: Limits) -> Any:
    try:
        # The hook runs Python code, which lets other threads in; the bare parser would hold them up to the end.
        return json.loads(text, object_hook=lambda entries: entries)
    except RecursionError:
        raise limits.exceeded("nesting", f"{name} is nested too deeply") from None
    except ValueError as error:
        raise Problem("bad-openapi", f"{name} is not valid JSON: {error}", "Mend it at that place.") from None


def _keywords(operation: Operation) -> str:
    tags = [tag for tag in list_at(operation.details, "tags")[:10] if type(tag) is str]
    return " ".join([*tags, text_at(operation.details, "description")[:300]])


def _route_name(method: str, path: str) -> str:
    return f"{method.lower()}-{word_name(path, '-') or 'root'}"


def _with_unique_ids(operations: list[Operation]) -> list[Operation]:
    """Operations that share an id all give it up, so that it never picks one of them by chance."""
    counts = Counter(operation.id.lower() for operation in operations)
    unique = []
    for operation in operations:
        if counts[operation.id.lower()] > 1:
            route = _route_name(operation.method, operation.path)
            name = stem = route if operation.id == route else f"{operation.id}-{route}"
            while counts[name.lower()]:
                counts[stem.lower()] += 1
                name = f"{stem}-{counts[stem.lower()]}"
            counts[name.lower()] = 1
            operation = replace(operation, id=name)
        unique.append(operation)
    return unique

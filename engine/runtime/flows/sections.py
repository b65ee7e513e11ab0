"""Reading the keys of a flow file, each with the line that it is on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, kind_of
from engine.base.yaml_files import YamlDocument
from engine.language.settings import Lookup, fill_settings

Place = tuple[str | int, ...]


@dataclass(slots=True)
class FlowFile:
    name: str
    document: YamlDocument
    lookup: Lookup
    setting_keys: set[str] = field(default_factory=set)

    def fill(self, text: str) -> str:
        return fill_settings(text, self._setting)

    def _setting(self, key: str) -> Value:
        self.setting_keys.add(key)
        return self.lookup(key)


class Item(NamedTuple):
    """An entry of a list of text."""

    text: str  # with settings filled in
    written: str
    line: int


class Section:
    """The top of the file, or one task. Dotted and nested keys are the same."""

    def __init__(self, file: FlowFile, value: dict[str, Value], place: Place = ()) -> None:
        self.file = file
        self.task: str | None = None  # the name for messages, once it is known
        self._place = place
        self._entries = {key: (item, where) for key, item, where in _flatten(value, "", place) if item is not None}

    def raw(self, key: str) -> Value:
        return self._entries[key][0] if key in self._entries else None

    def place(self, key: str) -> Place:
        """Where the key is or, if it is missing, where it belongs."""
        while key and key not in self._entries:
            key = key.rpartition(".")[0]
        return self._entries[key][1] if key else self._place

    def line(self, key: str, *below: int) -> int:
        return self.file.document.line_of(*self.place(key), *below)

    def optional(self, key: str) -> str | None:
        """A single value as trimmed text; None if it is missing or blank."""
        value = self.raw(key)
        if type(value) in (list, dict):
            raise self.problem(key, f"{key} must be a single value, not {kind_of(value)}", "Write it on one line.")
        return None if value is None else self.file.fill(text_form(value)).strip() or None

    def required(self, key: str, example: str) -> str:
        text = self.optional(key)
        if text is None:
            raise self.problem(key, f"{key} is missing or blank", f"Add {key}: {example}")
        return text

    def string(self, key: str, example: str) -> str:
        """A required value that YAML itself must see as text."""
        text = self.required(key, example)
        if type(value := self.raw(key)) is not str:
            raise self.problem(key, f"{key} must be text, not {quoted(value)}", f"Quote it: '{text}'.")
        return text

    def items(self, key: str) -> list[Item]:
        values = self.raw(key)
        if values is None:
            return []
        if type(values) is not list:
            raise self.problem(key, f"{key} must be a list, not {quoted(values)}", "Start each entry with a dash.")
        texts = enumerate(map(text_form, values))
        return [Item(self.file.fill(text).strip(), text, self.line(key, index)) for index, text in texts]

    def problem(self, at: str | int, message: str, fix: str, rule: str | None = None) -> Problem:
        """A problem at a key or a line."""
        line = at if isinstance(at, int) else self.line(at)
        where = f"{self.file.name}, line {line}: " + (f"task {clip(self.task)}: " if self.task else "")
        about: dict[str, Value] = {"task": self.task} if self.task else {}
        return Problem("bad-flow", where + message, fix, line=rule, file=self.file.name, line_number=line, **about)


def _flatten(value: dict[str, Value], prefix: str, place: Place) -> Iterator[tuple[str, Value, Place]]:
    for key, item in value.items():
        yield prefix + key, item, (*place, key)
        if type(item) is dict:
            yield from _flatten(item, f"{prefix}{key}.", (*place, key))

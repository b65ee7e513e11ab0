"""What a task can reach outside its flow, as far as its rules show."""

from collections.abc import Iterable, Iterator

from engine.language.mappings import first_key
from engine.language.sources import Constant, walk_source
from engine.runtime.compile.constants import split_file_mode
from engine.runtime.flows.actions import split_file_target
from engine.runtime.flows.rules import Rule


def http_call(inputs: Iterable[Rule]) -> tuple[str | None, str | None]:
    """The `method` and `host` that these rules always send. Write policy rests on this, so any doubt gives None."""
    fields: dict[str, str | None] = {"method": "GET", "host": None}
    for source, target in inputs:
        key = first_key(target.text)
        if key == "*" or "{" in key:
            return None, None  # a value under `*` replaces the whole body, even after later rules
        if key in fields:
            fields[key] = None
            if key == target.text and isinstance(source, Constant) and source.kind == "text" and source.body.is_fixed:
                fields[key] = source.body.text
    return fields["method"], fields["host"]


def files_read(rules: Iterable[Rule]) -> Iterator[str]:
    return (split_file_mode(body)[1] for body in _constant_bodies(rules, "file", "classpath"))


def files_written(outputs: Iterable[Rule]) -> Iterator[str]:
    return (split_file_target(rule.target.text)[1] for rule in outputs if rule.writes_file)


def settings_read(rules: Iterable[Rule]) -> Iterator[str]:
    return _constant_bodies(rules, "map")


def _constant_bodies(rules: Iterable[Rule], *kinds: str) -> Iterator[str]:
    for rule in rules:
        for source in walk_source(rule.source):
            if isinstance(source, Constant) and source.kind in kinds:
                yield source.body.text.strip()

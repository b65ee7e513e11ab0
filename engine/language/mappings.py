"""`source -> target`, and what a target may be."""

import re
from collections.abc import Container

from engine.base.errors import Problem, clip
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.memo import parsed_once_in_dialect
from engine.language.sources import Source, parse_source
from engine.language.templates import scan_variables

MAPPING_LISTS = ("mapping", "input", "output", "for_each")
ENGINE_KEYS = frozenset({"cid", "instance", "flow", "ttl", "trace", "parent", "root", "none", "run"})
_ENGINE_KEYS_WITH_INDEX = ENGINE_KEYS | {"iteration_index"}
RESERVED_PROPERTIES = frozenset(
    {"skill", "mapping", "statement", "input", "output", "feature", "exception", "extension", "status", "error"}
    | {"dictionary", "for_each", "concurrency", "purpose", "task", "suspend"}
)
_FIRST_KEY = re.compile(r"[^.\[]*")
_ENGINE_PATHS = tuple(f"model.{key}" for key in sorted(_ENGINE_KEYS_WITH_INDEX))
_ENGINE_PATH = re.compile(rf"model\.({'|'.join(sorted(_ENGINE_KEYS_WITH_INDEX))})")
_ENGINE_TARGET = re.compile(rf"{_ENGINE_PATH.pattern}(?![^.\[])")


def split_mapping(text: str) -> tuple[str, str]:
    """Both sides of the last arrow, trimmed."""
    source, arrow, target = text.rpartition("->")
    source, target = source.strip(), target.strip()
    if not (source and target):
        lacks = "no ->" if not arrow else "no target" if source else "no source"
        raise Problem("bad-mapping", f"The mapping '{clip(text)}' has {lacks}", "Write it as SOURCE -> TARGET.")
    return source, target


@parsed_once_in_dialect
def parse_mapping_source(text: str, dialect: Dialect) -> Source:
    """The left side of a mapping in a graph."""
    return parse_source(text, scan_variables, dialect)


def first_key(path_text: str) -> str:
    match = _FIRST_KEY.match(path_text)
    return match[0] if match else ""


def engine_keys(dialect: Dialect) -> frozenset[str]:
    """The keys of `model` that a graph may not write, and that a suspended workflow does not keep."""
    return _ENGINE_KEYS_WITH_INDEX if dialect.reserved_iteration_index else ENGINE_KEYS


def engine_key_of(target: str, dialect: Dialect = MERCURY_4_11) -> str | None:
    """The reserved model key that this target would write, if any."""
    match = _ENGINE_TARGET.match(target)
    return match[1] if match and match[1] in engine_keys(dialect) else None


def may_name_engine_key(text: str) -> bool:
    return _ENGINE_PATH.search(text) is not None


def engine_key_problem(target: str, dialect: Dialect = MERCURY_4_11) -> Problem | None:
    if target.startswith(_ENGINE_PATHS) and (key := engine_key_of(target, dialect)):
        return Problem("bad-target", f"model.{key} belongs to the engine", f"Use another key, such as model.my_{key}.")
    return None


def target_problem(target: str, aliases: Container[str]) -> Problem | None:
    """Why a mapper may not write here, if it may not. `aliases` are the graph's node names in lower case."""
    if target.startswith(("output.", "output[")):
        return None
    if target.startswith("model."):
        return engine_key_problem(target)
    alias, dot, rest = target.partition(".")
    if not dot or alias.lower() not in aliases:
        return Problem(
            "bad-target",
            f"'{clip(target)}' cannot be written",
            "Write to output.body.KEY, model.KEY, or NODE.KEY of an existing node.",
        )
    if (key := first_key(rest)) in RESERVED_PROPERTIES:
        return Problem("bad-target", f"'{key}' is a reserved property of node {alias}", "Use another key.")
    return None

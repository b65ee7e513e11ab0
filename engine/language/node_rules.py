"""What names, property keys and mapping lists must be before a node is stored."""

from __future__ import annotations

import re
from collections.abc import Iterable

from engine.base.errors import Problem, Site, clip
from engine.base.text_forms import quoted
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_12
from engine.language.mappings import MAPPING_LISTS, split_mapping
from engine.language.memo import parsed_once
from engine.language.model import NAME, RESERVED_NAMES
from engine.language.paths import Path, parse_path
from engine.language.plugins import plugins_of, unknown_plugin
from engine.language.suffixes import rewrite_suffix

UNTYPED = ("untyped",)
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]+")


def check_name(name: str, kind: str) -> str:
    """`kind` is what the name is for, as a message calls it: "node name", "type", "graph name"."""
    if NAME.fullmatch(name):
        return name
    example = _NOT_IN_NAMES.sub("-", name[:80]).strip("-")
    fix = "Use only A-Z, a-z, 0-9, _ and -" + (f", as in {example}." if example else ".")
    raise Problem("bad-name", f"'{clip(name)}' is not a valid {kind}", fix)


def check_alias(name: str) -> str:
    if check_name(name, "node name").lower() in RESERVED_NAMES:
        message = f"'{name}' is reserved by the language and cannot name a node"
        raise Problem("reserved-name", message, f"Use another name, such as {name}-step.", node=name)
    return name


def check_types(types: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({check_name(name, "type") for name in types})) or UNTYPED


def property_path(key: str) -> Path:
    path = parse_path(key)
    if path is None or not NAME.fullmatch(str(path.steps[0])):
        raise Problem(
            "bad-property",
            f"'{clip(key)}' is not a valid property key",
            "A key starts with a name (A-Z, a-z, 0-9, _, -) and may go on with .key, [0] or [].",
        )
    return path


def is_dictionary(types: Iterable[str]) -> bool:
    return any(name.lower() == "dictionary" for name in types)


def mapping_lists(types: Iterable[str], properties: dict[str, Value]) -> list[str]:
    """The keys of the properties whose entries are mappings."""
    keys = [key for key in MAPPING_LISTS if type(properties.get(key)) is list]
    if "input" in keys and is_dictionary(types):
        keys.remove("input")
    return keys


def check_mappings(name: str, types: Iterable[str], properties: dict[str, Value]) -> dict[str, list[str]]:
    """The node's mapping lists as they are to be stored, with old suffixes rewritten."""
    return {key: [_checked(name, key, entry) for entry in properties[key]] for key in mapping_lists(types, properties)}


def _checked(name: str, key: str, entry: Value) -> str:
    if type(entry) is not str:
        message = f"{key}[] holds {quoted(entry)}, which is not a mapping"
        fix = f"Make each entry of {key}[] the text SOURCE -> TARGET, and skip no index."
        raise Problem("bad-mapping", message, fix, node=name)
    try:
        return _stored_form(entry)
    except Problem as problem:
        if key == "input" and "->" not in entry:
            problem.fix += " Only a node of type Dictionary lists bare parameter names."
        raise problem.at(Site(name, entry)) from None


@parsed_once
def _stored_form(entry: str) -> str:
    split_mapping(entry)
    stored = rewrite_suffix(entry)
    source, _ = split_mapping(stored)
    if source.startswith("f:"):
        plugin, _, rest = source[2:].partition("(")
        # The graph's dialect may yet change, so the checker judges that.
        if ")" not in rest or plugin not in plugins_of(MERCURY_4_12):
            raise unknown_plugin(plugin, ")" in rest, MERCURY_4_12)
    return stored

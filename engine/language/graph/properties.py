"""A node's property map: taking one in, and changing parts of it."""

from __future__ import annotations

import math
from collections.abc import Iterable

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.values import Value, admit, kind_of, scrub
from engine.language.model import NAME
from engine.language.node_rules import property_path
from engine.language.paths import Path, path_of
from engine.language.state import Tree


def stored_properties(properties: dict[str, Value], limits: Limits) -> dict[str, Value]:
    """A checked copy, with the keys of every map sorted. A dotted key stays as written: it nests at instantiation."""
    stored = {}
    for key in sorted(properties):
        if not NAME.fullmatch(key) and None in property_path(scrub(key)).steps:
            fix = f'In a graph file a list is a list: "{clip(scrub(key).partition("[")[0])}": ["first", "second"].'
            raise Problem("bad-property", f"'{clip(scrub(key))}' is not a valid property key", fix)
        if properties[key] is None:
            fix = "Give it a value, or leave it out. To remove a property from a node, use unset."
            raise Problem("bad-property", f"Property '{clip(key)}' is null", fix)
        stored[scrub(key)] = _stored(properties[key], key, limits, 1)
    return stored


def nested(properties: dict[str, Value], limits: Limits) -> Value:
    """The properties with keys such as `size.w` and `mapping[]` read as paths, as a node block reads them."""
    return properties if all(map(NAME.fullmatch, properties)) else patched({}, properties, (), limits)


def patched(properties: dict[str, Value], to_set: dict[str, Value], unset: Iterable[str], limits: Limits) -> Value:
    """Every index means the item that had it before the patch, so list items are removed last, from the back."""
    tree = Tree(properties, limits)
    removed = {path.text: path for path in (_existing(properties, key) for key in unset)}.values()
    for path in removed:
        if type(path.steps[-1]) is str:
            tree.drop(path)
    for key, value in to_set.items():
        path = property_path(scrub(key))
        # An object cannot repeat a key, so a list is how one call appends several items.
        for item in value if path.steps[-1] is None and type(value) is list else [value]:
            tree.put(path, item)
    items = [path.steps for path in removed if type(path.steps[-1]) is int]
    for *parents, index in sorted(items, key=lambda steps: (len(steps), steps[-1]), reverse=True):
        holder = path_of(*parents)
        if type(entries := tree.read(holder)) is list:
            tree.put(holder, [entry for position, entry in enumerate(entries) if position != index])
    return tree.snapshot()


def _existing(properties: dict[str, Value], key: str) -> Path:
    path = property_path(key)
    *parents, last = path.steps
    holder = path_of(*parents).find(properties)
    if type(holder) is dict:
        if last in holder:
            return path
        fix = did_you_mean(str(last), holder, f"The keys there are: {clip(', '.join(holder), 300) or 'none'}.")
    elif type(holder) is list:
        if type(last) is int and last < len(holder):
            return path
        fix = f"That list has {len(holder)} items, counted from [0]."
    else:
        fix = did_you_mean(str(parents[0]), properties.keys() - {parents[0]}, "Name a property that the node has.")
    raise Problem("bad-property", f"There is no '{clip(key)}' to unset", fix)


def _stored(value: Value, key: str, limits: Limits, depth: int) -> Value:
    kind = type(value)
    if kind is str:
        return scrub(value)
    if kind is dict or kind is list:
        if depth >= limits.nesting:
            raise limits.exceeded("nesting", f"Property '{clip(key)}' is nested too deeply")
        if kind is list:
            return [_stored(item, key, limits, depth + 1) for item in value]
        return {scrub(name): _stored(value[name], key, limits, depth + 1) for name in sorted(value)}
    number = admit(value, limits)  # a whole number beyond 64 bits becomes a double
    if number is None or kind is bool or (kind in (int, float) and math.isfinite(number)):
        return number
    found = number if kind in (int, float) else kind_of(value)
    raise Problem("bad-property", f"Property '{clip(key)}' holds {found}, which JSON cannot", "Write it as text.")

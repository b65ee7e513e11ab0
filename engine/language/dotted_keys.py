"""Keys such as `size.w` and `tags[0]` in a map, which stand for the nested values that they spell."""

from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.paths import Path, parse_path
from engine.language.state import Tree


def nest_keys(entries: dict[str, Value], limits: Limits) -> dict[str, Value]:
    """The very same map, if it has no such key."""
    keys = "".join(entries)
    if "." not in keys and "[" not in keys:
        return entries
    tree = Tree({}, limits)
    for key, item in entries.items():
        tree.put(parse_path(key) or Path(key, (key,)), item)
    return tree.snapshot()

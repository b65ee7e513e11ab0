"""Dropping null, `{}` and `[]` from a node's properties."""

from engine.base.values import Value


def without_empty(properties: dict[str, Value]) -> dict[str, Value]:
    """Also without whatever that leaves empty. In a list such an item becomes null, and trailing ones go."""
    return {key: kept for key, value in properties.items() if (kept := _kept(value)) is not None}


def _kept(value: Value) -> Value:
    if type(value) is dict:
        return without_empty(value) or None
    if type(value) is not list:
        return value
    items = [_kept(item) for item in value]
    while items and items[-1] is None:
        items.pop()
    return items or None

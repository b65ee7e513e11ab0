"""Short views of values that may be huge, for traces and failures."""

from itertools import islice
from typing import Any

from engine.base.errors import clip
from engine.base.values import Value, publish

_ITEMS = 60
_TEXT = 400
_WIDTH = 20


def preview(value: Value) -> Any:
    """The value as JSON, with long text, long lists and large maps cut. Each cut is marked with `…`."""
    budget = _ITEMS

    def cut(item: Value) -> Any:
        nonlocal budget
        budget -= 1
        kind = type(item)
        if kind is str:
            return clip(item, _TEXT)
        if kind is bytes and len(item) > _WIDTH:
            return f"… ({len(item)} bytes)"
        if kind is list:
            shown = [cut(each) for each in item[:_WIDTH] if budget > 0]
            return shown if len(shown) == len(item) else [*shown, f"… ({len(item)} items)"]
        if kind is dict:
            entries = [(clip(key), cut(each)) for key, each in islice(item.items(), _ITEMS) if budget > 0]
            kept = {key: each for key, each in entries if each is not None}
            return kept if len(entries) == len(item) else {**kept, "…": f"{len(item)} keys"}
        return publish(item)

    return cut(value)

"""Values as JSON that reads back as the very same values.

What JSON cannot say becomes a map with one key that starts with `$`. A real map of that shape is wrapped in `$map`.
"""

import base64
import math
from typing import Any

from engine.base.values import Float32, Value

_TAGS = frozenset({"$bytes", "$double", "$float", "$map"})


def dump_exact(value: Value) -> Any:
    """Strict JSON data. Write it with its keys in order: the order of a map is part of the value."""
    kind = type(value)
    if kind is dict:
        dumped = {key: dump_exact(item) for key, item in value.items()}
        return {"$map": dumped} if _is_tagged(dumped) else dumped
    if kind is list:
        return [dump_exact(item) for item in value]
    if kind is bytes:
        return {"$bytes": base64.b64encode(value).decode("ascii")}
    if kind is Float32:
        return {"$float": repr(float(value))}
    if kind is float and not math.isfinite(value):
        return {"$double": repr(value)}
    return value


def load_exact(dumped: Any) -> Value:
    """The inverse of `dump_exact`. Raises ValueError for a tag that it could not have written."""
    if type(dumped) is list:
        return [load_exact(item) for item in dumped]
    if type(dumped) is not dict:
        return dumped
    if _is_tagged(dumped):
        [(tag, content)] = dumped.items()
        if tag != "$map" and type(content) is str:
            if tag == "$bytes":
                return base64.b64decode(content, validate=True)
            return Float32(content) if tag == "$float" else float(content)
        if tag != "$map" or type(content) is not dict:
            raise ValueError(f"{tag} holds a value of the wrong type")
        dumped = content
    return {key: load_exact(item) for key, item in dumped.items()}


def _is_tagged(entries: dict[str, Any]) -> bool:
    return len(entries) == 1 and next(iter(entries)) in _TAGS

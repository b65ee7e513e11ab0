"""Making JSON fit a number of bytes: by pages where the caller can ask for more, else by cutting the largest parts."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

_SMALLEST_SHARE = 60
_CUTS_NAMED = 4
_ENVELOPE_BYTES = 1_500  # what a page leaves for the rest of its result

compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


def _size_within(value: Any, most: int) -> int:
    """The value's size as JSON, or just something above `most`. It costs little however large the value is."""
    least, pending, most = 0, [value], max(most, _SMALLEST_SHARE)
    while pending and least <= most:
        item = pending.pop()
        if isinstance(item, str | list | tuple | dict):
            least += len(item)
            if least <= most and not isinstance(item, str):
                pending += [*item, *item.values()] if isinstance(item, dict) else item
    return least if least > most else size_of(compact(value))


def page_budget(result_bytes: int, other_fields: object = None) -> int:
    """The room for a page in a result that also holds `other_fields`."""
    return max(result_bytes - _ENVELOPE_BYTES - size_of(compact(other_fields)), result_bytes // 4)


def page_of_items(items: Iterable[Any], budget: int) -> list[Any]:
    """The leading items that fit, and always one."""
    page: list[Any] = []
    for item in items:
        budget -= _size_within(item, budget) + 1
        if page and budget < 0:
            break
        page.append(item)
    return page


def page_of_text(text: str, budget: int) -> str:
    """The leading text that fits once it is JSON, ending with a whole line if that loses little."""
    page = text[:budget]
    while len(page) > 1 and (size := size_of(compact(page))) > budget:
        page = page[: max(1, min(len(page) - 1, len(page) * budget // size))]
    line_end = page.rfind("\n") + 1
    return page[:line_end] if len(page) < len(text) and line_end > len(page) // 2 else page


def cut_to_fit(data: dict[str, Any], budget: int) -> tuple[dict[str, Any], list[str]]:
    """The data with every top-level field still there, and the paths of the first things cut."""
    cuts: list[str] = []
    return dict(zip(data, _shared(list(data.items()), budget, "", cuts), strict=True)), cuts[:_CUTS_NAMED]


def _cut(value: Any, budget: int, path: str, cuts: list[str]) -> Any:
    if isinstance(value, str):
        cuts.append(path[:60])
        return page_of_text(value, max(budget - 4, 8)) + "…"
    if not isinstance(value, dict | list):
        return value
    entries: list[tuple[Any, Any]] = list(
        islice(value.items() if isinstance(value, dict) else enumerate(value), budget)
    )
    keys_size = sum(size_of(str(key)) + 4 for key, _ in entries)
    # A few parts share the room; of many, the leading ones are kept whole.
    if keys_size + len(entries) * _SMALLEST_SHARE * (1 if isinstance(value, dict) else 10) > budget:
        cuts.append(path[:60])
        entries = entries[: len(page_of_items(entries if isinstance(value, dict) else value, budget))]
        entries = [(key, item) for key, item in entries if size_of(str(key)) < budget // 2]
    items = _shared(entries, budget, path, cuts)
    return items if isinstance(value, list) else {key: item for (key, _), item in zip(entries, items, strict=True)}


def _shared(entries: list[tuple[Any, Any]], budget: int, path: str, cuts: list[str]) -> list[Any]:
    """Small parts stay whole, and the large ones split what is left equally."""
    sizes = [_size_within(item, budget) for _, item in entries]
    budget -= 2 + sum(1 if isinstance(key, int) else size_of(compact(key)) + 2 for key, _ in entries)
    items = [item for _, item in entries]
    for done, index in enumerate(sorted(range(len(entries)), key=sizes.__getitem__)):
        share = max(budget // (len(entries) - done), _SMALLEST_SHARE // 2)
        if sizes[index] > share:
            key = entries[index][0]
            items[index] = _cut(
                items[index], share, f"{path}[{key}]" if isinstance(key, int) else f"{path}.{key}".lstrip("."), cuts
            )
        budget -= min(sizes[index], share)
    return items

"""Plugins that pick from and reshape lists and maps."""

from engine.base.errors import clip
from engine.base.text_forms import text_form
from engine.base.values import ITEM_BYTES, Value, equal
from engine.language.plugins.arguments import bad_argument, convert_within_limit, too_large, wrong_kind
from engine.language.plugins.declaration import implements
from engine.language.state import State

Map = dict[str, Value]

_EVEN_COLUMNS = (
    "An item with no value leaves no cell. Fill each column through f:defaultValue(PATH, text()), or keep the rows "
    "whole and reshape them in a Python step (help python)."
)


@implements("isEmpty")
def is_empty(state: State, value: Value) -> bool:
    if type(value) in (list, dict, str, bytes):
        return not value
    raise wrong_kind("isEmpty", 1, value, "a list, a map, text or bytes", "Test other values with f:isNull or f:eq.")


@implements("getFirst")
def first_item(state: State, items: Value) -> Value:
    return _filled_list("getFirst", items)[0]


@implements("getLast")
def last_item(state: State, items: Value) -> Value:
    return _filled_list("getLast", items)[-1]


@implements("uniqueSet")
def unique_items(state: State, items: Value = None, *more: Value) -> Value:
    if more or type(items) is not list:
        return None
    seen, unique = set(), []
    for item in items:
        mark = _fingerprint(item)
        if mark not in seen:
            unique.append(item)
            if "nan" not in mark or equal(item, item):  # whatever holds a NaN equals nothing
                seen.add(mark)
    return unique


@implements("removeKey")
def remove_keys(state: State, source: Value = None, *keys: Value) -> Value:
    if len(keys) == 1 and type(source) is dict and type(keys[0]) is str:
        remaining = source.copy()
        remaining.pop(keys[0], None)
        return remaining
    if not keys or type(source) not in (dict, list):
        return None
    unwanted = set(convert_within_limit(state, "removeKey", text_form, keys))
    if type(source) is dict:
        return _without(source, unwanted)
    if len(unwanted) > 1:
        return [_without(item, unwanted) if type(item) is dict else item for item in source]
    key, rows = unwanted.pop(), [item.copy() if type(item) is dict else item for item in source]
    for row in rows:
        if type(row) is dict and key in row:
            del row[key]
    return rows


@implements("listOfMap")
def rows_from_columns(state: State, source: Value = None, *more: Value) -> list[Map]:
    columns = {key: cells for key, cells in _find_columns(source).items() if type(cells) is list}
    count = max(map(len, columns.values()), default=0)
    added = _full_columns(more, count)
    if more and not added:
        _note_unfit(state, "listOfMap", more, count)
        return []
    if any(len(cells) != count for cells in columns.values()):
        message = f"f:listOfMap pairs cells by position, and its columns differ in length: {_lengths(columns)}"
        state.notice("columns-out-of-step", f"{message}. A row may have another row's cell", _EVEN_COLUMNS)
    _check_size(state, "listOfMap", columns | added)
    return _fill(_fill([{} for _ in range(count)], columns), added)


@implements("updateListOfMap")
def add_columns(state: State, rows: Value = None, *more: Value) -> list[Map]:
    if type(rows) is not list or any(type(row) is not dict for row in rows):
        return []
    added = _full_columns(more, len(rows))
    if not added:
        _note_unfit(state, "updateListOfMap", more, len(rows))
    _check_size(state, "updateListOfMap", added)
    return _fill([row.copy() for row in rows], added) if added else []


def _filled_list(plugin: str, items: Value) -> list[Value]:
    if type(items) is not list:
        raise wrong_kind(plugin, 1, items, "a list", "Pass a list. In 4.11, a JSONPath gives a lone match bare.")
    if not items:
        raise bad_argument(plugin, 1, items, "which has no items", "Branch on f:isEmpty first, or read [0] by path.")
    return items


def _fingerprint(value: Value) -> str:
    """The same text for Equal values. Text, because a caller can make tuples of numbers collide in a set."""
    kind = type(value)
    if kind is list:
        return f"[{','.join(map(_fingerprint, value))}]"
    if kind is dict:
        return "{" + ",".join([f"{key!r}:{_fingerprint(value[key])}" for key in sorted(value)]) + "}"
    return f"{kind.__name__}{value + 0.0}" if isinstance(value, float) else repr(value)  # -0.0 + 0.0 is 0.0


def _without(entries: Map, unwanted: set[str]) -> Map:
    remaining = entries.copy()
    for key in unwanted if len(unwanted) < len(entries) else unwanted.intersection(entries):
        remaining.pop(key, None)
    return remaining


def _find_columns(value: Value) -> Map:
    """The map whose first collection is a list, looking inside each first collection that is a map. Empty if none."""
    while type(value) is dict:
        first = next((item for item in value.values() if type(item) in (list, dict)), None)
        if type(first) is list:
            return value
        value = first
    return {}


def _full_columns(sources: tuple[Value, ...], count: int) -> Map:
    """The columns of all the sources; none at all if any entry among them is not a list of `count` cells."""
    merged: Map = {}
    for columns in map(_find_columns, sources):
        if any(type(cells) is not list or len(cells) != count for cells in columns.values()):
            return {}
        merged |= columns
    return merged


def _note_unfit(state: State, plugin: str, sources: tuple[Value, ...], count: int) -> None:
    columns = (column for source in sources for column in _find_columns(source).items())
    if unfit := {key: cells for key, cells in columns if type(cells) is list and len(cells) != count}:
        message = f"f:{plugin} gave no rows, because a column does not have {count} cells: {_lengths(unfit)}"
        state.notice("columns-out-of-step", message, _EVEN_COLUMNS)


def _lengths(columns: Map) -> str:
    return clip(", ".join(f"{key} has {len(cells)}" for key, cells in columns.items()), 200)


def _check_size(state: State, plugin: str, columns: Map) -> None:
    """Every row repeats the keys, so rows can be far larger than their columns."""
    if sum(len(cells) * (len(key) + ITEM_BYTES) for key, cells in columns.items()) > state.limits.state_bytes:
        raise too_large(state, plugin)


def _fill(rows: list[Map], columns: Map) -> list[Map]:
    for key, cells in columns.items():
        for row, cell in zip(rows, cells, strict=False):
            row[key] = cell
    return rows

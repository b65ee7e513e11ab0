"""Lists and maps as the text of a query, a form, a path or a header, in each style of OpenAPI.

A caller's text is escaped before the style's own punctuation is added, so that it cannot pass for that punctuation.
"""

from collections.abc import Callable, Iterable, Iterator

from engine.base.errors import Problem, clip
from engine.base.text_forms import json_text, plain_form, quoted
from engine.base.values import Value, without_nulls
from engine.language.styles import DELIMITERS, Style

Escape = Callable[[str], str]
Pair = tuple[str, str]


def is_structure(value: Value) -> bool:
    return type(value) is dict or type(value) is list


def pairs_of(name: str, value: Value, style: Style | None, escape: Escape) -> Iterator[Pair]:
    """The escaped names and values that one parameter of a query, or one field of a form, becomes."""
    if style is None:
        yield escape(name), escape(plain_form(value))
    elif not is_structure(value) or style.name == "json":
        yield escape(name), escape(item_text(value))
    elif style.name == "deepObject":
        yield from ((escape(path), escape(item_text(leaf))) for path, leaf in _leaves(name, value))
    elif not style.explode:
        yield escape(name), _delimiter(style, escape).join(_flattened(value, escape))
    elif type(value) is dict:
        yield from ((escape(key), escape(item_text(item))) for key, item in value.items())
    else:
        escaped_name = escape(name)
        yield from ((escaped_name, escape(item_text(item))) for item in value)


def joined_text(name: str, value: Value, style: Style, escape: Escape) -> str:
    """What fills a placeholder of a path, or a header."""
    if style.name == "matrix":
        pairs = pairs_of(name, value, Style("form", style.explode), escape)
        return "".join(f";{key}={text}" if text else f";{key}" for key, text in pairs)
    prefix = "." if style.name == "label" else ""
    if not is_structure(value) or style.name == "json":
        return prefix + escape(item_text(value))
    delimiter = "." if prefix and style.explode else _delimiter(style, escape)
    if type(value) is dict and style.explode:
        return prefix + delimiter.join(f"{escape(key)}={escape(item_text(item))}" for key, item in value.items())
    return prefix + delimiter.join(_flattened(value, escape))


def within(pairs: Iterable[Pair], most: int, too_long: Callable[[], Problem]) -> Iterator[Pair]:
    """A name is repeated for each item, so a small value can make a huge text. This stops before it is built."""
    for pair in pairs:
        most -= len(pair[0]) + len(pair[1]) + 2
        if most < 0:
            raise too_long()
        yield pair


def item_text(value: Value) -> str:
    """Null is empty text, and what a style cannot take apart is JSON."""
    return "" if value is None else json_text(without_nulls(value)) if is_structure(value) else plain_form(value)


def _delimiter(style: Style, escape: Escape) -> str:
    return escape(DELIMITERS[style.name]) if style.name in DELIMITERS else ","


def _flattened(value: Value, escape: Escape) -> Iterator[str]:
    items = (part for entry in value.items() for part in entry) if type(value) is dict else value
    return (escape(item_text(item)) for item in items)


def _leaves(path: str, value: Value) -> Iterator[tuple[str, Value]]:
    if type(value) is list:
        for index, item in enumerate(value):
            yield from _leaves(f"{path}[{index}]", item)
    elif type(value) is dict:
        for key, item in value.items():
            if not key or "[" in key or "]" in key:  # servers split the name after they have decoded it
                message = f"The key {quoted(key)} under {clip(path)} would be read as another field"
                raise Problem("bad-request", message, "Use a key that is not empty and has no square brackets.")
            yield from _leaves(f"{path}[{key}]", item)
    else:
        yield path, value

"""Signs that an operation answers in pages, and the lines that would fetch them all.

They are only suggested: a description seldom says how paging works, and an author may want just the first page.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.authoring.openapi.description import Description
from engine.authoring.openapi.parameters import Parameter
from engine.authoring.openapi.responses import ResponseBody
from engine.authoring.openapi.schemas import PLAIN_FIELD, Outline, outline_of

# Each is matched against a name in lower case, with only its letters.
_NEXT_ADDRESS = re.compile(r"next(page)?(url|uri|link|href)|nextpage|next")
_NEXT_CURSOR = re.compile(r"(next|end)(page)?(cursor|token|marker)|continuation(token)?|continue|cursor|after")
_CURSOR = re.compile(r"(next|start)?(page)?(cursor|token|marker)|continuation(token)?|continue|after")
_PAGE_NUMBER = re.compile(r"page(number|num|no|index)?")
_OFFSET = re.compile(r"offset|skip|start(at|index)?")
_HAS_MORE = re.compile(r"has(more|next)(page|results)?|more")
_IS_LAST = re.compile(r"islast(page)?")
_ITEMS = re.compile(r"data|items|results|values?|records|entries|content|elements")
_ENVELOPES = re.compile(r"links|meta(data)?|paging|pagination|pageinfo|responsemetadata|cursors")
_MOST_LOOKED_AT = 100


class _Field(NamedTuple):
    path: str
    word: str
    outline: Outline


def paging_lines(
    method: str, parameters: list[Parameter], response: ResponseBody, description: Description
) -> list[str]:
    if response.outline is None or method not in ("GET", "POST"):
        return []
    fields = list(_fields(response.outline, "response", description))
    items = "response" if response.outline.type == "array" else _items(fields)
    form = items and _form(method, parameters, fields, "link" in response.header_names)
    return [f"pages={form}", *[f"items={items}"] * (items != "response")] if form else []


def _form(method: str, parameters: list[Parameter], fields: list[_Field], has_link: bool) -> str | None:
    """A POST counts only with a cursor: a field called `start` or `next` says little there."""
    texts = [field for field in fields if field.outline.type in ("string", None)]
    flags = [field for field in fields if field.outline.type == "boolean"]
    more, last = _path(flags, _HAS_MORE), _path(flags, _IS_LAST)
    ending = f" while {more}" if more else f" until {last}" if last else ""
    cursor, given = _parameter(parameters, _CURSOR, ("string", None)), _path(texts, _NEXT_CURSOR)
    if method == "POST":
        return f"cursor {given} -> {_name(cursor)}{ending}" if cursor and given else None
    if has_link:
        return "link"
    if more and any(each.target == "query.starting_after" for each in parameters):
        return f"last id -> starting_after{ending}"
    if cursor and given:
        return f"cursor {given} -> {_name(cursor)}{ending}"
    if following := next((field for field in texts if _NEXT_ADDRESS.fullmatch(field.word)), None):
        cursor = cursor or _parameter(parameters, _PAGE_NUMBER, ("string",))
        if cursor and following.word in ("next", "nextpage") and following.outline.format not in ("uri", "url"):
            return f"cursor {following.path} -> {_name(cursor)}{ending}"
        return f"next {following.path}"
    if page := _parameter(parameters, _PAGE_NUMBER, ("integer", "number")):
        return f"page {_name(page)}{' from 0' if page.default == 'int(0)' else ''}{ending}"
    offset = _parameter(parameters, _OFFSET, ("integer", "number"))
    return f"offset {_name(offset)}{ending}" if offset else None


def _fields(outline: Outline, path: str, description: Description) -> Iterator[_Field]:
    """Those at the top, and those inside a field such as `meta` or `links`."""
    for name, schema in list(outline.properties.items())[:_MOST_LOOKED_AT]:
        if PLAIN_FIELD.fullmatch(name):
            yield (field := _Field(f"{path}.{name}", _word(name), outline_of(schema, description, [])))
            if _ENVELOPES.fullmatch(field.word) and path.count(".") < 2:
                yield from _fields(field.outline, field.path, description)


def _items(fields: list[_Field]) -> str | None:
    lists = [field for field in fields if field.outline.type == "array" and field.path.count(".") == 1]
    return _path(lists, _ITEMS) or (lists[0].path if len(lists) == 1 else None)


def _path(fields: list[_Field], words: re.Pattern[str]) -> str | None:
    """One that says "next" comes first, since a plain `cursor` may be that of the page itself."""
    found = [field for field in fields if words.fullmatch(field.word)]
    return min(found, key=lambda field: not field.word.startswith("next")).path if found else None


def _parameter(parameters: list[Parameter], words: re.Pattern[str], types: tuple[str | None, ...]) -> Parameter | None:
    candidates = (each for each in parameters if each.target.startswith(("query.", "body.")) and " " not in each.name)
    return next((each for each in candidates if words.fullmatch(_word(each.name)) and each.type in types), None)


def _name(parameter: Parameter) -> str:
    return parameter.target.removeprefix("query.")


def _word(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())

"""What a caller passes to an operation, and where in the request each value goes."""

import math
import re
from typing import NamedTuple

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.schemas import Outline, outline_of
from engine.authoring.openapi.servers import PLACEHOLDER, url_text
from engine.authoring.openapi.styles import parameter_style
from engine.authoring.openapi.texts import Json, free_name, list_at, one_line, text_at, word_name
from engine.base.values import LARGEST_WHOLE, map_at
from engine.language.mappings import first_key
from engine.language.model import RESERVED_NAMES
from engine.runtime.http import CLIENT_HEADERS

CLEAR = "clear"  # in place of a target: the parameter names the fields to send as null

_NAME = re.compile(r"(?! )(?!.*->)[\w$@.:~*\[\]<>=!+/|^,;() -]{1,200}(?<! )")
_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,200}")
_PLAIN_DEFAULT = re.compile(r"(?! )[\w ,.:;/+@=*#%-]{0,200}(?<! )")
_SECRET_NAME = re.compile(r"(?:authorization|key|token|secret|password|cookie)\Z", re.IGNORECASE)


class Parameter(NamedTuple):
    name: str  # as the description has it: not yet fit for a node
    target: str  # in the Provider
    required: bool
    type: str | None = None
    default: str | None = None  # a constant
    style: str | None = None


def can_be_named(name: str) -> bool:
    """Whether the name of a query parameter, or of a field of a form, can stand in a line as it is."""
    return bool(_NAME.fullmatch(name))


def declared_parameters(operation: Operation, description: Description, notes: list[str]) -> list[Json]:
    """The path's, overridden by the operation's own."""
    found = {}
    for entry in list_at(operation.path_item, "parameters") + list_at(operation.details, "parameters"):
        if declared := description.resolve(entry, notes):
            place, name = text_at(declared, "in"), text_at(declared, "name")
            found[place, name.lower() if place == "header" else name] = declared
    return list(found.values())


def path_of(
    operation: Operation, declared: list[Json], description: Description, notes: list[str]
) -> tuple[str, list[Parameter]]:
    """The path as a URL has it, and a parameter for each placeholder, declared or not."""
    in_path = {text_at(each, "name"): each for each in declared if each.get("in") == "path"}
    path, mark, query = operation.path.partition("#")[0].partition("?")
    pieces = PLACEHOLDER.split(path if path.startswith("/") else f"/{path}")
    keys: dict[str, str] = {}
    for name in dict.fromkeys(pieces[1::2]):
        is_sent = in_path.get(name, {}).get("style") == "matrix" and _HEADER_NAME.fullmatch(name)
        wanted = name if is_sent else word_name(name) or "value"
        keys[name] = free_name(lambda key: key in map(str.lower, keys.values()), wanted)
    text = "".join(f"{{{keys[piece]}}}" if index % 2 else url_text(piece) for index, piece in enumerate(pieces))
    fixed = "&".join(pair for pair in query.split("&") if "{" not in pair)
    if fixed != query:
        notes.append("A placeholder after the ? of its path is left out: only a declared query parameter is sent.")
    parameters = [
        _parameter(name, f"path_parameter.{key}", in_path.get(name, {}) | {"required": True}, description, notes)
        for name, key in keys.items()
    ]
    return text + (mark + url_text(fixed) if fixed else ""), parameters


def query_and_headers(declared: list[Json], description: Description, notes: list[str]) -> list[Parameter]:
    parameters = []
    header_names = {text_at(each, "name").lower() for each in declared if each.get("in") == "header"}
    header_names |= {"cookie", "accept", "content-type", "authorization", "x-ttl"}
    for each in declared:
        place, name = text_at(each, "in"), text_at(each, "name")
        shown = f"The {one_line(place, 20)} parameter '{one_line(name)}'"
        if place == "cookie":
            if _HEADER_NAME.fullmatch(name) and name.lower() not in header_names:
                parameters.append(_parameter(name, f"header.{name}", each, description, notes))
            else:
                notes.append(f"{shown} is not sent by itself: pass the text NAME=VALUE as cookie.")
            parameters.append(Parameter("cookie", "header.cookie", False, "string"))
        elif place == "header" and name.lower() in CLIENT_HEADERS:
            notes.append(f"{shown} is left out: the HTTP client does not take that header from a graph.")
        elif (place == "query" and can_be_named(name)) or (place == "header" and _HEADER_NAME.fullmatch(name)):
            parameters.append(_parameter(name, f"{place}.{name}", each, description, notes))
        elif place not in ("path", "body", "formData"):
            notes.append(f"{shown} is left out: a mapping cannot name it.")
    return parameters


def _default_of(name: str, outline: Outline, notes: list[str]) -> str | None:
    value = outline.default
    if value is None or (type(value) is not bool and _SECRET_NAME.search(name)):
        return None
    if type(value) is bool:
        return f"boolean({str(value).lower()})"
    if type(value) is int and abs(value) <= LARGEST_WHOLE:
        return f"{'int' if abs(value) < 2**31 else 'long'}({value})"
    if type(value) is float and math.isfinite(value):
        return f"double({value!r})"
    if type(value) is str and _PLAIN_DEFAULT.fullmatch(value) and not _looks_like_path(value):
        return f"text({value})"
    if value not in ([], {}):
        notes.append(f"The default of '{one_line(name)}' is no plain constant, so it is left to the service.")
    return None


def _looks_like_path(text: str) -> bool:
    return "." in text and first_key(text) in RESERVED_NAMES


def _parameter(name: str, target: str, declared: Json, description: Description, notes: list[str]) -> Parameter:
    media = next(iter(map_at(declared, "content").values()), declared)
    outline = outline_of(declared if description.is_swagger else map_at(media, "schema"), description, notes)
    style = parameter_style(target.partition(".")[0], declared, outline, description)
    default = _default_of(name, outline, notes)
    return Parameter(name, target, declared.get("required") is True, outline.type, default, style)

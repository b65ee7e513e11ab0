"""Where an operation is served, as a Provider's URL."""

import re
from typing import NamedTuple
from urllib.parse import quote, urljoin

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.texts import list_at, one_line, text_at
from engine.base.errors import Problem
from engine.base.values import map_at, scrub
from engine.runtime.urls import split_url

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")

_USER = re.compile(r"(?<=//)[^/?#]*@")
_SAFE = "/?%!$&()*+,;=:@"  # no braces, so no text can make a `${…}` or a placeholder


class Server(NamedTuple):
    origin: str  # `https://host:port`; empty if the description does not say
    host: str
    base_path: str


def server_of(operation: Operation, description: Description, notes: list[str]) -> Server:
    address = _swagger_address(operation, description) if description.is_swagger else None
    address = _openapi_address(operation, description, notes) if address is None else address
    if _USER.search(address):
        address = _USER.sub("", address)
        notes.append("The user name and password in the server's address were left out.")
    try:
        absolute = urljoin(description.url, address) if description.url else address
        origin, rest = split_url(f"https:{absolute}" if absolute.startswith("//") else absolute)
    except (Problem, ValueError):
        return Server("", "", _base_path(address.partition("//")[2].partition("/")[2] if "//" in address else address))
    return Server(f"{origin.scheme}://{origin.authority}", origin.host, _base_path(rest))


def url_text(text: str) -> str:
    """Part of a path or a written query. A final `$` is encoded too, because a placeholder may follow it."""
    encoded = quote(scrub(text), _SAFE)
    return f"{encoded[:-1]}%24" if encoded.endswith("$") else encoded


def _base_path(text: str) -> str:
    path = url_text(text.partition("#")[0].partition("?")[0].removeprefix("./").strip("/"))
    return f"/{path}" if path not in ("", ".") else ""


def _swagger_address(operation: Operation, description: Description) -> str:
    document = description.document
    host, base_path = text_at(document, "host"), "/" + text_at(document, "basePath").lstrip("/")
    schemes = list_at(operation.details, "schemes") or list_at(document, "schemes")
    scheme = next((f"{name}:" for name in ("https", "http") if name in schemes), "")
    return f"{scheme}//{host}{base_path}" if host else base_path


def _openapi_address(operation: Operation, description: Description, notes: list[str]) -> str:
    levels = (operation.details, operation.path_item, description.document)
    servers = next(filter(None, (list_at(level, "servers") for level in levels)), [{"url": "/"}])
    variables = map_at(servers[0], "variables")

    def filled(placeholder: re.Match[str]) -> str:
        variable = map_at(variables, placeholder[1])
        choices = [str(choice) for choice in list_at(variable, "enum") if type(choice) in (str, int)]
        value = text_at(variable, "default") or next(iter(choices), "")
        name, others = one_line(placeholder[1]), one_line(", ".join(each for each in choices if each != value))
        if "default" not in variable and not value:
            notes.append(f"The server variable {name} has no default: put its value in the Provider's url.")
            return placeholder[0]
        also = f" (it may also be {others})" if others else ""
        notes.append(f"The server variable {name} is set to '{one_line(_USER.sub('', value))}' in the url{also}.")
        return value[:1000]

    if len(servers) > 1:
        others = ", ".join(one_line(_USER.sub("", text_at(server, "url")[:1000])) for server in servers[1:4])
        notes.append(f"The first server is used. Change the Provider's url for another: {others}.")
    return PLACEHOLDER.sub(filled, text_at(servers[0], "url")[:2000]).strip()

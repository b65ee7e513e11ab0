"""One operation, reduced to what a Provider and a Dictionary can say about it."""

import re
from dataclasses import dataclass

from engine.authoring.openapi.bodies import RequestBody, request_body
from engine.authoring.openapi.credentials import Credential, credentials_of
from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.paging import paging_lines
from engine.authoring.openapi.parameters import Parameter, declared_parameters, path_of, query_and_headers
from engine.authoring.openapi.responses import ResponseBody, response_body
from engine.authoring.openapi.servers import server_of, url_text
from engine.authoring.openapi.texts import prose
from engine.base.errors import Problem
from engine.base.values import map_at
from engine.runtime.http import METHODS

_LONGEST_PATH = 2_000
_MOST_PARAMETERS = 500


@dataclass(frozen=True, slots=True)
class Endpoint:
    id: str
    name: str  # for its nodes
    purpose: str
    method: str
    url: str
    host: str  # empty if the description names none
    identity: str  # how its nodes are known again, however they have been renamed or edited
    parameters: list[Parameter]
    fixed_lines: list[str]
    credentials: list[Credential]
    body: RequestBody
    response: ResponseBody
    notes: list[str]


def endpoint_of(operation: Operation, description: Description) -> Endpoint:
    """Raises Problem, with the code `not-expressible`, for an operation that no Provider could call."""
    notes: list[str] = []
    declared = declared_parameters(operation, description, notes)
    _require_callable(operation, len(declared))
    server = server_of(operation, description, notes)
    path, in_path = path_of(operation, declared, description, notes)
    body = request_body(operation, declared, description, notes)
    response = response_body(operation, description, notes)
    credentials = credentials_of(operation, description, server, notes)
    fixed = [f"text({body.content_type}) -> header.content-type"] if body.content_type else []
    fixed += [f"text({response.accept}) -> header.accept"] if response.accept else []
    filled = {_place(line.rpartition("-> ")[2]) for line in fixed}
    filled |= {_place(each.target) for each in credentials if not each.optional and each.target != "header.cookie"}
    parameters = [*in_path, *query_and_headers(declared, description, notes), *body.parameters]
    if lines := paging_lines(operation.method, parameters, response, description):
        notes.append(f"It seems to answer in pages. To get them all, add to the Provider: {' and '.join(lines)}")
    if [_place(each.target) for each in credentials].count("header.authorization") > 1:
        notes.append("Two of its security schemes need the authorization header, and only the last one gets it.")
    if not server.origin:
        key = f"{description.slug}.url"
        notes.append(f'The description names no usable host: set "{key}" = "https://HOST" under [config].')
    if map_at(operation.details, "callbacks"):
        notes.append("Its callbacks are not imported: the service makes those calls, and a graph cannot.")
    origin = server.origin or f"${{{description.slug}.url:https://{description.slug}.invalid}}"
    full_path = server.base_path + path
    return Endpoint(
        id=operation.id,
        name=_short_name(operation),
        purpose=prose(operation.summary),
        method=operation.method,
        url=origin + full_path,
        host=server.host,
        identity=f"{operation.method} {server.origin or description.slug}{full_path}{_fragment(operation)}",
        parameters=list(
            {_place(each.target): each for each in parameters if _place(each.target) not in filled}.values()
        ),
        fixed_lines=fixed,
        credentials=credentials,
        body=body,
        response=response,
        notes=list(dict.fromkeys(notes)),
    )


def _require_callable(operation: Operation, parameter_count: int) -> None:
    fix = "Call it from a Python function under [tasks] in minigraph.toml."
    if operation.method not in METHODS:
        raise Problem("not-expressible", f"A Provider cannot use the method {operation.method}", fix)
    if len(operation.path) > _LONGEST_PATH or parameter_count > _MOST_PARAMETERS:
        message = f"It has over {_MOST_PARAMETERS} parameters, or a path of over {_LONGEST_PATH:,} characters"
        raise Problem("not-expressible", message, fix)


def _fragment(operation: Operation) -> str:
    """Some descriptions tell the operations of one address apart by it."""
    _, mark, fragment = operation.path.partition("#")
    return mark + url_text(fragment)


def _place(target: str) -> str:
    return target.lower() if target.startswith("header.") else target


def _short_name(operation: Operation) -> str:
    """FastAPI adds the path and the method to a function's name: read_item_items__id__get."""
    ending = re.sub(r"\W", "_", f"{operation.path}_{operation.method.lower()}")
    return operation.id.removesuffix(ending) or operation.id

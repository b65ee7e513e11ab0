"""Security schemes, as `[auth.NAME]` tables for the owner to fill in."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urljoin

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.servers import Server, url_text
from engine.authoring.openapi.texts import Json, list_at, one_line, text_at, word_name
from engine.base.errors import Problem
from engine.base.values import map_at
from engine.runtime.urls import is_loopback, split_url

_KEY_NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")
_SCOPE = re.compile(r"[\w.:/+*-]{1,200}", re.ASCII)
_UNDECLARED = {"token": {"type": "http", "scheme": "bearer"}}


class Credential(NamedTuple):
    type: str
    keys: dict[str, str]  # of its table, where `$` stands for the stem of the environment variables' names
    target: str = "header.authorization"
    prefix: str = "Bearer "  # sent before the secret
    secret: str = ""  # the stem, which is also the name under which `[secrets]` may hold it
    scopes: tuple[str, ...] = ()
    optional: bool = False

    @property
    def table(self) -> str:
        return word_name(self.secret, "-").lower()

    def table_text(self, hosts: Sequence[str], scopes: Sequence[str]) -> str:
        keys = {key: f"${{{self.secret}{text[1:]}}}" if text[0] == "$" else text for key, text in self.keys.items()}
        keys |= {"scope": " ".join(scopes)} if scopes and "client_id" in keys and "refresh_token" not in keys else {}
        entries = {"type": self.type, "hosts": list(hosts), **keys}
        return "\n".join([f"[auth.{self.table}]", *(f"{key} = {json.dumps(item)}" for key, item in entries.items())])


def credentials_of(
    operation: Operation, description: Description, server: Server, notes: list[str]
) -> list[Credential]:
    """Those of the first alternative that a table can express.

    Descriptions often leave out what the service demands, so an operation that says nothing is offered one too.
    """
    document = description.document
    stated = operation.details if "security" in operation.details else document
    if stated is operation.details and stated["security"] == []:
        return []
    schemes = map_at(document, "securityDefinitions") or map_at(map_at(document, "components"), "securitySchemes")
    alternatives = [each for each in list_at(stated, "security") if type(each) is dict]
    optional = not alternatives or not all(alternatives)
    if not any(alternatives):
        schemes = schemes or _UNDECLARED
        alternatives = [{name: []} for name in list(schemes)[:20]]
    # The host is part of the name, so that a description cannot have a secret sent to it that was meant for another.
    owner = description.slug if not server.host or is_loopback(server.host) else server.host
    for names in filter(None, alternatives):
        found = {name: _credential(description.resolve(schemes.get(name), notes), server) for name in names}
        if None not in found.values():
            return [
                each._replace(secret=_secret_name(owner, name), scopes=_scopes(names, name), optional=optional)
                for name, each in found.items()
                if each
            ]
    notes.append(
        f"The security scheme {one_line(', '.join(next(filter(None, alternatives))))} cannot be expressed, so no "
        "credentials are sent. Sign the request with a function under [features] in minigraph.toml."
    )
    return []


def secret_lines(credentials: list[Credential]) -> list[str]:
    """For a workspace that keeps them under `[secrets]`, as imports once asked."""
    values: dict[str, list[str]] = {}
    for credential in credentials:
        values.setdefault(credential.target, []).append(f"{credential.prefix}${{{credential.secret}}}")
    return [
        f"text({'; '.join(texts) if target == 'header.cookie' else texts[0]}) -> {target}"
        for target, texts in values.items()
    ]


def _secret_name(owner: str, scheme: str) -> str:
    name = f"{re.sub(r'[^A-Za-z0-9]', '_', owner)}__{word_name(scheme) or 'key'}".upper()
    return f"_{name}" if name[0].isdigit() else name


def _scopes(alternative: Json, scheme: str) -> tuple[str, ...]:
    return tuple(each for each in list_at(alternative, scheme)[:50] if type(each) is str and _SCOPE.fullmatch(each))


def _credential(scheme: Json, server: Server) -> Credential | None:
    kind, method = text_at(scheme, "type").lower(), text_at(scheme, "scheme").lower()
    if kind == "oauth2" and (oauth := _oauth(scheme, server)):
        return oauth
    if kind in ("oauth2", "openidconnect") or (kind, method) == ("http", "bearer"):
        return Credential("bearer", {"token": "$"})
    if kind == "basic" or (kind, method) == ("http", "basic"):
        return Credential("basic", {"username": "$_USER", "password": "$_PASSWORD:"}, prefix="Basic ")
    place, name = text_at(scheme, "in"), text_at(scheme, "name")
    if kind != "apikey" or not _KEY_NAME.fullmatch(name) or place not in ("header", "query", "cookie"):
        return None
    target, prefix = ("header.cookie", f"{name}=") if place == "cookie" else (f"{place}.{name}", "")
    return Credential("api-key", {place: name, "key": "$"}, target, prefix)


def _oauth(scheme: Json, server: Server) -> Credential | None:
    """A flow that needs a person in a browser is entered by the refresh token that it gave."""
    flows = map_at(scheme, "flows") or {text_at(scheme, "flow"): scheme}
    for name in ("clientCredentials", "application", "authorizationCode", "accessCode"):
        needs_person = name.endswith("Code")
        written = (needs_person and text_at(flows.get(name), "refreshUrl")) or text_at(flows.get(name), "tokenUrl")
        try:
            origin, rest = split_url(urljoin(f"{server.origin}{server.base_path}/", written[:500]) if written else "")
        except (Problem, ValueError):
            continue
        keys = {"token_url": f"{origin.scheme}://{origin.authority}{url_text(rest)}"}
        keys |= {"client_id": "$_CLIENT_ID", "client_secret": "$_CLIENT_SECRET"}
        return Credential("oauth2", keys | ({"refresh_token": "$_REFRESH_TOKEN"} if needs_person else {}))
    return None

"""Security schemes as Provider lines that refer to secrets."""

import re
from typing import NamedTuple

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.texts import Json, list_at, one_line, text_at, word_name
from engine.base.values import map_at
from engine.runtime.urls import is_loopback

_KEY_NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")
_BEARER = "header.authorization", "Bearer "


class Credential(NamedTuple):
    target: str
    prefix: str  # sent before the secret
    holds: str  # what the user is to put in the secret
    secret: str = ""


def credentials_of(operation: Operation, description: Description, host: str, notes: list[str]) -> list[Credential]:
    """Those of the first alternative that a Provider can express."""
    document = description.document
    alternatives = list_at(operation.details if "security" in operation.details else document, "security")
    alternatives = [each for each in alternatives if type(each) is dict]
    if not all(alternatives) and any(alternatives):
        notes.append("Signing in is optional for some operations, and they send no credentials.")
    if not alternatives or not all(alternatives):
        return []
    schemes = map_at(document, "securityDefinitions") or map_at(map_at(document, "components"), "securitySchemes")
    # The host is part of the name, so that a description cannot have a secret sent to it that was meant for another.
    owner = description.slug if not host or is_loopback(host) else host
    for names in alternatives:
        found = {name: _credential(description.resolve(schemes.get(name), notes)) for name in names}
        if None not in found.values():
            return [each._replace(secret=_secret_name(owner, name)) for name, each in found.items() if each]
    notes.append(
        f"The security scheme {one_line(', '.join(alternatives[0]))} cannot be expressed, so no credentials are sent. "
        "Sign the request with a function under [features] in minigraph.toml."
    )
    return []


def credential_lines(credentials: list[Credential]) -> list[str]:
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


def _credential(scheme: Json) -> Credential | None:
    kind, method = text_at(scheme, "type").lower(), text_at(scheme, "scheme").lower()
    if kind in ("oauth2", "openidconnect"):
        return Credential(*_BEARER, "an access token (it is neither fetched nor renewed for you)")
    if (kind, method) == ("http", "bearer"):
        return Credential(*_BEARER, "the bearer token")
    if kind == "basic" or (kind, method) == ("http", "basic"):
        return Credential("header.authorization", "Basic ", "the Base64 of user:password")
    place, name = text_at(scheme, "in"), text_at(scheme, "name")
    if kind != "apikey" or not _KEY_NAME.fullmatch(name):
        return None
    if place == "cookie":
        return Credential("header.cookie", f"{name}=", f"the value of the cookie {name}")
    return Credential(f"{place}.{name}", "", "the API key") if place in ("header", "query") else None

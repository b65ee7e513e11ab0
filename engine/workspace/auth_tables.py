"""The `[auth.NAME]` tables of minigraph.toml: credentials that a Provider names and no graph can read."""

from dataclasses import dataclass, field
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.runtime.http import CLIENT_HEADERS, TOKEN
from engine.workspace.hosts import parse_host_rule

KEY_PLACES = ("header", "query", "cookie")

_KEYS = {  # by type: those that it needs, and those that it may have
    "bearer": (("token",), ()),
    "basic": (("username",), ("password",)),
    "api-key": (("key",), KEY_PLACES),
    "oauth2": (("token_url", "client_id"), ("client_secret", "refresh_token", "scope", "audience", "client_auth")),
}
_SECRET_KEYS = ("token", "password", "key", "client_secret", "refresh_token")
_NAMING_KEYS = ("username", "client_id")


@dataclass(frozen=True, slots=True)
class AuthTable:
    name: str
    type: str = ""
    hosts: tuple[str, ...] = ()
    values: dict[str, str] = field(default_factory=dict, repr=False)  # as written, with their ${NAME}
    mistake: Problem | None = None  # a faulty table fails its calls, which would otherwise go out unsigned

    def private_values(self) -> dict[str, str]:
        """By place. A name counts if it is kept in the environment, or stands alone as some services' keys do."""
        stands_alone = self.type == "basic" and not self.values.get("password")
        return {
            f"auth.{self.name}.{key}": text
            for key, text in self.values.items()
            if key in _SECRET_KEYS or (key in _NAMING_KEYS and (stands_alone or "${" in text))
        }


DEMO_AUTH = AuthTable(
    "demo-auth",
    "oauth2",
    ("127.0.0.1", "localhost"),
    {"token_url": "http://127.0.0.1:${rest.server.port}/api/oauth/token", "client_id": "demo", "client_secret": "demo"},
)


def read_auth_table(name: str, written: Any) -> AuthTable:
    """Never raises. No message quotes a value, which may be a secret. The mistake's `key` says where it is."""
    try:
        if not isinstance(written, dict):
            raise _mistake("", "is not a table", "Write [auth.NAME] on a line of its own, above type and hosts.")
        kind = _type(written)
        return AuthTable(name, kind, _hosts(written), _values(kind, written))
    except Problem as problem:
        problem.message = f"[auth.{clip(name)}] {problem.message}"
        return AuthTable(name, mistake=problem)


def _type(written: dict[str, Any]) -> str:
    kind = written.get("type")
    if not isinstance(kind, str) or kind not in _KEYS:
        fix = did_you_mean(str(kind), _KEYS, f"Set type to one of: {', '.join(_KEYS)}.")
        raise _mistake("type", "has no type" if kind is None else "has an unknown type", fix)
    return kind


def _hosts(written: dict[str, Any]) -> tuple[str, ...]:
    hosts = written.get("hosts")
    if not (isinstance(hosts, list) and hosts and all(type(host) is str and parse_host_rule(host) for host in hosts)):
        fix = 'Write hosts = ["api.example.com"]: names, *.suffix or addresses, with no scheme or path.'
        raise _mistake("hosts", "needs the list of hosts that its credentials may go to", fix)
    return tuple(hosts)


def _values(kind: str, written: dict[str, Any]) -> dict[str, str]:
    needed, optional = _KEYS[kind]
    values = {key: value for key, value in written.items() if key not in ("type", "hosts")}
    if isinstance(scopes := values.get("scope"), list) and all(type(scope) is str for scope in scopes):
        values["scope"] = " ".join(scopes)
    for key, value in values.items():
        if key not in needed + optional:
            fix = did_you_mean(key, needed + optional, f"The type {kind} takes: {', '.join(needed + optional)}.")
            raise _mistake(key, f"has no key {clip(key)}", fix)
        if type(value) is not str:
            raise _mistake(key, f"needs text in {key}", "Put it in quotes.")
    for key in needed:
        if not values.get(key):
            raise _mistake("", f"has no {key}", f'Add {key} = "…", or "${{NAME}}" for an environment variable.')
    if kind == "oauth2":
        _check_oauth(values)
    elif kind == "api-key":
        _check_key_place(values)
    return values


def _check_oauth(values: dict[str, str]) -> None:
    if not (values.get("client_secret") or values.get("refresh_token")):
        raise _mistake("", "has neither client_secret nor refresh_token", "Add one of them, or both.")
    if values.get("client_auth", "basic") not in ("basic", "body"):
        raise _mistake("client_auth", "has an unknown client_auth", 'Use "basic" or "body", or leave it out.')


def _check_key_place(values: dict[str, str]) -> None:
    places = [place for place in KEY_PLACES if place in values]
    if len(places) != 1:
        fix = 'Give one of header, query and cookie, such as header = "X-API-Key".'
        raise _mistake("", "must say where its key goes", fix)
    place, name = places[0], values[places[0]]
    if not name or (place != "query" and (not TOKEN.fullmatch(name) or name.lower() in CLIENT_HEADERS)):
        raise _mistake(place, f"has a {place} name that cannot be sent", "Use letters, digits and hyphens.")


def _mistake(key: str, message: str, fix: str) -> Problem:
    return Problem("bad-config", message, fix, status=500, key=key)

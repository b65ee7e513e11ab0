"""Adding the credentials of `[auth.NAME]` tables to a request, and keeping them out of its answer."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import quote, unquote_plus

from engine.base.errors import Problem
from engine.base.masking import Masker
from engine.language.settings import Lookup
from engine.runtime.http import with_cookies
from engine.runtime.ports import Answer, HttpRequest
from engine.runtime.urls import is_loopback, split_url
from engine.workspace.adapters.http_exchange import Exchanger
from engine.workspace.adapters.network_policy import is_listed
from engine.workspace.adapters.oauth import Token, TokenSource
from engine.workspace.auth_tables import KEY_PLACES, AuthTable
from engine.workspace.config import Config
from engine.workspace.owner_values import filled_table

_SHORTEST_HIDDEN = 12  # a shorter secret could be an ordinary word of an answer, which hiding it would garble


@dataclass(frozen=True, slots=True)
class Signature:
    """One credential, and where in a request it goes."""

    table: str
    place: str  # one of KEY_PLACES
    name: str
    text: str = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)  # what `text` is made of
    token: Token | None = None

    def added_to(self, request: HttpRequest) -> HttpRequest:
        if self.place == "query":
            url = self.removed_from(request).url
            pair = f"{quote(self.name, safe='')}={quote(self.text, safe='')}"
            return replace(request, url=f"{url}{'&' if '?' in url else '?'}{pair}")
        if self.place == "cookie":
            return replace(request, headers=with_cookies(request.headers, [f"{self.name}={self.text}"]))
        others = {name: text for name, text in request.headers.items() if name.lower() != self.name.lower()}
        return replace(request, headers=others | {self.name: self.text})

    def removed_from(self, request: HttpRequest) -> HttpRequest:
        if self.place != "query":
            return request
        address, _, query = request.url.partition("?")
        kept = "&".join(pair for pair in query.split("&") if unquote_plus(pair.partition("=")[0]) != self.name)
        return replace(request, url=f"{address}?{kept}" if kept else address)

    def hidden_in(self, answer: Answer) -> Answer:
        """Services repeat credentials, in errors above all, and a graph could read them there."""
        mask = _masker(self.table, self.text, self.secrets).mask
        return replace(answer, body=mask(answer.body), headers=mask(answer.headers), repeated=mask(answer.repeated))


class Signer:
    def __init__(self, exchanger: Exchanger, setting: Lookup | None) -> None:
        self._exchanger = exchanger
        self._setting = setting
        # By what they were made from, so that a token outlives every edit of minigraph.toml but that of its table.
        self._sources: dict[tuple[tuple[str, str], ...], TokenSource] = {}

    async def signatures(self, request: HttpRequest, config: Config) -> list[Signature]:
        """Raises Problem if a credential is missing, or may not go where the request does."""
        tables = filter(None, map(config.auth_table, dict.fromkeys(request.features)))
        return [await self._signature(table, request, config) for table in tables]

    async def aclose(self) -> None:
        for source in self._sources.values():
            await source.aclose()

    async def _signature(self, table: AuthTable, request: HttpRequest, config: Config) -> Signature:
        if table.mistake:
            raise table.mistake.again()
        origin, _ = split_url(request.url)
        if not is_listed(origin.host, origin.port, table.hosts):
            message = f"The credentials of [auth.{table.name}] may not go to {origin.authority}, so nothing was sent"
            fix = f'If they are meant for it, add "{origin.host}" to that table\'s hosts.'
            raise Problem("host-refused", message, fix, status=403)
        self._require_private_route(table, request.url, request.verify, config)
        written = filled_table(table.values, self._setting or config.setting, f"auth.{table.name}")
        values = {key: text if key == "password" else text.strip() for key, text in written.items()}
        if table.type != "oauth2":
            return _fixed_signature(table, values)
        self._require_private_route(table, values["token_url"], True, config)
        key = tuple(sorted(values.items()))
        if key not in self._sources:
            self._sources[key] = TokenSource(table.name, values, self._exchanger)
        token = await self._sources[key].current(config)
        return Signature(table.name, "header", "authorization", f"Bearer {token.text}", (token.text,), token)

    def _require_private_route(self, table: AuthTable, url: str, verify: bool, config: Config) -> None:
        try:
            origin, _ = split_url(url)
        except Problem:
            fix = "Write https://HOST/PATH, with no user name."
            raise Problem("bad-config", f"The token_url of [auth.{table.name}] is malformed", fix, status=500) from None
        proxy = self._exchanger.proxy_for(origin, config)
        stays_here = is_loopback(origin.host) and (proxy is None or is_loopback(proxy.origin.host))
        if not stays_here and not (origin.scheme == "https" and verify):
            message = f"The credentials of [auth.{table.name}] would reach {origin.authority} without verified https"
            fix = "Use https://. For a service on loopback behind a proxy, list it in [network] no_proxy."
            raise Problem("host-refused", f"{message}, so nothing was sent", fix, status=403)


def _fixed_signature(table: AuthTable, values: dict[str, str]) -> Signature:
    if table.type == "basic":
        user, password = values["username"], values.get("password", "")
        encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
        return Signature(table.name, "header", "authorization", f"Basic {encoded}", (encoded, password or user))
    secret = values["token" if table.type == "bearer" else "key"]
    if not secret or not secret.isprintable():
        message = f"The credential of [auth.{table.name}] is empty or holds a control character"
        raise Problem("bad-config", message, "Check its value for a line break.", status=500)
    if table.type == "bearer":
        return Signature(table.name, "header", "authorization", f"Bearer {secret}", (secret,))
    place = next(place for place in KEY_PLACES if place in values)
    return Signature(table.name, place, values[place], secret, (secret,))


@lru_cache(maxsize=64)
def _masker(table: str, text: str, secrets: tuple[str, ...]) -> Masker:
    hidden = [secret for secret in secrets if len(secret) >= _SHORTEST_HIDDEN]
    if text not in secrets and secrets[0] not in hidden:  # after "Bearer", a short token is no ordinary word
        hidden.append(text)
    return Masker({}, {f"auth.{table}" + (f".{index}" if index else ""): each for index, each in enumerate(hidden)})

"""OAuth 2 access tokens, by client credentials or a refresh token (RFC 6749)."""

from __future__ import annotations

import asyncio
import base64
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote_plus

from engine.base.errors import Problem, clip
from engine.base.masking import Masker
from engine.base.text_forms import text_form
from engine.base.values import Value, parse_structure
from engine.runtime.http import build_request
from engine.runtime.request_bodies import FORM
from engine.workspace.adapters.http_exchange import Exchanger, Progress
from engine.workspace.config import Config

_TIMEOUT_S = 30
_EARLY_S = 30  # a token is renewed this long before it expires, or a tenth of its life if that is less
_PAUSE_S = 5  # after a refusal, so that a batch with wrong credentials does not ask once for each item
_NOT_ABOUT_THE_CLIENT = ("invalid_grant", "invalid_scope", "unsupported_grant_type")


@dataclass(slots=True)
class Token:
    text: str = field(repr=False)
    good_until: float
    accepted: bool = False
    renewable_from: float = 0.0

    def judged(self, status: int, is_second_try: bool) -> bool:
        """Take note of what a service answered to it. Returns whether to try again with another."""
        if status != 401:
            self.accepted = True
            return False
        now = time.monotonic()
        if is_second_try and not self.accepted:  # a new token fared no better, so the next would not either
            self.renewable_from = now + _PAUSE_S
        if is_second_try or (now < self.renewable_from and not self.accepted):
            return False
        self.good_until = -math.inf
        return True


class TokenSource:
    """One table's token. All calls share it, and all that need a new one wait for the same request."""

    def __init__(self, table: str, values: dict[str, str], exchanger: Exchanger) -> None:
        self._table = table
        self._values = values
        self._exchanger = exchanger
        self._refresh_token = values.get("refresh_token")  # a server may replace it with each use
        self._client_auth = values.get("client_auth") if values.get("client_secret") else "body"
        self._token: Token | None = None
        self._renewal: asyncio.Task[Token | Problem] | None = None
        self._refused_until = -math.inf

    async def current(self, config: Config) -> Token:
        """Raises Problem."""
        now = time.monotonic()
        if self._token and now < self._token.good_until:
            return self._token
        if self._renewal is None or (self._renewal.done() and now >= self._refused_until):
            self._renewal = asyncio.create_task(self._renew(config))
        outcome = await asyncio.shield(self._renewal)  # one caller's deadline must not end it for the others
        if isinstance(outcome, Problem):
            raise outcome.again()
        return outcome

    async def aclose(self) -> None:
        if self._renewal and self._renewal.cancel():
            await asyncio.wait([self._renewal])

    async def _renew(self, config: Config) -> Token | Problem:
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                self._token = await self._fetch(config)
            return self._token
        except TimeoutError:
            problem = Problem("timeout", f"Its server did not answer within {_TIMEOUT_S} s", status=408)
        except Problem as failure:
            problem = failure
        problem.message = f"No token for [auth.{self._table}]. {problem.message}"
        return problem

    async def _fetch(self, config: Config) -> Token:
        began = time.monotonic()
        client_auth = self._client_auth or "basic"
        status, reply = await self._ask(client_auth, config)
        if self._client_auth is None and status in (400, 401) and reply.get("error") not in _NOT_ABOUT_THE_CLIENT:
            client_auth = "body"  # every server should take Basic, and many do not
            status, reply = await self._ask(client_auth, config)
        text = reply.get("access_token")
        if status >= 300 or type(text) is not str or not text or not text.isprintable():
            raise self._refusal(status, reply)
        self._client_auth = client_auth
        if self._refresh_token and type(rotated := reply.get("refresh_token")) is str and rotated:
            self._refresh_token = rotated
        life_s = _life_s(reply.get("expires_in"))
        return Token(text, began + life_s - min(_EARLY_S, life_s / 10))

    async def _ask(self, client_auth: str, config: Config) -> tuple[int, dict[str, Value]]:
        values, headers = self._values, {"content-type": FORM, "accept": "application/json"}
        fields = {
            "grant_type": "refresh_token" if self._refresh_token else "client_credentials",
            "refresh_token": self._refresh_token,
            "scope": values.get("scope") or None,
            "audience": values.get("audience") or None,
        }
        if client_auth == "basic":
            pair = f"{quote_plus(values['client_id'])}:{quote_plus(values['client_secret'])}"
            headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        else:
            fields |= {"client_id": values["client_id"], "client_secret": values.get("client_secret") or None}
        request = build_request(
            method="POST", url=values["token_url"], path_parameters={}, query=[], headers=headers, body=fields, cid=None
        )
        # A refresh token may be good for one use only.
        answer = await self._exchanger.exchange(request, config, Progress(), repeatable=not self._refresh_token)
        reply = parse_structure(answer.body.decode("utf-8-sig", "replace"), config.limits)
        return answer.status, reply if type(reply) is dict else {}

    def _refusal(self, status: int, reply: dict[str, Value]) -> Problem:
        secrets = {"client_secret": self._values.get("client_secret"), "refresh_token": self._refresh_token}
        masker = Masker({}, {f"auth.{self._table}.{key}": text for key, text in secrets.items() if text})
        said = ": ".join(text_form(reply[key]) for key in ("error", "error_description") if key in reply)
        message = f"Its server answered {status} " + (f"({clip(masker.text(said), 300)})" if said else "with no token")
        if status == 429 or status >= 500:
            return Problem("auth-failed", message, "Try again later.", status=status)
        self._refused_until = time.monotonic() + _PAUSE_S
        return Problem("auth-failed", message, "Check that table's token_url, credentials and scope.", status=401)


def _life_s(expires_in: Value) -> float:
    """A token with no stated life is used until a service refuses it."""
    with suppress(TypeError, ValueError):
        if float(expires_in) > 0:
            return float(expires_in)
    return math.inf

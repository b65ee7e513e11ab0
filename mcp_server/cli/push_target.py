"""A session of a running Playground, as a companion program reaches it."""

import re
from typing import Any, Self
from urllib.parse import quote

import httpx

from engine.authoring.surface.values import Problem, clip
from mcp_server.cli.common import printable
from mcp_server.web.access import is_loopback

_TIMEOUT_S = 45  # longer than /sync ever waits
_SUBSCRIBED_TO = re.compile(r"^subscribed to (.+)$", re.MULTILINE)
_CHECK_ADDRESS = "Give --to the address of a running Playground. Mercury has these routes only with app.env=dev."


class Playground:
    def __init__(self, url: str, session: str, token: str | None) -> None:
        address = _parsed(url)
        self.session = session
        self._token = address.params.get("token") or token
        base = address.copy_with(query=None, fragment=None)
        self._shown = str(base.copy_with(userinfo=b""))
        self._client = httpx.AsyncClient(base_url=base, timeout=_TIMEOUT_S, trust_env=not is_loopback(address.host))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def find_primary(self) -> None:
        """Find the session that owns the draft.

        On a subscribed session Mercury says ok to everything, so a refusal would go unseen.
        """
        if match := _SUBSCRIBED_TO.search("\n".join(await self.send("session"))):
            self.session = match[1].strip()

    async def draft(self) -> dict[str, Any]:
        draft = await self._request("GET", f"api/graph/session/{quote(self.session, safe='')}")
        nodes = draft.setdefault("nodes", [])
        if type(nodes) is not list or not all(type(node) is dict and type(node.get("alias")) is str for node in nodes):
            raise self._unusable("did not give the session's draft as a graph")
        return draft

    async def send(self, command: str) -> list[str]:
        """The console's lines. Raises a refusal."""
        reply = await self._request("POST", f"api/companion/{quote(self.session, safe='')}/sync", command)
        if type(reply.get("ok")) is not bool or type(output := reply.get("output", [])) is not list:
            raise self._unusable("did not answer as a Playground does")
        if not reply["ok"]:
            first_line, reason = command.partition("\n")[0], printable(clip(str(reply.get("error")), 600))
            fix = "Mend the graph, and push it again with --replace."
            raise Problem("push-refused", f"The Playground refused `{clip(first_line)}`: {reason}", fix)
        return list(map(str, output))

    async def _request(self, method: str, path: str, text: str = "") -> dict[str, Any]:
        headers = {"accept": "application/json", "content-type": "text/plain; charset=utf-8"}
        try:
            response = await self._client.request(method, path, content=text, headers=headers)
            if response.status_code == 401 and self._token and "authorization" not in self._client.headers:
                self._client.headers["authorization"] = f"Bearer {quote(self._token)}"
                return await self._request(method, path, text)
        except httpx.HTTPError as error:
            raise self._unusable(f"cannot be reached ({str(error) or type(error).__name__})") from None
        return self._read(response)

    def _read(self, response: httpx.Response) -> dict[str, Any]:
        if response.status_code == 401:
            raise self._unusable("wants a token, or another one", "Give --token, or set MINIGRAPH_TOKEN.")
        if response.status_code == 404:
            fix = f"A session lasts only while its console is open, which shows the id. {_CHECK_ADDRESS}"
            raise self._unusable(f"has no session '{clip(self.session)}'", fix)
        try:
            reply = response.json() if response.status_code == 200 else None
        except (ValueError, RecursionError):
            reply = None
        if type(reply) is not dict:
            raise self._unusable(f"answered {response.status_code}: {printable(clip(response.text, 300))}")
        return reply

    def _unusable(self, what_happened: str, fix: str = _CHECK_ADDRESS) -> Problem:
        return Problem("bad-playground", f"{self._shown} {what_happened}", fix)


def _parsed(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 65536:
            return address
    except (httpx.InvalidURL, ValueError):
        pass
    raise Problem("bad-argument", f"--to '{clip(url)}' is not an HTTP address", "Write it as http://127.0.0.1:8085.")

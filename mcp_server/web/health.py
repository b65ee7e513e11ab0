"""Liveness and readiness. In production anyone may ask, so an answer names only the parts that fail, never why."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.production import check_store
from engine.authoring.surface.values import Problem
from mcp_server import NAME
from mcp_server.logs import logger
from mcp_server.server import MiniGraphServer
from mcp_server.web.responses import json_response, respond

_CHECK_S = 2.0
_FRESH_S = 0.5  # however many ask, the store is asked no more often


async def liveness(request: Request) -> Response:
    return respond("OK")


class Health:
    def __init__(self, server: MiniGraphServer) -> None:
        self._server = server
        self._reasons: dict[str, str] = {}  # by the name of the part that fails
        self._checked = -_FRESH_S
        self._turn = asyncio.Lock()

    async def answer(self, request: Request) -> Response:
        """A faulty file does not fail readiness: one typo, rolled out everywhere, would take every machine out."""
        workspace = self._server.workbench.workspace
        workspace.refresh()
        faulty = {"faulty": ["configuration"]} if workspace.config_faults else {}
        if workspace.is_production and (failing := await self._failing()):
            return json_response({"status": "DOWN", "name": NAME, "failing": failing, **faulty}, 503)
        return json_response({"status": "UP", "name": NAME, **faulty})

    async def _failing(self) -> list[str]:
        if self._server.stopping.is_set():
            return ["stopping"]
        async with self._turn:
            if time.monotonic() - self._checked >= _FRESH_S:
                own = {"store": partial(check_store, self._server.workbench.runner)}
                for name, check in (own | self._server.health_checks).items():
                    self._note(name, await _reason_against(check))
                self._checked = time.monotonic()
        return sorted(self._reasons)

    def _note(self, name: str, reason: str | None) -> None:
        """The log says why, once for each change."""
        if reason == self._reasons.get(name):
            return
        log = logger(self._server.workbench.workspace.masker.text)
        if reason is None:
            del self._reasons[name]
            log.info("A health check passes again", check=name)
        else:
            self._reasons[name] = reason
            log.warning("A health check fails", check=name, reason=reason)


async def _reason_against(check: Callable[[], Awaitable[None]]) -> str | None:
    try:
        async with asyncio.timeout(_CHECK_S):
            await check()
    except Problem as problem:
        return str(problem)
    except TimeoutError:
        return f"It gave no answer in {_CHECK_S:g} s."
    return None

"""Liveness and readiness. In production anyone may ask, so an answer names only the parts that fail, never why."""

import asyncio
import time

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.production import check_store
from engine.authoring.surface.sessions import Workbench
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
        self._store_failure: str | None = None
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
                self._note(await _why_store_fails(self._server.workbench))
                self._checked = time.monotonic()
        return ["store"] if self._store_failure else []

    def _note(self, reason: str | None) -> None:
        """The log says why, once for each change."""
        if reason == self._store_failure:
            return
        self._store_failure = reason
        log = logger(self._server.workbench.workspace.masker.text)
        if reason is None:
            log.info("A health check passes again", check="store")
        else:
            log.warning("A health check fails", check="store", reason=reason)


async def _why_store_fails(workbench: Workbench) -> str | None:
    try:
        async with asyncio.timeout(_CHECK_S):
            await check_store(workbench.runner)
    except Problem as problem:
        return str(problem)
    except TimeoutError:
        return f"It gave no answer in {_CHECK_S:g} s."
    return None

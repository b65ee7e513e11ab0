"""`/ws/page?session=NAME`: one page's line to one session.

The page sends `{id, action, arguments}` and gets `{type: "answer", id, ok, …}`. Unasked, it gets `hello`, `lines`,
`scene`, `run`, `trouble` and `question`, which it answers with the action `decide`.
"""

import asyncio
import itertools
from inspect import signature
from typing import Any

from starlette.websockets import WebSocket

from engine.authoring.surface.sessions import DEFAULT_SESSION, Session, Workbench, from_page
from engine.authoring.surface.values import Problem, clip, parse_json
from mcp_server.logs import logger
from mcp_server.web.background import BUG, Background
from mcp_server.web.outbox import Outbox
from mcp_server.web.page.action_group import Action, Answer
from mcp_server.web.page.advice import for_page
from mcp_server.web.page.file_actions import FileActions
from mcp_server.web.page.node_actions import NodeActions
from mcp_server.web.page.review_actions import ReviewActions
from mcp_server.web.page.run_actions import RunActions
from mcp_server.web.page.watcher import Watcher
from mcp_server.web.page.workflow_actions import WorkflowActions
from mcp_server.web.responses import compact

_REFUSED = 4400  # the page does not reconnect after this close code
_GROUPS = (NodeActions, RunActions, FileActions, WorkflowActions, ReviewActions)


class PageSocket:
    def __init__(self, websocket: WebSocket, workbench: Workbench, background: Background) -> None:
        self._websocket = websocket
        self._workbench = workbench
        self._workspace = workbench.workspace
        self._background = background
        self._outbox = Outbox(websocket)
        self._questions: dict[str, asyncio.Future[bool]] = {}
        self._numbers = map(str, itertools.count(1))
        self._is_open = True

    async def serve(self) -> None:
        await self._websocket.accept()
        try:
            session = self._workbench.session(self._websocket.query_params.get("session") or DEFAULT_SESSION)
        except Problem as problem:
            await self._websocket.send_text(self._frame({"type": "trouble", "message": str(problem)}))
            await self._websocket.close(_REFUSED)
            return
        watcher = Watcher(session, self._send, self._greet(session))
        actions: dict[str, Action] = {"decide": self._decide}
        for group in _GROUPS:
            actions |= group(session, self._ask).actions()
        loops = [self._background.start(work) for work in (self._outbox.pump(), watcher.watch(), self._read(actions))]
        try:
            await asyncio.wait(loops, return_when=asyncio.FIRST_COMPLETED)
        finally:  # a run that has begun goes on to its end; one that waits for leave does not begin
            self._is_open = False
            for loop in loops:
                loop.cancel()
            for number in list(self._questions):
                self._questions.pop(number).set_result(False)

    def _greet(self, session: Session) -> int:
        """Returns how many console lines the page has, which is none if the server has restarted."""
        query, epoch = self._websocket.query_params, str(session.started_ms)
        self._send({"type": "hello", "epoch": epoch})
        seen = query.get("seen", "")[:15]
        is_resuming = query.get("epoch") == epoch and seen.isascii() and seen.isdigit()
        return min(int(seen), session.transcript.count) if is_resuming else 0

    async def _read(self, actions: dict[str, Action]) -> None:
        from_page.set(True)
        while (message := await self._websocket.receive())["type"] == "websocket.receive":
            self._background.start(self._answer(actions, message.get("text") or ""))
            await asyncio.sleep(0)  # an action that does not wait is over before the next is read

    async def _answer(self, actions: dict[str, Action], text: str) -> None:
        number = None
        try:
            self._workspace.refresh()
            number, name, arguments = self._parse(text)
            action = actions.get(name)
            if action is None or not _takes(action, arguments):
                raise _unreadable(text)
            answer = {"ok": True, **await action(**arguments)}
        except Problem as problem:
            answer = {"ok": False, "code": problem.code, "message": for_page(str(problem))}
        except Exception:
            logger(self._workspace.masker.text).exception("An action of the page failed")
            answer = {"ok": False, "code": BUG.code, "message": str(BUG)}
        self._send({"type": "answer", "id": number, **answer})

    def _parse(self, text: str) -> tuple[int, str, dict[str, str]]:
        try:
            message = parse_json(text, self._workspace.limits)
        except ValueError:
            raise _unreadable(text) from None
        match message:
            case {"id": int(number), "action": str(name), "arguments": dict(arguments)}:
                if all(type(value) is str for value in arguments.values()):
                    return number, name, arguments
        raise _unreadable(text)

    async def _ask(self, question: str, **shown_with_it: Any) -> bool:
        if not self._is_open:
            return False
        number = next(self._numbers)
        decision = self._questions[number] = asyncio.Future[bool]()
        self._send({"type": "question", "number": number, "text": for_page(question), **shown_with_it})
        return await asyncio.shield(decision)

    async def _decide(self, number: str, verdict: str) -> Answer:
        if decision := self._questions.pop(number, None):
            decision.set_result(verdict == "allow")
        return {}

    def _send(self, message: dict[str, Any]) -> None:
        self._outbox.send(self._frame(message))

    def _frame(self, message: dict[str, Any]) -> str:
        """A scene was masked where it was made, off the event loop."""
        return compact(message if message["type"] == "scene" else self._workspace.masker.mask(message))


def _takes(action: Action, arguments: dict[str, str]) -> bool:
    try:
        signature(action).bind(**arguments)
    except TypeError:
        return False
    return True


def _unreadable(text: str) -> Problem:
    return Problem("bad-argument", f"The page sent what this server cannot read: {clip(text)}", "Reload the page.")

"""`/ws/graph/{token}`: Mercury's console, with one session for each socket."""

import asyncio
from collections import deque
from collections.abc import Iterator

from starlette.websockets import WebSocket

from engine.authoring.surface.runs import Consent
from engine.authoring.surface.sessions import Options, SessionEvent, Workbench
from engine.authoring.surface.values import Problem, parse_json, scrub
from mcp_server.logs import logger
from mcp_server.web.background import BUG, Background
from mcp_server.web.outbox import Outbox
from mcp_server.web.responses import compact
from mcp_server.web.sharing import SocketSession

JSON_FRAME_BYTES = 63_488
ANSWER_WITHIN_S = 120
_WAITING_COMMANDS = 32  # beyond these, the client's writes wait


class ConsoleSocket:
    """Commands run one after another. Meanwhile the socket is still read, for pings, an answer or its end."""

    def __init__(self, websocket: WebSocket, workbench: Workbench, background: Background) -> None:
        self._websocket = websocket
        self._workspace = workbench.workspace
        self._background = background
        self._outbox = Outbox(websocket)
        self._session = SocketSession(workbench)
        self._commands: deque[str] = deque()
        self._has_room = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._answer: asyncio.Future[bool] | None = None

    async def serve(self) -> None:
        self._session.listeners.append(self._show)
        self._outbox.send(f"session {self._session.name} started")
        loops: list[asyncio.Task[None]] = []
        try:
            await self._websocket.accept()
            loops += map(self._background.start, (self._outbox.pump(), self._read()))
            await asyncio.wait(loops, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for loop in loops:
                loop.cancel()
            self._end()

    def _end(self) -> None:
        """A run that others are watching goes on to its end."""
        self._commands.clear()
        if self._answer is not None and not self._answer.done():
            self._answer.set_exception(_unanswered("The console closed without an answer"))
        elif self._worker is not None and not self._session.is_shared:
            self._worker.cancel()
        self._session.listeners.remove(self._show)
        self._session.close()

    def _show(self, event: SessionEvent) -> None:
        if event.kind == "message":
            self._outbox.send(event.data)
        elif event.kind == "result":
            self._outbox.send(*_frames(compact(event.data)))

    async def _read(self) -> None:
        while (message := await self._websocket.receive())["type"] == "websocket.receive":
            if message.get("text") is None:
                self._outbox.send(f"received {len(message['bytes'])} bytes")
            elif (text := message["text"].strip()).startswith("{") and text.endswith("}"):
                self._take_json(text)
            elif text and not self._take_answer(text):
                await self._take_command(text)

    async def _take_command(self, text: str) -> None:
        if len(self._commands) >= _WAITING_COMMANDS:
            self._has_room.clear()
            await self._has_room.wait()
        self._commands.append(text)
        if self._worker is None or self._worker.done():
            self._worker = self._background.start(self._work())
            await asyncio.sleep(0)  # a command that does not wait is over before the next frame is read

    def _take_json(self, text: str) -> None:
        try:
            kind = parse_json(text, self._workspace.limits).get("type")
        except (ValueError, Problem) as error:
            self._outbox.send(f"ERROR: A frame in braces must be JSON: {error}")
            return
        if kind == "welcome":
            self._outbox.send("Welcome to MiniGraph Playground!")
        elif kind == "ping":
            self._outbox.send('{"type":"pong"}')

    def _take_answer(self, text: str) -> bool:
        """Only a yes sent after the question allows anything. Another command says no, and is then performed."""
        if self._answer is None or self._answer.done():
            return False
        self._answer.set_result(text.lower() in ("y", "yes"))
        return text.lower() in ("y", "yes", "n", "no")

    async def _work(self) -> None:
        options = Options(consent=Consent(self._ask))
        while self._commands:
            text = self._commands.popleft()
            self._has_room.set()
            try:
                self._workspace.refresh()
                await self._session.from_socket(text, options)
            except Exception:
                logger(self._workspace.masker.text).exception("A console command failed")
                self._outbox.send(str(BUG))

    async def _ask(self, question: str) -> bool:
        self._answer = asyncio.get_running_loop().create_future()
        self._outbox.send(f"{question} Send yes or no.")
        try:
            return await asyncio.wait_for(self._answer, ANSWER_WITHIN_S)
        except TimeoutError:
            raise _unanswered(f"No answer came within {ANSWER_WITHIN_S} s") from None


def _unanswered(what_happened: str) -> Problem:
    return Problem("confirm-writes", f"{what_happened}, so nothing was sent", "Run again, and send yes.", status=403)


def _frames(text: str) -> Iterator[str]:
    """Pieces that Mercury's clients can take, never cut inside a character."""
    raw, start = scrub(text).encode(), 0
    while start < len(raw):
        frame = raw[start : start + JSON_FRAME_BYTES].decode("utf-8", "ignore")
        start += len(frame.encode())
        yield frame

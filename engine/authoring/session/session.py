"""One session: it takes commands, hands each to its handler, and gives the reply."""

from __future__ import annotations

from collections.abc import Callable
from inspect import isawaitable

from engine.authoring.session.handlers import HANDLERS
from engine.authoring.session.refusals import RefusedNodes
from engine.authoring.session.reply import Reply
from engine.authoring.session.requests import Options, Request
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem
from engine.language.commands import Help, parse_command
from engine.runs.runner import Runner
from engine.workspace.storage.drafts import Drafts


class Session(SessionState):
    def __init__(
        self, name: str, drafts: Drafts, runner: Runner, on_used: Callable[[Session], None] | None = None
    ) -> None:
        super().__init__(name, drafts, runner)
        self._refused = RefusedNodes()
        self._on_used = on_used

    async def console(self, text: str, options: Options | None = None) -> Reply:
        """Read and perform one console command."""
        reply = self._begin(text.lstrip("\ufeff").replace("\r\n", "\n").strip())
        try:
            if len(text) > self.workspace.limits.script_bytes:
                raise self.workspace.limits.exceeded("script_bytes", "The command is too long")
            request = parse_command(reply.command)
        except Problem as problem:
            reply.fail(self._refused.explain(problem, None, lambda: self.graph))
            return reply
        return await self._perform(request, options, reply)

    async def perform(self, request: Request, echo: str, options: Options | None = None) -> Reply:
        """`echo` is how those who watch the session see the command."""
        return await self._perform(request, options, self._begin(echo))

    def _begin(self, command: str) -> Reply:
        reply = Reply(self.name, command, self.emit)
        first_line, more, _ = command.partition("\n")
        reply.say(f"> {first_line}..." if more else f"> {command}", "command")
        return reply

    async def _perform(self, request: Request, options: Options | None, reply: Reply) -> Reply:
        try:
            if not isinstance(request, Help):
                await self.drafts.ready()
            if isawaitable(pending := HANDLERS[type(request)](self, request, options or Options(), reply)):
                await pending
            self._refused.note_success(request)
        except Problem as problem:
            reply.fail(self._refused.explain(problem, request, lambda: self.graph))
        finally:
            if self._on_used is not None:
                self._on_used(self)
        return reply

"""What the page's actions share. Each edit or run is the command that the agent would give."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from inspect import iscoroutinefunction
from typing import Any

from engine.authoring.surface.runs import Consent
from engine.authoring.surface.sessions import PAGE, Options, Reply, Request, Session
from engine.authoring.surface.values import Problem, Value, clip, parse_json

Answer = dict[str, Any]
Action = Callable[..., Awaitable[Answer]]
AskPerson = Callable[..., Awaitable[bool]]  # takes the question, and by name whatever the page shows with it


class ActionGroup:
    """Every public coroutine of a subclass is an action, and every argument is text."""

    def __init__(self, session: Session, ask: AskPerson) -> None:
        self._session = session
        self._workspace = session.workspace
        self._ask = ask
        self._options = Options(consent=Consent(ask), author=PAGE)

    def actions(self) -> dict[str, Action]:
        offered = (name for name, member in vars(type(self)).items() if iscoroutinefunction(member))
        return {name: getattr(self, name) for name in offered if not name.startswith("_")}

    async def _perform(self, request: Request, echo: str, revision: int | None = None) -> Reply:
        reply = await self._session.perform(request, echo, replace(self._options, if_revision=revision))
        if reply.problem is not None:
            raise reply.problem
        return reply

    def _json(self, text: str, subject: str) -> Value:
        try:
            return parse_json(text, self._workspace.limits)
        except ValueError as error:
            fix = "Put keys and text in double quotes, with no comma after the last item."
            raise Problem("bad-argument", f"{subject} is not JSON: {clip(str(error))}", fix) from None

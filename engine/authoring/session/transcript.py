"""What a session's console has said lately, for a person who opens the page after the work began."""

from collections import deque
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from engine.authoring.session.reply import SessionEvent
from engine.base.errors import clip
from engine.base.previews import preview

_LINES_KEPT = 600
_LONGEST_LINE = 20_000
_STEP_LINES_KEPT = 200  # of one walk
_WALKS_AT_ONCE = 20  # a cancelled run never ends its walk

from_page: ContextVar[bool] = ContextVar("from_page", default=False)  # whether a person there gave this command


class ConsoleEntry(NamedTuple):
    tone: str  # "result", "walk", or a message's tone
    content: Any  # not masked
    from_page: bool
    command: int  # the same for all the lines of one command


@dataclass(slots=True)
class _Walk:
    """A run says two lines for each node, which would push out all else. So they are kept as one."""

    steps: int = 0
    lines: list[str] = field(default_factory=list)


class Transcript:
    def __init__(self) -> None:
        self.count = 0  # of all lines ever noted
        self._lines: deque[ConsoleEntry] = deque(maxlen=_LINES_KEPT)
        self._walks: dict[int, _Walk] = {}  # those under way, by command

    def note(self, event: SessionEvent) -> None:
        """Keep a message or a result. An agent already has its results, so only a preview of those is kept."""
        if event.kind not in ("message", "result"):
            return
        if event.tone == "step" and event.data.startswith(("Walk to", "Executed")):
            self._note_step(event)
            return
        if walk := self._walks.pop(event.command, None):
            self._keep("walk", {"steps": walk.steps, "lines": walk.lines}, event.command)
        if event.kind == "message":
            self._keep(event.tone, clip(event.data, _LONGEST_LINE), event.command)
        else:
            self._keep("result", event.data if from_page.get() else preview(event.data), event.command)

    def _keep(self, tone: str, content: Any, command: int) -> None:
        self._lines.append(ConsoleEntry(tone, content, from_page.get(), command))
        self.count += 1

    def _note_step(self, event: SessionEvent) -> None:
        if event.command not in self._walks:
            self._walks[event.command] = _Walk()
            if len(self._walks) > _WALKS_AT_ONCE:
                del self._walks[next(iter(self._walks))]
        walk = self._walks[event.command]
        walk.steps += event.data.startswith("Walk to")
        if len(walk.lines) < _STEP_LINES_KEPT:
            walk.lines.append(event.data)

    def since(self, count: int) -> list[ConsoleEntry]:
        """The lines after the first `count`, as far as they are kept."""
        return list(islice(self._lines, max(0, len(self._lines) - (self.count - count)), None))

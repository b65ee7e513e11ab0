"""What a session's console has said lately, for a person who opens the page after the work began."""

from collections import deque
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple

from engine.authoring.session.reply import SessionEvent
from engine.base.errors import clip
from engine.base.previews import preview

_LINES_KEPT = 600
_LONGEST_LINE = 20_000

from_page: ContextVar[bool] = ContextVar("from_page", default=False)  # whether a person there gave this command


class ConsoleEntry(NamedTuple):
    tone: str  # "result", or a message's tone
    content: Any  # not masked
    from_page: bool


class Transcript:
    def __init__(self) -> None:
        self.count = 0  # of all lines ever noted
        self._lines: deque[ConsoleEntry] = deque(maxlen=_LINES_KEPT)

    def note(self, event: SessionEvent) -> None:
        """Keep a message or a result. An agent already has its results, so only a preview of those is kept."""
        in_person = from_page.get()
        if event.kind == "message":
            self._lines.append(ConsoleEntry(event.tone, clip(event.data, _LONGEST_LINE), in_person))
        elif event.kind == "result":
            self._lines.append(ConsoleEntry("result", event.data if in_person else preview(event.data), in_person))
        else:
            return
        self.count += 1

    def since(self, count: int) -> list[ConsoleEntry]:
        """The lines after the first `count`, as far as they are kept."""
        return list(islice(self._lines, max(0, len(self._lines) - (self.count - count)), None))

"""`[limits] calls_at_once`: how many calls of deployed graphs a server has under way, in all its workers."""

from collections.abc import MutableSequence

from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace
from mcp_server.visitors import Visitor

TOO_MANY = 429


class Capacity:
    """Each worker writes only its own count, so the counts can be in shared memory without a lock."""

    def __init__(self, workspace: Workspace, counts: MutableSequence[int] | None = None, own: int = 0) -> None:
        self._workspace = workspace
        self._counts = [0] if counts is None else counts
        self._own = own

    def require_room(self, visitor: Visitor) -> None:
        if sum(self._counts) >= self._workspace.limits.calls_at_once and not visitor.has_priority:
            raise self._full()

    def enter(self, visitor: Visitor) -> None:
        """Unless this raises, `leave` must follow. It counts first, lest two workers both take the last place."""
        self._counts[self._own] += 1
        if sum(self._counts) > self._workspace.limits.calls_at_once and not visitor.has_priority:
            self.leave()
            raise self._full()

    def leave(self) -> None:
        self._counts[self._own] -= 1

    def _full(self) -> Problem:
        limit = self._workspace.limits.calls_at_once
        message = f"The server has too many calls under way: the limit is {limit:,} ([limits] calls_at_once)"
        return Problem("busy", message, "Nothing was done. Send it again in a moment.", status=TOO_MANY)

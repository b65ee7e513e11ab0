"""The log of decisions: who skipped, retried or cancelled what. It never holds the answer that a skip was given."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from engine.authoring.surface.production import graph_of, is_background
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace
from mcp_server.logs import log_line

T = TypeVar("T")


class Decider(NamedTuple):
    workspace: Workspace
    way_in: str
    name: str | None = None  # of its token, or at a terminal the user's

    async def decide(self, steering: Awaitable[T], asked: Mapping[str, Any], outline: Callable[[Any], Any] = dict) -> T:
        """`asked` has the arguments of steer_workflow. One that fails is logged too, since it may have taken effect."""
        try:
            done = await steering
        except Problem as problem:
            self._log(asked, {}, problem.code)
            raise
        self._log(asked, outline(done))
        return done

    def _log(self, asked: Mapping[str, Any], done: Mapping[str, Any], code: str = "") -> None:
        write = done.get("decided") or {}
        fields = {
            "action": asked["action"],
            "graph": done.get("graph_id") or asked.get("graph_id") or _graph_of(asked.get("run_id")),
            **{name: asked.get(name) for name in ("cid", "index", "run_id", "session")},
            "write": write.get("write", asked.get("write")),
            "node": write.get("node"),
            "state": done.get("state"),
            "way_in": self.way_in,
            "caller": self.name,
            "code": code,
        }
        given = {name: part for name, part in fields.items() if part not in (None, "")}
        log_line(self.workspace, "decision", "warning" if code else "info", given)


def _graph_of(run_id: str | None) -> str | None:
    return graph_of(run_id) if run_id and is_background(run_id) else None

"""Console lines for the tools that are no session's command, so that a person who watches sees them too."""

from typing import Any

from engine.authoring.surface.sessions import DEFAULT_SESSION, SessionEvent, Workbench
from engine.authoring.surface.values import clip
from mcp_server.tools import TOOLS
from mcp_server.tools.arguments import InSession

_IN_A_SESSION = frozenset(name for name, tool in TOOLS.items() if issubclass(tool.arguments, InSession))
_NARRATED = frozenset({"test_graph", "check_graph", "delete_graph", "call_graph"})
_LONGEST_ERROR = 600


class Narrator:
    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._session = DEFAULT_SESSION  # a tool that names none is shown where the agent last worked

    def tell(self, tool: str, arguments: dict[str, Any], data: dict[str, Any]) -> None:
        """`data` is the call's result. The arguments are as they came, so they may be of any type."""
        if tool in _IN_A_SESSION:
            name = arguments.get("session") or DEFAULT_SESSION
            if isinstance(name, str) and name in self._workbench.open_sessions:
                self._session = name
        if tool in TOOLS and tool not in _NARRATED:
            return
        graph_id = arguments.get("graph_id") if tool in _NARRATED else None
        echo = f"> {clip(tool)} {clip(graph_id, 200) if isinstance(graph_id, str) else ''}".rstrip()
        session = self._workbench.open_sessions.get(self._session) or self._workbench.session(DEFAULT_SESSION)
        session.emit(SessionEvent("message", echo, "command"))
        if data["ok"]:
            session.emit(SessionEvent("message", _success(tool, data)))
        else:
            session.emit(SessionEvent("message", clip(data["error"], _LONGEST_ERROR), "error"))


def _success(tool: str, data: dict[str, Any]) -> str:
    if tool == "test_graph":
        covered = f"{data['coverage']['reached']} of {data['coverage']['total']} nodes and branches reached"
        saved = f", saved in {data['saved']['file']}" if "saved" in data else ""
        return f"{data['passed']} passed, 0 failed; {covered}{saved}"
    if tool == "check_graph":
        found = [f"{count} {kinds if count > 1 else kinds[:-1]}" for kinds, count in data["counts"].items() if count]
        return f"Found {', '.join(found) or 'nothing'}"
    if tool == "delete_graph":
        return f"Deleted the {data['kind']} {data['deleted']}"
    return f"Answered with status {data['status']}"

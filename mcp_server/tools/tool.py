"""What a tool is, and what it is given."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from inspect import cleandoc
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import mcp_types as types

from engine.authoring.surface.runs import Ask, Consent, Launch, Watch, parse_mocks
from engine.authoring.surface.sessions import UNKNOWN, Author, Options, Reply, Request, Workbench
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace
from mcp_server import picture_app
from mcp_server.tools.arguments import Arguments, InSession, input_schema, validate
from mcp_server.tools.other_ways import ways_to_approve
from mcp_server.tools.results import Result
from mcp_server.visitors import OWNER, Visitor

A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, slots=True)
class ToolCall:
    workbench: Workbench
    ask: Ask | None
    watch: Watch
    playground_url: str | None
    built_in_names: Collection[str]  # of our own tools, which a published graph may not take
    tool: str = ""  # the name of the built-in one that was called
    author: Author = UNKNOWN
    visitor: Visitor = OWNER
    trace_headers: dict[str, str] | None = None  # of the client's own trace, if it is in one
    way_in: str = "mcp"  # as the log has it

    @property
    def workspace(self) -> Workspace:
        return self.workbench.workspace

    def marked(self, launch: Launch, way_in: str) -> Launch:
        """With what the log and spans say of where the call came from."""
        launch.way_in, launch.caller, launch.trace_headers = way_in, self.visitor.name or "", self.trace_headers
        return launch

    def options(self, arguments: Arguments) -> Options:
        """From whichever of the shared arguments this tool has."""

        def other_ways() -> str:
            if not isinstance(arguments, InSession):
                return ""
            page = self.page_of(arguments.session).get("playground")
            ways = ways_to_approve(self.tool, arguments, self.workspace.root, page)
            return f"Some clients answer such a question without showing it. {ways}" if self.ask else ways

        return Options(
            if_revision=getattr(arguments, "if_revision", None),
            mocks=parse_mocks(getattr(arguments, "mocks", None) or [], self.workspace.limits),
            consent=Consent(self.ask, getattr(arguments, "confirm_writes", False), other_ways=other_ways),
            watch=self.watch,
            author=self.author,
        )

    async def perform(self, arguments: InSession, request: Request, echo: str) -> Reply:
        return await self.workbench.session(arguments.session).perform(request, echo, self.options(arguments))

    def changes_by_others(self, session: str) -> dict[str, str]:
        """The field that tells this client of edits to the draft that it has not seen."""
        opened = self.workbench.open_sessions.get(session)
        try:
            mention = opened.sightings.mention(self.author) if opened else None
        except Problem:  # the call has been made, and its result must not be lost to a fault of the database
            return {}
        return {"changed_by_others": mention} if mention else {}

    def page_of(self, session: str) -> dict[str, str]:
        """Where a person can watch this session, if the Playground is up."""
        if self.playground_url is None:
            return {}
        return {
            "playground": f"{self.playground_url}{'&' if '?' in self.playground_url else '?'}session={quote(session)}"
        }


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    hints: types.ToolAnnotations
    handle: Callable[[ToolCall, A], Awaitable[Result]]

    def listing(self) -> types.Tool:
        schema = input_schema(self.arguments)
        meta = picture_app.TOOL_META if self.name == picture_app.TOOL else None
        return types.Tool(
            name=self.name, description=self.description, input_schema=schema, annotations=self.hints, _meta=meta
        )

    async def call(self, call: ToolCall, arguments: dict[str, Any]) -> Result:
        given = validate(self.name, self.arguments, arguments, call.workspace.limits)
        reads_a_file = self.hints.read_only_hint and getattr(given, "graph_id", None)
        if isinstance(given, InSession) and not reads_a_file:
            await call.workbench.drafts.ready()
        result = await self.handle(replace(call, tool=self.name), given)
        if isinstance(given, InSession) and not reads_a_file:
            result.data |= call.changes_by_others(given.session)
        return result


def _hints(read_only: bool = False, destructive: bool = False, open_world: bool = False) -> types.ToolAnnotations:
    return types.ToolAnnotations(read_only_hint=read_only, destructive_hint=destructive, open_world_hint=open_world)


READS = _hints(read_only=True)
ADDS = _hints()
ADDS_FROM_OUTSIDE = _hints(open_world=True)
REPLACES = _hints(destructive=True)
RUNS = _hints(destructive=True, open_world=True)  # a graph may call anything


def tool(
    arguments: type[A], hints: types.ToolAnnotations, name: str | None = None
) -> Callable[[Callable[[ToolCall, A], Awaitable[Result]]], Tool[A]]:
    """Make a tool of a function. Its docstring is what clients are told."""

    def declare(handle: Callable[[ToolCall, A], Awaitable[Result]]) -> Tool[A]:
        description = " ".join(cleandoc(handle.__doc__ or "").split())
        return Tool(name or handle.__name__, description, arguments, hints, handle)

    return declare

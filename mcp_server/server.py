"""The MCP server: the SDK's handlers, wired to the tools, resources and prompts."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from time import perf_counter
from typing import Any

import mcp_types as types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions

from engine.authoring.surface.production import callers_refusal
from engine.authoring.surface.runs import entry_of_refusal
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem, clip, did_you_mean
from mcp_server import NAME, VERSION, picture_app
from mcp_server.asking import AnswerNeeded, asker
from mcp_server.authors import author_of
from mcp_server.capacity import Capacity
from mcp_server.list_changes import ListChanges
from mcp_server.logs import logger
from mcp_server.narration import Narrator
from mcp_server.progress import Progress
from mcp_server.prompts import get_prompt, list_prompts
from mcp_server.resources import Resources
from mcp_server.tools import TOOLS
from mcp_server.tools.published import PublishedTool
from mcp_server.tools.published_list import Published
from mcp_server.tools.results import Result, failure, finish
from mcp_server.tools.tool import Tool, ToolCall
from mcp_server.visitors import OWNER, Role, Visitor, operator_only, visitor_of

INSTRUCTIONS = """\
Write, check, run and test MiniGraph graphs (Accenture Mercury's language: nodes that map data, decide, call APIs \
and wait for people). Two calls are usually enough:
1. help, with no topic: the whole language in one page. Do not guess the syntax.
2. build, with a script and sample bodies: it builds the graph, names every mistake with its fix, and runs it.
Then test_graph to prove it with mocks, and deploy_graph to make it callable. list_graphs finds what exists already. \
Read a reply's findings and warnings even when ok is true: a missing value does not fail a run."""

PUBLISHED_INSTRUCTIONS = "Each tool runs one deployed MiniGraph graph. Its answer is in `body`."
_CHANGE_THE_LIST = frozenset({"deploy_graph", "delete_graph", "test_graph"})

Context = ServerRequestContext[Any, Any]


class _Sdk(Server[Any]):
    has_sessions = True  # without them, a legacy client cannot be told of a change

    def create_initialization_options(
        self, notification_options: NotificationOptions | None = None, *others: Any, **named: Any
    ) -> InitializationOptions:
        """The SDK's HTTP transport passes no options, and would tell legacy clients that the list never changes."""
        options = NotificationOptions(tools_changed=self.has_sessions)
        return super().create_initialization_options(options, *others, **named)


class MiniGraphServer:
    def __init__(self, workbench: Workbench, *, only_published: bool = False, verbose: bool = False) -> None:
        self.workbench = workbench
        self.playground_url: str | None = None  # set once the page is being served
        self.calls_in_flight = 0
        self.capacity = Capacity(workbench.workspace)
        self.stopping = asyncio.Event()  # set when the web server takes no more calls
        self._is_production = workbench.workspace.is_production
        only_published = only_published or self._is_production
        self._verbose = verbose
        self._built_in = _built_in_tools(self._is_production, only_published)
        self._detached: set[asyncio.Task[Result]] = set()
        self._published = Published(workbench.workspace, can_inspect=not only_published)
        self._listings: list[types.Tool] = []
        self._changes = ListChanges(self._published_listings)
        self._narrator = Narrator(workbench)
        resources = Resources(workbench)
        for_authors: dict[str, Any] = {
            "on_list_resources": resources.list_fixed,
            "on_list_resource_templates": resources.list_templates,
            "on_read_resource": resources.read,
            "on_completion": resources.complete,
            "on_list_prompts": list_prompts,
            "on_get_prompt": get_prompt,
        }
        self.sdk = _Sdk(
            NAME,
            version=VERSION,
            title="MiniGraph",
            instructions=PUBLISHED_INSTRUCTIONS if only_published else INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=self._changes.listen,
            **({} if only_published else for_authors),
        )
        self.sdk.has_sessions = not self._is_production
        if not only_published:
            self.sdk.extensions[picture_app.EXTENSION] = {}

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        if self.sdk.has_sessions:
            self._changes.follow(context)
        built_in = [tool.listing() for tool in self._built_in[_visitor(context).role].values()]
        return types.ListToolsResult(tools=built_in + self._published_listings())

    def _published_listings(self) -> list[types.Tool]:
        self.workbench.workspace.refresh()
        with suppress(Problem):  # a passing fault, such as a lack of descriptors: the list stays as it was
            self._listings = [tool.listing for tool in self._published.tools().values()]
        return self._listings

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        workspace = self.workbench.workspace
        progress, visitor = Progress(context, workspace), _visitor(context)
        tool, began = None, perf_counter()
        self.calls_in_flight += 1
        try:
            workspace.refresh()
            ask, author = asker(context, params), author_of(context)
            call = ToolCall(
                self.workbench,
                ask,
                progress.watch,
                self.playground_url,
                TOOLS,
                author=author,
                visitor=visitor,
                trace_headers=_trace_headers(context),
            )
            tool = self._tool(params.name, visitor)
            if may_change_list := params.name in _CHANGE_THE_LIST:
                self._changes.follow(context)
            if context.request is not None and (isinstance(tool, PublishedTool) or tool.name == "call_graph"):
                result = await self._call_over_http(tool, call, params.arguments or {})
            else:
                result = await tool.call(call, params.arguments or {})
            await progress.flush()
            if may_change_list:
                await self._changes.announce()
            reply = self._finish(params, result, visitor)
            if params.name == picture_app.TOOL and params.name in self._built_in[visitor.role]:
                reply.meta = await picture_app.result_meta(context, self.workbench, result.data)
            return reply
        except AnswerNeeded as question:
            return question.result
        except Problem as problem:
            self._log_refusal(tool, params, visitor, problem, began)
            return self._finish(params, failure(self.told_to(visitor, problem)), visitor)
        except Exception as error:
            logger(workspace.masker.text).exception("A tool failed", tool=params.name)
            message = f"minigraph-mcp has a bug: {params.name} raised {type(error).__name__}"
            bug = Problem("internal", message, "Please report it, with the server's stderr.")
            return self._finish(params, failure(bug), visitor)
        finally:
            self.calls_in_flight -= 1
            progress.stop()

    def told_to(self, visitor: Visitor, problem: Problem) -> Problem:
        """A refusal as this visitor may see it. What is kept from a caller goes to the log."""
        told = problem if visitor.role is Role.OPERATOR else callers_refusal(problem)
        if told is not problem and problem.code != "unknown-graph":
            logger(self.workbench.workspace.masker.text).warning("A call was refused", reason=str(problem))
        return told

    def _log_refusal(
        self,
        tool: Tool[Any] | PublishedTool | None,
        params: types.CallToolRequestParams,
        visitor: Visitor,
        problem: Problem,
        began: float,
    ) -> None:
        """If it was meant to run a graph. In production, an unknown tool was."""
        arguments = params.arguments or {}
        if isinstance(tool, PublishedTool):
            graph_id, way_in = tool.file.graph_id, "tool"
        elif params.name == "call_graph":
            graph_id, way_in = str(arguments.get("graph_id", "")), "mcp"
        elif self._is_production and problem.code == "unknown-tool":
            graph_id, way_in = params.name, "tool"
        else:
            return
        cid = arguments.get("correlation_id")
        self.workbench.runner.log(entry_of_refusal(graph_id, cid, way_in, visitor.name, problem, began))

    async def _call_over_http(
        self, tool: Tool[Any] | PublishedTool, call: ToolCall, arguments: dict[str, Any]
    ) -> Result:
        """The SDK cancels a call whose client hangs up. An author may mean that; in production the run goes on."""
        self.capacity.enter(call.visitor)
        running = asyncio.create_task(tool.call(call, arguments))
        self._detached.add(running)
        running.add_done_callback(self._call_ended)
        return await (asyncio.shield(running) if self._is_production else running)

    def _call_ended(self, running: asyncio.Task[Result]) -> None:
        self._detached.discard(running)
        self.capacity.leave()

    def _finish(self, params: types.CallToolRequestParams, result: Result, visitor: Visitor) -> types.CallToolResult:
        name, workspace = params.name, self.workbench.workspace
        if self.playground_url is not None:
            self._narrator.tell(name, params.arguments or {}, result.data)
        if visitor.role is Role.OPERATOR and (
            notices := [*map(str, workspace.config_faults), *workspace.config.notices()]
        ):
            result.data["config_problems"] = notices
        data, text = finish(result, workspace.masker, workspace.limits.result_bytes)
        if self._verbose:
            logger(workspace.masker.text).info("Tool called", tool=name, ok=data["ok"], code=data.get("code"))
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
        return types.CallToolResult(content=content, structured_content=data, is_error=not data["ok"])

    def _tool(self, name: str, visitor: Visitor) -> Tool[Any] | PublishedTool:
        built_in = self._built_in[visitor.role]
        if tool := built_in.get(name) or self._published.tool(name):
            return tool
        if name in self._built_in[Role.OPERATOR]:
            raise operator_only()
        fix = did_you_mean(name, [*built_in, *self._published.tools()])
        raise Problem("unknown-tool", f"There is no tool named '{clip(name)}'", fix)


def _visitor(context: Context) -> Visitor:
    return OWNER if context.request is None else visitor_of(context.request.scope)


def _trace_headers(context: Context) -> dict[str, str] | None:
    """A client names its trace in the request's `_meta`, or in HTTP's headers."""
    for given in (dict(context.meta or {}), context.request and context.request.headers):
        if given and "traceparent" in given:
            return {name: str(given[name]) for name in ("traceparent", "tracestate") if name in given}
    return None


def _built_in_tools(is_production: bool, only_published: bool) -> dict[Role, dict[str, Tool[Any]]]:
    if not is_production:
        return dict.fromkeys(Role, {} if only_published else TOOLS)
    from mcp_server.tools.production import FOR_CALLERS, FOR_OPERATOR

    offered = {Role.STRANGER: [], Role.CALLER: FOR_CALLERS, Role.OPERATOR: FOR_OPERATOR}
    return {role: {tool.name: tool for tool in tools} for role, tools in offered.items()}

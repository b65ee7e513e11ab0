"""The MCP server: the SDK's handlers, wired to the tools, resources and prompts."""

from __future__ import annotations

from typing import Any

import mcp_types as types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions

from engine.errors import Problem, clip
from engine.session.workbench import Workbench
from engine.suggest import did_you_mean
from mcp_server import NAME, VERSION
from mcp_server.asking import AnswerNeeded, asker
from mcp_server.logs import logger
from mcp_server.progress import Progress
from mcp_server.prompts import get_prompt, list_prompts
from mcp_server.resources import Resources
from mcp_server.tools import TOOLS
from mcp_server.tools.results import Result, failure, finish
from mcp_server.tools.tool import Tool, ToolCall

INSTRUCTIONS = """\
Write, check, run and test MiniGraph graphs (Accenture Mercury's language: nodes that map data, decide, call APIs \
and wait for people). Two calls are usually enough:
1. help, with no topic: the whole language in one page. Do not guess the syntax.
2. build, with a script and sample bodies: it builds the graph, names every mistake with its fix, and runs it.
Then test_graph to prove it with mocks, and deploy_graph to make it callable. list_graphs finds what exists already. \
Read a reply's findings and warnings even when ok is true: a missing value does not fail a run."""

Context = ServerRequestContext[Any, Any]


class MiniGraphServer:
    def __init__(self, workbench: Workbench) -> None:
        self.workbench = workbench
        self.playground_url: str | None = None  # set once the page is being served
        resources = Resources(workbench)
        self.sdk: Server[Any] = Server(
            NAME,
            version=VERSION,
            title="MiniGraph",
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=resources.list_fixed,
            on_list_resource_templates=resources.list_templates,
            on_read_resource=resources.read,
            on_completion=resources.complete,
            on_list_prompts=list_prompts,
            on_get_prompt=get_prompt,
        )

    def initialization_options(self) -> InitializationOptions:
        return self.sdk.create_initialization_options(NotificationOptions())

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing() for tool in TOOLS.values()])

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        workspace = self.workbench.workspace
        progress = Progress(context)
        try:
            workspace.refresh()
            call = ToolCall(self.workbench, asker(context, params), progress.watch, self.playground_url)
            result = await self._tool(params.name).call(call, params.arguments or {})
            return self._finish(result)
        except AnswerNeeded as question:
            return question.result
        except Problem as problem:
            return self._finish(failure(problem))
        except Exception as error:
            logger(workspace.masker.text).exception("A tool failed", tool=params.name)
            message = f"minigraph-mcp has a bug: {params.name} raised {type(error).__name__}"
            return self._finish(failure(Problem("internal", message, "Please report it, with the server's stderr.")))
        finally:
            progress.stop()

    def _finish(self, result: Result) -> types.CallToolResult:
        workspace = self.workbench.workspace
        if problems := workspace.config.problems:
            result.data["config_problems"] = list(map(str, problems))
        data, text = finish(result, workspace.masker, workspace.limits.result_bytes)
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
        return types.CallToolResult(content=content, structured_content=data, is_error=not data["ok"])

    def _tool(self, name: str) -> Tool[Any]:
        if name not in TOOLS:
            raise Problem("unknown-tool", f"There is no tool named '{clip(name)}'", did_you_mean(name, TOOLS))
        return TOOLS[name]

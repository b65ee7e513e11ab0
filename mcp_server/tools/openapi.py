"""Importing an API's description."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from engine.authoring.surface.graphs import Graph
from engine.authoring.surface.sessions import Change
from mcp_server.tools.arguments import Editing, Offset
from mcp_server.tools.cutting import page_budget, page_of_items
from mcp_server.tools.replies import call_text, edit_result
from mcp_server.tools.results import Result
from mcp_server.tools.tool import ADDS_FROM_OUTSIDE, ToolCall, tool

if TYPE_CHECKING:
    from engine.authoring.surface.openapi import Description, Imported

_PAGE = 60
_NEXT = (
    "Put an operation's fetcher lines in a node of your own and connect it. Use build with replace=false, "
    "or these nodes are replaced too. A mock's target is the provider."
)


class OpenApiArguments(Editing):
    source: Annotated[str, Field(description="Workspace file or URL: OpenAPI 3 or Swagger 2, JSON or YAML")]
    operations: Annotated[list[str] | None, Field(description='Ids from the list, or "GET /path"')] = None
    query: Annotated[str, Field(description="Words to search the list for")] = ""
    offset: Offset = 0


@tool(OpenApiArguments, ADDS_FROM_OUTSIDE)
async def import_openapi(call: ToolCall, arguments: OpenApiArguments) -> Result:
    """List an API's operations. Given `operations`, add a Provider and a Dictionary for each to the draft, as one
    undo step, and give the fetcher lines that use them."""
    from engine.authoring.surface.openapi import load_description

    description = await load_description(arguments.source, call.workspace.ports, call.workspace.limits)
    if arguments.operations:
        return await _import(call, arguments, description, arguments.operations)
    return await _listing(call, arguments, description)


async def _listing(call: ToolCall, arguments: OpenApiArguments, description: Description) -> Result:
    found = await asyncio.to_thread(description.search, arguments.query) if arguments.query else description.operations
    data: dict[str, Any] = {"ok": True, "title": description.title, "total": len(description.operations)}
    if arguments.query:
        data["matching"] = len(found)
    if description.notes:
        data["notes"] = description.notes[:10]
    lines = (operation.line() for operation in found[arguments.offset : arguments.offset + _PAGE])
    data["operations"] = page_of_items(lines, page_budget(call.workspace.limits.result_bytes, data))
    if (end := arguments.offset + len(data["operations"])) < len(found):
        rest = call_text("import_openapi", source=arguments.source, query=arguments.query or None, offset=end)
        data["truncated"] = {"cut": ["operations"], "rest": rest}
    data["next"] = "Call again with operations=[ID, …] to import some, or with query to search."
    return Result(data)


async def _import(call: ToolCall, arguments: OpenApiArguments, description: Description, names: list[str]) -> Result:
    from engine.authoring.surface.openapi import add_endpoints, choose, import_report

    endpoints, skipped = await asyncio.to_thread(choose, description, names)
    imported: list[Imported] = []

    def apply(graph: Graph) -> Graph:
        graph, imported[:] = add_endpoints(graph, endpoints, call.workspace.limits, call.workspace.config.secret_names)
        return graph

    label = f"import_openapi {', '.join(endpoint.id for endpoint in endpoints[:3])}{'…' * (len(endpoints) > 3)}"
    reply = await call.perform(arguments, Change(apply), label)
    result = edit_result(call, reply, **import_report(imported, skipped, call.workspace.config), next=_NEXT)
    result.data.pop("message", None)
    result.rest = "Call again with fewer operations: those already imported are only described"
    return result

"""The tools that move graphs between the draft and the workspace."""

from typing import Annotated, Any, Literal

from pydantic import Field

from engine.authoring.surface.sessions import Deploy, Export, ImportFile, ImportGraph, ImportNode, Request
from engine.authoring.surface.values import Problem, clip, did_you_mean
from engine.authoring.surface.workspace import file_name_of, ids_in
from mcp_server.tools.arguments import Arguments, ConfirmWrites, Editing, InSession, Offset
from mcp_server.tools.background import no_server_field
from mcp_server.tools.cutting import page_budget, page_of_items
from mcp_server.tools.listings import LISTINGS
from mcp_server.tools.replies import call_text, edit_result
from mcp_server.tools.results import Result, failure
from mcp_server.tools.tool import READS, REPLACES, RUNS, ToolCall, tool

_LISTED_BYTES = 6_000  # a listing is for choosing, so it stays well short of a whole result
_BEST_MATCHES = 10


class ListArguments(Arguments):
    query: Annotated[str, Field(description="Words to rank by: purpose, inputs, outputs")] = ""
    kind: Literal["graphs", "flows", "tasks", "exports", "sessions", "schedules"] = "graphs"
    offset: Offset = 0


@tool(ListArguments, READS)
async def list_graphs(call: ToolCall, arguments: ListArguments) -> Result:
    """Find what can be called or reused: deployed graphs with their purpose and contract (the default), flows, tasks,
    exports, drafts or schedules."""
    kind, start = arguments.kind, arguments.offset
    if kind == "sessions":
        await call.workbench.drafts.ready()
    elif kind == "tasks":
        await call.workspace.ports.outside.learn_all()
    listing = LISTINGS[kind](call.workbench, arguments.query)
    shown = listing.ids[start : start + _BEST_MATCHES if arguments.query else None]
    page = page_of_items(map(listing.row, shown), min(_LISTED_BYTES, page_budget(call.workspace.limits.result_bytes)))
    data: dict[str, Any] = {"ok": True, "total": len(listing.ids), kind: page}
    if kind == "schedules" and page:
        data |= await no_server_field(call, "these")
    if listing.problems:
        data["problems"] = listing.problems
    if (end := start + len(page)) < len(listing.ids):
        rest = call_text("list_graphs", kind=kind, query=arguments.query or None, offset=end)
        data["truncated"] = {"cut": [kind], "next_offset": end, "rest": rest}
    return Result(data, "The command `minigraph check` lists every problem")


class ImportArguments(Editing):
    graph_id: Annotated[str | None, Field(description="An exported or deployed graph")] = None
    path: Annotated[str | None, Field(description="Instead: a graph JSON file in the workspace")] = None
    node: Annotated[str | None, Field(description="Copy only this node into the draft")] = None


@tool(ImportArguments, REPLACES)
async def import_graph(call: ToolCall, arguments: ImportArguments) -> Result:
    """Replace the draft with a saved graph, to read or change it."""
    graph_id, path, node = arguments.graph_id, arguments.path, arguments.node
    request: Request
    if path and not graph_id:
        request = ImportFile(path, node)
    elif graph_id and not path:
        request = ImportNode(node, graph_id) if node else ImportGraph(graph_id)
    else:
        raise Problem(
            "bad-argument", "import_graph needs either graph_id or path, and not both", "list_graphs shows the ids."
        )
    echo = f"import {f'node {node}' if node else 'graph'} from {graph_id or path}"
    return edit_result(call, await call.perform(arguments, request, echo))


class ExportArguments(Editing):
    graph_id: str


@tool(ExportArguments, REPLACES)
async def export_graph(call: ToolCall, arguments: ExportArguments) -> Result:
    """Save the draft as exports/ID.json in Mercury's format, and name its root so. Unchecked, and not callable until
    deployed."""
    return edit_result(
        call, await call.perform(arguments, Export(arguments.graph_id), f"export graph as {arguments.graph_id}")
    )


class DeleteArguments(Arguments):
    graph_id: Annotated[str, Field(description="The graph's id, or the session's name")]
    kind: Literal["session", "export", "deployment"]


@tool(DeleteArguments, REPLACES)
async def delete_graph(call: ToolCall, arguments: DeleteArguments) -> Result:
    """Delete for good a session (draft, history and runs) or an export, or a deployment (its versions stay)."""
    name, kind, graphs = arguments.graph_id, arguments.kind, call.workspace.graphs
    folder = graphs.exports if kind == "export" else graphs.deployments
    waiting: dict[str, Any] = {}
    if kind == "deployment":
        from engine.authoring.surface.workflows import left_waiting

        waiting = await left_waiting(call.workbench.runner.workflows, name)
    if (
        await call.workbench.delete_session(name, call.author)
        if kind == "session"
        else folder.delete(file_name_of(name))
    ):
        unsaved = kind == "session" and call.workspace.database.unsaved
        return Result({"ok": True, "deleted": name, "kind": kind} | ({"unsaved": unsaved} if unsaved else {}) | waiting)
    known = [draft.session for draft in call.workbench.drafts.list()] if kind == "session" else ids_in(folder)
    fix = did_you_mean(name, known, "list_graphs shows what there is.")
    if kind == "deployment" and name in ids_in(graphs.examples):
        fix = "It is a shipped example, which stays. A graph deployed under its id hides it."
    raise Problem("unknown-graph", f"The workspace has no {kind} named '{clip(name)}'", fix, status=404)


class DeployArguments(InSession):
    graph_id: Annotated[str | None, Field(description="Default: the root's name")] = None
    as_tool: Annotated[
        bool | None, Field(description="Also offer it as an MCP tool of its own; false withdraws it")
    ] = None
    version: Annotated[int | None, Field(description="Go back to this one; describe_graph lists them")] = None
    force: Annotated[bool, Field(description="Even over a changed file, or if it strands waiting workflows")] = False
    confirm_writes: ConfirmWrites = False


@tool(DeployArguments, RUNS)
async def deploy_graph(call: ToolCall, arguments: DeployArguments) -> Result:
    """Save the draft as graphs/ID.json, callable at once by call_graph and by other graphs. Refused unless root has a
    purpose, there is no error finding, and the graph's saved tests pass."""
    request = Deploy(arguments.graph_id, arguments.as_tool, call.built_in_names, arguments.force, arguments.version)
    reply = await call.perform(arguments, request, "deploy graph")
    findings = [finding.to_json() for finding in reply.findings]
    if reply.problem is not None:
        return failure(reply.problem, findings=findings)
    return Result({"ok": True, **reply.facts, "findings": findings}, call_text("check_graph", session=reply.session))

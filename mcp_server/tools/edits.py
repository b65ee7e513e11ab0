"""One edit at a time."""

from typing import Annotated

from pydantic import Field

from engine.authoring.surface.sessions import Connect, CreateNode, DeleteNode, Disconnect, PatchNode, Undo
from engine.authoring.surface.values import Problem
from mcp_server.tools.arguments import Editing, Object
from mcp_server.tools.replies import edit_result
from mcp_server.tools.results import Result
from mcp_server.tools.tool import ADDS, REPLACES, ToolCall, tool


class NodeArguments(Editing):
    name: str


class CreateArguments(NodeArguments):
    type: Annotated[str, Field(description="A label, such as Provider; behaviour comes from skill")] = "untyped"
    properties: Annotated[Object | None, Field(description='Such as {"skill": "…", "mapping": ["a -> b"]}')] = None


@tool(CreateArguments, ADDS)
async def create_node(call: ToolCall, arguments: CreateArguments) -> Result:
    """Add one node to the draft. Properties keep their JSON types. Like every edit, gives the findings it brought."""
    request = CreateNode(arguments.name, (arguments.type,), arguments.properties or {})
    return edit_result(call, await call.perform(arguments, request, f"create node {arguments.name}"))


class UpdateArguments(NodeArguments):
    type: str | None = None
    properties: Annotated[Object | None, Field(description="Replaces all properties")] = None
    set: Annotated[Object | None, Field(description='By path: {"mapping[1]": "…"} replaces, "mapping[]" appends')] = (
        None
    )
    unset: Annotated[list[str] | None, Field(description="Property paths to remove")] = None
    rename: Annotated[str | None, Field(description="New name; every reference follows")] = None


@tool(UpdateArguments, REPLACES)
async def update_node(call: ToolCall, arguments: UpdateArguments) -> Result:
    """Change one node of the draft. What you leave out stays."""
    types = None if arguments.type is None else (arguments.type,)
    request = PatchNode(
        arguments.name, types, arguments.properties, arguments.set or {}, tuple(arguments.unset or ()), arguments.rename
    )
    if request == PatchNode(arguments.name):
        raise Problem(
            "bad-argument", "update_node was given nothing to change", "Give type, properties, set, unset or rename."
        )
    return edit_result(call, await call.perform(arguments, request, f"update node {arguments.name}"))


@tool(NodeArguments, REPLACES)
async def delete_node(call: ToolCall, arguments: NodeArguments) -> Result:
    """Remove a node and its connections from the draft."""
    return edit_result(call, await call.perform(arguments, DeleteNode(arguments.name), f"delete node {arguments.name}"))


class PairArguments(Editing):
    source: str
    target: str


class ConnectArguments(PairArguments):
    relation: Annotated[str, Field(description="A one-word label; default then")] = "then"


@tool(ConnectArguments, ADDS)
async def connect(call: ToolCall, arguments: ConnectArguments) -> Result:
    """Connect two nodes, so that the walk goes from source to target."""
    source, target, relation = arguments.source, arguments.target, arguments.relation
    echo = f"connect {source} to {target} with {relation}"
    return edit_result(call, await call.perform(arguments, Connect(source, target, relation), echo))


class DisconnectArguments(PairArguments):
    relation: Annotated[str | None, Field(description="Only this label, source to target")] = None


@tool(DisconnectArguments, REPLACES)
async def disconnect(call: ToolCall, arguments: DisconnectArguments) -> Result:
    """Remove the connections between two nodes, in both directions."""
    source, target = arguments.source, arguments.target
    request = Disconnect(source, target, arguments.relation)
    return edit_result(call, await call.perform(arguments, request, f"delete connection {source} and {target}"))


class UndoArguments(Editing):
    steps: Annotated[int, Field(description="Default 1; negative redoes")] = 1


@tool(UndoArguments, REPLACES)
async def undo(call: ToolCall, arguments: UndoArguments) -> Result:
    """Take back the last edits of the draft, and say whose they were and what changed."""
    reply = await call.perform(arguments, Undo(arguments.steps), f"undo {arguments.steps}")
    edit = reply.edit
    return edit_result(
        call, reply, **({"steps": edit.labels, "authors": edit.authors, "changes": edit.summary} if edit else {})
    )

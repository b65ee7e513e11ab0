"""The built-in tools of `serve --production`. One that is not named here is not offered there."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, create_model

from mcp_server.tools import background, inspecting, workflows
from mcp_server.tools.arguments import Arguments, Offset
from mcp_server.tools.results import Result
from mcp_server.tools.tool import READS, Tool, ToolCall, tool


class InspectArguments(Arguments):
    run_id: Annotated[str, Field(description="From list_workflows with a cid, the log, or a failed call's answer")]
    key: Annotated[str | None, Field(description="A state path (model.total) or JSONPath; none: the trace")] = None
    offset: Offset = 0


@tool(InspectArguments, READS)
async def inspect(call: ToolCall, arguments: InspectArguments) -> Result:
    """Show a kept run: how it ended and its trace, or with a key a value from its state."""
    return await inspecting.inspect.handle(call, inspecting.InspectArguments(**dict(arguments)))


def _without_dry_runs(full: Tool[Any], description: str) -> Tool[Any]:
    """The same tool without `session`, which names an author's dry runs."""
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in full.arguments.model_fields.items()}
    del fields["session"]

    async def handle(call: ToolCall, arguments: Arguments) -> Result:
        return await full.handle(call, full.arguments(**dict(arguments)))

    arguments = create_model(full.arguments.__name__, __base__=Arguments, **fields)
    return replace(full, description=description, arguments=arguments, handle=handle)


list_workflows = _without_dry_runs(workflows.list_workflows, workflows.list_workflows.description)
steer_workflow = _without_dry_runs(
    workflows.steer_workflow,
    "Give a person's decision on a write in doubt, then repeat the call: retry sends it again, skip counts it as made. "
    "cancel ends a workflow or a background run.",
)

FOR_CALLERS: list[Tool[Any]] = []  # beside the published graphs
FOR_OPERATOR: list[Tool[Any]] = [*FOR_CALLERS, list_workflows, steer_workflow, background.follow_run, inspect]

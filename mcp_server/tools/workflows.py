"""The tools that show and steer waiting workflows."""

from typing import Annotated, Any, Literal

from pydantic import Field

from mcp_server.decisions import Decider
from mcp_server.tools.arguments import Arguments
from mcp_server.tools.background import no_server_field
from mcp_server.tools.cutting import compact, page_budget, size_of
from mcp_server.tools.replies import call_text
from mcp_server.tools.results import Result
from mcp_server.tools.tool import READS, REPLACES, ToolCall, tool

DryRuns = Annotated[str | None, Field(description="Those of its dry runs")]


class ListArguments(Arguments):
    graph_id: str | None = None
    cid: str | None = None
    state: Literal["waiting", "running", "needs-decision", "finished", "cancelled", "expired"] | None = None
    session: DryRuns = None
    cursor: str | None = None
    background: bool = False


@tool(ListArguments, READS)
async def list_workflows(call: ToolCall, arguments: ListArguments) -> Result:
    """Who waits where. With cid: also the saved model, writes and runs."""
    from engine.authoring.surface import workflows

    runner = call.workbench.runner
    asked, size = arguments.model_dump(), workflows.PAGE_SIZE
    budget = page_budget(call.workspace.limits.result_bytes)
    # Cutting a page would hide rows that the cursor has passed, so a smaller one is asked for instead.
    while True:
        page = await workflows.list_workflows(runner.workflows, runner.history, **asked, size=size)
        rows = next(page[name] for name in ("workflows", "background_runs", "writes") if name in page)
        if size_of(compact(page)) <= budget or len(rows) <= 1:
            break
        size = len(rows) // 2
    if any("wakes" in row for row in rows) and arguments.session is None:
        page |= await no_server_field(call, "these wake-ups")
    if "cursor" in page:
        page["rest"] = call_text(
            "list_workflows", **asked | {"cursor": page["cursor"], "background": arguments.background or None}
        )
    return Result({"ok": True, **page}, "The command `minigraph workflows --json` gives all of it")


class SteerArguments(Arguments):
    graph_id: str | None = None
    cid: str | None = None
    run_id: str | None = None
    action: Literal["retry", "skip", "cancel", "clear"]
    answer: Annotated[Any, Field(description="For skip: the body that the write got")] = None
    status: int | None = None
    write: int | None = None
    index: str | None = None
    session: DryRuns = None


@tool(SteerArguments, REPLACES)
async def steer_workflow(call: ToolCall, arguments: SteerArguments) -> Result:
    """Give a person's decision on a write in doubt, then repeat the call: retry sends it again, skip counts it as made.
    cancel ends it; clear forgets a session's."""
    from engine.authoring.surface import background, workflows

    asked = dict(arguments)
    if (run_id := asked.pop("run_id")) is None:
        steering = workflows.steer_workflow(call.workbench.runner.workflows, **asked)
    else:
        steering = background.steer(call.workbench.durable, run_id.strip(), **asked)
    done = await Decider(call.workspace, call.way_in, call.visitor.name).decide(steering, dict(arguments))
    return Result({"ok": True, **done})

"""Following a run that `call_graph` left in the background."""

from engine.authoring.surface.runs import Launch
from mcp_server.tools.arguments import Arguments
from mcp_server.tools.replies import call_text
from mcp_server.tools.results import Result
from mcp_server.tools.tool import READS, ToolCall, tool

_WAIT_S = 30  # well within what clients allow a tool


class FollowArguments(Arguments):
    run_id: str
    wait_s: int = 0


@tool(FollowArguments, READS)
async def follow_run(call: ToolCall, arguments: FollowArguments) -> Result:
    """A background run's state and answer."""
    from engine.authoring.surface.background import follow

    run_id = arguments.run_id.strip()
    standing = await follow(call.workbench.durable, run_id, arguments.wait_s)
    report = standing.report()
    if not standing.is_settled:
        report["next"] = next_call(run_id)
    elif "decision" in report:
        report["next"] = (
            "Ask a person to find out from that system. Then steer_workflow with this run_id: "
            "skip if the write took effect, retry if it did not, or cancel. Each write in doubt needs a decision."
        )
    if standing.is_settled and any(name.startswith("writes_") for name in report):
        report["every_write"] = call_text("list_workflows", cid=run_id)
    return Result(report, call_text("inspect", run_id=run_id, key="output.body"))


async def start_in_background(call: ToolCall, launch: Launch) -> Result:
    run_id = await call.workbench.durable.start(launch)
    accepted = {"run_id": run_id, "graph_id": launch.program.graph_id, "state": "queued"}
    terms = {"run_id": run_id, "deadline_ms": launch.deadline_ms, "next": next_call(run_id)}
    return Result({"ok": True, "status": 202, "body": accepted, "headers": {}, **terms})


async def no_server_field(call: ToolCall, timers: str) -> dict[str, str]:
    from engine.authoring.surface.background import no_server_for

    warning = await no_server_for(call.workbench.runner, timers)
    return {"no_server": warning} if warning else {}


def next_call(run_id: str) -> str:
    return call_text("follow_run", run_id=run_id, wait_s=_WAIT_S)

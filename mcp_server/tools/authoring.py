"""help, build, command and check_graph: the tools that most graphs need."""

from typing import Annotated, Any

from pydantic import Field

from engine.authoring.surface.graphs import graph_from_json
from engine.authoring.surface.runs import learn_tools, run_unblocking
from engine.authoring.surface.sessions import Build, Load, Reply, command_word, help_text, tool_help
from engine.authoring.surface.values import Problem
from mcp_server.tools.arguments import (
    Arguments,
    ConfirmWrites,
    Editing,
    Headers,
    InSession,
    MockList,
    Model,
    Object,
    Offset,
)
from mcp_server.tools.cutting import page_budget, page_of_items
from mcp_server.tools.replies import call_text, edit_fields, findings_of, rest_of_run
from mcp_server.tools.results import Result
from mcp_server.tools.tool import READS, RUNS, ToolCall, tool


class HelpArguments(Arguments):
    topic: Annotated[
        str, Field(description="A skill, plugin, command, check code, example, `mcp.…` task, `tutorial 1` or `topics`")
    ] = ""


@tool(HelpArguments, READS, name="help")
async def help_tool(call: ToolCall, arguments: HelpArguments) -> Result:
    """Call this first, with no topic: the MiniGraph authoring guide, one page that is enough to write most graphs."""
    rest = f"Read the resource minigraph://guide/{arguments.topic or 'guide'}"
    text = await tool_help(call.workspace, arguments.topic) or help_text(arguments.topic)
    return Result({"ok": True, "text": text}, rest, text_field="text")


class BuildArguments(Editing):
    script: Annotated[str | None, Field(description="create node and connect commands, as help shows")] = None
    graph: Annotated[Object | None, Field(description="Instead of script: a graph in Mercury's JSON format")] = None
    replace: Annotated[
        bool, Field(description="Default true; false applies it to the present draft, so it may also `delete node N`")
    ] = True
    bodies: Annotated[list[Any] | None, Field(description="Request bodies to run, in order, one run each")] = None
    headers: Headers = None
    model: Model = None
    mocks: MockList = None
    confirm_writes: ConfirmWrites = False


@tool(BuildArguments, RUNS)
async def build(call: ToolCall, arguments: BuildArguments) -> Result:
    """Build a whole graph as the session's draft, check it, and run it on sample bodies, in one call. A refused
    script changes nothing; a failed run makes ok false but keeps the draft. Gives each mistake with its fix, and each
    run's output. Read help first. Every tool that takes `session` works on that named draft (default "default");
    edits refuse a stale `if_revision`."""
    if (arguments.script is None) == (arguments.graph is None):
        raise Problem("bad-argument", "build needs either script or graph, and not both", "help shows a script.")
    limits, dialect = call.workspace.limits, call.workspace.config.dialect
    source = graph_from_json(arguments.graph, limits, dialect) if arguments.script is None else arguments.script
    loads = [Load(body, arguments.headers, arguments.model) for body in arguments.bodies or ()]
    reply = await call.perform(arguments, Build(source, arguments.replace, loads), "build")
    data: dict[str, Any] = {"ok": reply.problem is None}
    runs = [record.report() for record in reply.runs]
    if failed := [number for number, run in enumerate(runs, 1) if not run["ok"]]:
        first = runs[failed[0] - 1]
        error = f"The draft was built, but run {', '.join(map(str, failed))} failed. The first: {first['error']}"
        data |= {"code": first["code"], "error": error}
    elif reply.problem is not None:
        data |= reply.problem.to_json()
    data |= edit_fields(call, reply)
    if reply.edit is None:
        return Result(data | {"draft": "unchanged"})
    data |= {"nodes": len(reply.edit.after.nodes), "findings": [finding.to_json() for finding in reply.findings]}
    return Result(data | {"runs": runs} | call.page_of(reply.session), _rest_of_build(reply))


def _rest_of_build(reply: Reply) -> str:
    calls = [call_text("inspect", run_id=record.run_id, key="output") for record in reply.runs[:1]]
    if len(reply.runs) > 1:
        calls.append("likewise with each other run_id")
    if reply.findings or not calls:
        calls.append(call_text("check_graph", session=reply.session))
    return "; ".join(calls)


class CommandArguments(Editing):
    command: str
    confirm_writes: ConfirmWrites = False


@tool(CommandArguments, RUNS)
async def command(call: ToolCall, arguments: CommandArguments) -> Result:
    """Send exactly one Mercury Playground console command (`help commands`) and get Mercury's reply envelope. For
    several edits use build."""
    reply = await call.workbench.session(arguments.session).console(arguments.command, call.options(arguments))
    data = reply.envelope()
    if reply.problem is not None:
        data |= {"code": reply.problem.code, **reply.problem.details}
    if reply.edit is not None:
        data |= edit_fields(call, reply)
    if findings := findings_of(reply):
        data["findings"] = findings
    if warnings := (reply.runs[-1].warnings if reply.runs else reply.warnings):
        data["warnings"] = [warning.to_json() for warning in warnings]
    if reply.runs:
        return Result(data | {"run_id": reply.runs[-1].run_id}, rest_of_run(reply.runs[-1]))
    return Result(data, _rest_of_command(reply))


def _rest_of_command(reply: Reply) -> str:
    """The call that gives in pages what a console command gives at once."""
    match reply.command.split():
        case [verb, key] if command_word(verb) == "inspect":
            return call_text("inspect", key=key, session=reply.session)
        case [_, kind] if kind.lower() in ("graphs", "flows"):
            return call_text("list_graphs", kind=kind.lower())
        case _:
            return call_text("describe_graph", session=reply.session, format="script")


class CheckArguments(InSession):
    graph_id: Annotated[str | None, Field(description="A deployed or exported graph; default: the draft")] = None
    offset: Offset = 0


@tool(CheckArguments, READS)
async def check_graph(call: ToolCall, arguments: CheckArguments) -> Result:
    """Find a graph's mistakes without running it. Each finding has a code, severity, node, line and fix; `help CODE`
    explains it. Errors block deploy_graph."""
    from engine.authoring.surface import analysis

    workspace, graph_id = call.workspace, arguments.graph_id
    graph = workspace.graphs.named(graph_id).graph if graph_id else call.workbench.session(arguments.session).graph
    await learn_tools(workspace, graph)
    found = await run_unblocking(graph, lambda: analysis.check_graph(graph, workspace.environment()))
    counts = {f"{kind}s": sum(each.severity == kind for each in found) for kind in ("error", "warning", "hint")}
    page = page_of_items(
        (each.to_json() for each in found[arguments.offset :]), page_budget(workspace.limits.result_bytes)
    )
    data = {"ok": True, "counts": counts, "findings": page}
    if (end := arguments.offset + len(page)) < len(found):
        rest = call_text("check_graph", graph_id=graph_id, session=arguments.session, offset=end)
        data["truncated"] = {"cut": ["findings"], "next_offset": end, "rest": rest}
    return Result(data)

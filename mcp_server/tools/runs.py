"""The tools that run a graph."""

from time import perf_counter
from typing import Annotated, Any

from pydantic import Field

from engine.authoring.surface.graphs import path_of
from engine.authoring.surface.runs import TRACE_VERSION, entry_of_refusal, error_answer, refuse_if_signed
from engine.authoring.surface.sessions import Execute, Load, Run, RunAfresh, require_structure
from engine.authoring.surface.values import Problem, publish
from mcp_server.tools.arguments import Arguments, Body, ConfirmWrites, Headers, InSession, MockList, Model, Object
from mcp_server.tools.background import start_in_background
from mcp_server.tools.replies import rest_of_run
from mcp_server.tools.results import Result, failure
from mcp_server.tools.tool import REPLACES, RUNS, ToolCall, tool


class InstantiateArguments(InSession):
    body: Body = None
    headers: Headers = None
    model: Model = None


@tool(InstantiateArguments, REPLACES)
async def instantiate_graph(call: ToolCall, arguments: InstantiateArguments) -> Result:
    """Make a fresh instance of the draft with this input, without running it: for execute_node and inspect. run does
    this itself when given a body."""
    if arguments.body is not None:
        require_structure(arguments.body)
    reply = await call.perform(arguments, Load(arguments.body, arguments.headers, arguments.model), "instantiate graph")
    if reply.problem is not None:
        return failure(reply.problem, session=reply.session)
    warnings = [warning.to_json() for warning in reply.warnings]
    return Result({"ok": True, "session": reply.session, **reply.facts, "warnings": warnings})


class RunArguments(InstantiateArguments):
    mocks: MockList = None
    trace: Annotated[bool, Field(description="Also give every step, write and call")] = False
    confirm_writes: ConfirmWrites = False


@tool(RunArguments, RUNS)
async def run(call: ToolCall, arguments: RunArguments) -> Result:
    """Dry-run the draft. With body, headers or model it starts afresh; with none it runs the last instance again, state
    kept. Gives output, the path taken, warnings such as sources with no value, and a run_id for inspect. Calls are real
    unless mocked."""
    load = Load(arguments.body, arguments.headers, arguments.model)
    again = load == Load() and call.workbench.session(arguments.session).instance is not None
    reply = await call.perform(arguments, Run() if again else RunAfresh(load), "run")
    if reply.problem is not None and not reply.runs:
        return failure(reply.problem, session=reply.session)
    record = reply.runs[-1]
    trace = {"trace_version": TRACE_VERSION, "trace": record.events} if arguments.trace else {}
    return Result(record.report() | trace, rest_of_run(record))


class ExecuteArguments(InSession):
    name: str
    mocks: MockList = None
    confirm_writes: ConfirmWrites = False


@tool(ExecuteArguments, RUNS)
async def execute_node(call: ToolCall, arguments: ExecuteArguments) -> Result:
    """Run one node's skill on the instance's present state, without walking on. Gives where it would go and what it
    wrote."""
    reply = await call.perform(arguments, Execute(arguments.name), f"execute {arguments.name}")
    if reply.problem is not None and not reply.runs:
        return failure(reply.problem, session=reply.session)
    record = reply.runs[-1]
    data: dict[str, Any] = {key: value for key, value in record.report().items() if key not in ("output", "path")}
    wrote = {
        event["path"]: event.get("value")
        for event in record.events or ()
        if event["type"] == "write" and "graph" not in event
    }
    alias = record.launch.node or ""
    state = publish(path_of(alias).find(record.state))
    return Result(data | {"exit": record.outcome.exit_path, "wrote": wrote, "state": state}, rest_of_run(record, alias))


class CallArguments(Arguments):
    graph_id: str
    body: Body = None
    headers: Annotated[Object | None, Field(description="x-correlation-id names a workflow to start or resume")] = None
    query: Object | None = None
    background: Annotated[bool, Field(description="Answer 202 at once")] = False
    confirm_writes: Annotated[bool, Field(description="Not needed: approved at deployment")] = False


@tool(CallArguments, RUNS)
async def call_graph(call: ToolCall, arguments: CallArguments) -> Result:
    """Call a deployed graph as POST /api/graph/ID would, and get its status, body and headers."""
    runner, body = call.workbench.runner, {} if arguments.body is None else arguments.body
    began = perf_counter()
    try:
        program = call.workspace.program(arguments.graph_id)
        if call.workspace.is_production:  # elsewhere its user is an author, who could remove the requirement
            refuse_if_signed(program)
        launch = call.marked(runner.deployed_launch(program, body, arguments.headers, arguments.query), "mcp")
        if arguments.background:
            return await start_in_background(call, launch)
    except Problem as problem:
        cid = (arguments.headers or {}).get("x-correlation-id")
        runner.log(entry_of_refusal(arguments.graph_id, cid, "mcp", call.visitor.name, problem, began))
        return failure(problem, status=problem.status, body=error_answer(problem.status, str(problem)).body)
    record = await runner.call(launch, call.watch)
    return Result(record.response_report(), rest_of_run(record, "output.body"))

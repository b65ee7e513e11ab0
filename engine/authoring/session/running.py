"""The commands that make and run an instance."""

from __future__ import annotations

from collections.abc import Callable

from engine.authoring.session.instance import Instance
from engine.authoring.session.reply import Reply, SessionEvent
from engine.authoring.session.requests import Load, Options, RunAfresh
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem
from engine.base.values import publish
from engine.language.commands import DeleteCache, Execute, Instantiate, Run, UploadMock
from engine.language.dialects import Dialect
from engine.language.graph.gate import run_problems
from engine.language.model import RESUME, Graph
from engine.language.paths import find, path_of
from engine.runs.approval import Decision, decide
from engine.runs.record import Launch, RunRecord
from engine.runtime.deadlines import read_ttl
from engine.runtime.run import RunWarning
from engine.runtime.trace import Event, TraceLog

DRY_RUN = "This dry run"
_ABORTED = "Graph traversal aborted"


def instantiate(
    session: SessionState, command: Instantiate | Load, options: Options, reply: Reply, graph: Graph | None = None
) -> Instance:
    session.drop_instance()
    instance = Instance(graph or session.graph, session.workspace, session.settings)
    seeds = command.seeds if isinstance(command, Instantiate) else ()
    instance.seed(seeds)
    if isinstance(command, Load):
        instance.load(command)
    tone = "step" if isinstance(command, Load) else ""
    if made_up := instance.ensure_cid():
        reply.say(f"No business correlation ID given - this dry-run created model.cid = {made_up}", tone)
    ttl_ms = read_ttl(instance.program, find(instance.state.root, "model.ttl"))
    entries = "1 mock entry" if len(seeds) == 1 else f"{len(seeds)} mock entries"
    reply.say(f"Graph instance created. Loaded {entries}, model.ttl = {ttl_ms} ms", tone)
    reply.facts |= {"cid": find(instance.state.root, "model.cid"), "ttl_ms": ttl_ms}
    reply.warnings = _shared_record_warnings(session, instance)
    session.instance, session.last_run = instance, None
    session.describe(instance.draft)
    return instance


def explain_upload(session: SessionState, command: UploadMock, options: Options, reply: Reply) -> None:
    session.require_instance()
    reply.say(f"You may upload JSON payload -> POST /api/mock/{session.name}")


async def delete_cache(session: SessionState, command: DeleteCache, options: Options, reply: Reply) -> None:
    instance = session.require_instance()
    async with instance.turn:
        instance.state.drop(path_of("cache"))
    reply.say("cache cleared")


async def approve(
    session: SessionState, subject: Graph | Instance, options: Options, only: str | None = None
) -> Decision:
    """The decision on a dry run's writes, described with the settings that its `${…}` were or will be filled from."""
    graph, settings = (subject, session.settings) if isinstance(subject, Graph) else (subject.draft, subject.settings)
    return await decide(session.workspace, graph, options.consent, DRY_RUN, options.mocks, only, settings=settings)


async def run(session: SessionState, command: Run, options: Options, reply: Reply) -> None:
    try:
        instance = session.require_instance()
        decision = await approve(session, instance, options)
    except Problem as problem:
        planned = session.instance.program.plan if session.instance else session.workspace.plan(session.graph)
        _abort(reply, problem, planned.dialect)
    else:
        await walk_instance(session, instance, decision, options, reply)


async def run_afresh(session: SessionState, command: RunAfresh, options: Options, reply: Reply) -> None:
    graph = session.graph
    decision = await approve(session, graph, options)
    await walk_instance(session, instantiate(session, command.load, options, reply, graph), decision, options, reply)


async def walk_instance(
    session: SessionState, instance: Instance, decision: Decision, options: Options, reply: Reply
) -> None:
    last_line = len(reply.output) + session.workspace.limits.console_lines

    def narrate(event: Event) -> None:
        if len(reply.output) >= last_line:
            if len(reply.output) == last_line:
                reply.say(
                    session.workspace.limits.exceeded("console_lines", "The rest of the walk is not shown").message
                )
        elif event["type"] == "input.valid":
            reply.say("The input fits the schema", "step")
        elif event["type"] == "node.start":
            reply.say(f"Walk to {event['node']}", "step")
        elif event["type"] == "node.end" and "skill" in event:
            reply.say(f"Executed {event['node']} with skill {event['skill']} in {event['took_ms']:.2f} ms", "step")

    async with instance.turn:
        instance.cancel_leftovers()
        launch = Launch("dry", instance.program, {**instance.state.snapshot(), "output": {}}, options.mocks)
        if problems := run_problems(instance.program.plan):
            launch.refusal = problems[0].again()
            if problems[1:]:
                launch.refusal.details["also"] = list(map(str, problems[1:]))
        record = await _perform(session, instance, launch, decision, options, reply, narrate)
    if record.outcome.problem is not None:
        _abort(reply, record.outcome.problem, instance.program.plan.dialect)
    else:
        reply.show({"output": publish(record.outcome.output)})
        reply.say(f"Graph traversal completed in {record.took_ms:.0f} ms")


async def execute(session: SessionState, command: Execute, options: Options, reply: Reply) -> None:
    instance = session.require_instance()
    node = instance.program.graph.node(command.name)
    if node.skill is None:
        fix = "Only a node with a skill property can be executed; inspect shows this one's data."
        raise Problem("missing-skill", f"{node.alias} has no skill", fix, node=node.alias)
    decision = await approve(session, instance, options, node.alias)
    async with instance.turn:
        instance.cancel_leftovers()
        state = instance.state.snapshot()
        launch = Launch("execute", instance.program, state, options.mocks, marks=instance.marks, node=node.alias)
        record = await _perform(session, instance, launch, decision, options, reply, lambda event: None)
    if record.outcome.problem is not None:
        raise record.outcome.problem
    reply.say(f"node {command.name} run for {record.took_ms:.2f} ms with exit path '{record.outcome.exit_path}'")


async def _perform(
    session: SessionState,
    instance: Instance,
    launch: Launch,
    decision: Decision,
    options: Options,
    reply: Reply,
    narrate: Callable[[Event], None],
) -> RunRecord:
    def listen(event: Event) -> None:
        session.emit(SessionEvent("trace", event))
        if "graph" not in event:
            narrate(event)

    launch.settings, launch.session, launch.losses = dict(session.settings), session.name, instance.losses
    launch.warnings = [*_stale_warnings(session, instance), *_shared_record_warnings(session, instance)]
    execution = session.runner.prepare(launch, decision, TraceLog(session.workspace.limits.trace_events, listen))
    instance.continue_in(execution.walk.state)
    if launch.refusal is None:
        instance.marks = execution.walk.marks
    if options.watch is not None:
        options.watch(execution)
    record = await execution.finish()
    session.settings.update(execution.run.settings.items() - launch.settings.items())
    instance.leftovers = session.runner.let_finish(execution)
    if session.instance is instance:
        session.last_run = record
    else:  # it was replaced during the run
        instance.cancel_leftovers()
    session.runner.history.add(record, session.name)
    reply.runs.append(record)
    return record


def _abort(reply: Reply, problem: Problem, dialect: Dialect) -> None:
    if dialect.one_line_abort:
        reply.fail(problem, f"{_ABORTED}: ")
    else:
        reply.fail(problem)
        reply.say(_ABORTED)


def _stale_warnings(session: SessionState, instance: Instance) -> list[RunWarning]:
    if session.graph.same_as(instance.draft):
        return []
    message = "The draft was edited after this instance was made, and the run did not see those edits"
    return [RunWarning("stale-instance", "", "", message, "Instantiate again, or give run a body.")]


def _shared_record_warnings(session: SessionState, instance: Instance) -> list[RunWarning]:
    """The built-in store keeps dry runs apart. A task of the user's own cannot tell them from real ones."""
    graph_id, config = instance.program.graph_id, session.workspace.config
    plans = (instance.program.plan.of(node) for node in instance.program.graph.nodes.values() if node.skill == RESUME)
    resume = next((plan for plan in plans if plan.server or config.defines_task(plan.text("task"))), None)
    if resume is None or not instance.has_own_cid or graph_id not in session.workspace.graphs.deployed_ids():
        return []
    message = f"This draft is named like the deployed graph {graph_id}, so it consumes that graph's record for this cid"
    return [RunWarning("shared-record", resume.alias, "", message, "Give root another name, or use a cid of your own.")]

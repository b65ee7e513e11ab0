"""The commands that change the draft."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine.authoring.session.origins import after_import, after_rebuild
from engine.authoring.session.reply import Reply, SessionEvent
from engine.authoring.session.requests import Build, Change, ImportFile, ImportGiven, Options, Undo
from engine.authoring.session.running import approve, instantiate, walk_instance
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.language.commands import Disconnect, EditCommand, Export, ImportGraph, ImportNode
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import read_graph
from engine.language.model import Graph, Node
from engine.language.script import read_script
from engine.runs.approval import Decision
from engine.runs.long_work import run_unblocking
from engine.runs.record import RunRecord
from engine.runs.tool_lists import learn_tools
from engine.workspace.graphs import file_name_of, ids_in, save_to
from engine.workspace.storage.authorship import Origins
from engine.workspace.storage.drafts import Edit


async def edit(session: SessionState, command: EditCommand, options: Options, reply: Reply) -> None:
    message = ""

    def apply(graph: Graph) -> Graph:
        nonlocal message
        editor = Editor(graph, session.workspace.limits)
        message = editor.apply(command)
        if isinstance(command, Disconnect) and session.workspace.plan(graph).dialect.disconnect_needs_connection:
            _require_connection(graph, command)
        return editor.graph()

    await _report_new_findings(session, await _commit(session, apply, options, reply), reply)
    reply.say(message)


async def change(session: SessionState, command: Change, options: Options, reply: Reply) -> None:
    edit = await _commit(session, command.apply, options, reply)
    await _report_new_findings(session, edit, reply)
    reply.say(f"Draft now has {len(edit.after.nodes)} nodes and {len(edit.after.connections)} connections")


async def undo(session: SessionState, command: Undo, options: Options, reply: Reply) -> None:
    permit = partial(_require_seen, session, options)
    step = partial(session.drafts.undo, session.name, command.steps, options.if_revision, options.author, permit)
    undone = await _in_turn(session, step, options, reply)
    await _report_new_findings(session, undone, reply)
    names = dict.fromkeys(name or "someone unrecorded" for name in undone.authors)
    what = f"'{undone.labels[0]}'" if len(undone.labels) == 1 else f"{len(undone.labels)} edits"
    verb = "Took back" if command.steps > 0 else "Redid"
    reply.say(f"{verb} {what} by {' and '.join(names)}. Draft is now at revision {undone.revision}")


async def build(session: SessionState, command: Build, options: Options, reply: Reply) -> None:
    from engine.analysis.checks import check_graph

    workspace = session.workspace
    if len(command.loads) > workspace.limits.bodies:
        raise workspace.limits.exceeded("bodies", f"build was given {len(command.loads):,} bodies")
    apply = await run_unblocking(command.source, lambda: _builder(command, workspace.limits))
    decision = Decision()
    if command.loads:
        # Asked before anything changes, because a call that needs an answer is made a second time.
        draft, revision = session.draft
        _require_seen(session, options, draft, built := apply(draft))
        decision = await approve(session, built, options)
        if decision.by == "person" and not command.replace and options.if_revision is None:
            options = replace(options, if_revision=revision)  # what runs must be what the person was asked about
    origins = after_rebuild(options.author, session.sightings.has_seen(options.author)) if command.replace else None
    graph = (await _commit(session, apply, options, reply, origins)).after
    await learn_tools(workspace, graph)
    reply.findings = await run_unblocking(graph, lambda: check_graph(graph, workspace.environment()))
    reply.say(f"Built {len(graph.nodes)} nodes and {len(graph.connections)} connections")
    for load in command.loads:
        await walk_instance(session, instantiate(session, load, options, reply, graph), decision, options, reply)
        if sum(record.written_bytes for record in reply.runs) > workspace.limits.run_bytes:
            raise workspace.limits.exceeded("run_bytes", "The runs of this build are too large together")
        await asyncio.sleep(0)  # a short run never pauses by itself
    _judge_mocks_together(reply.runs)


def _judge_mocks_together(runs: list[RunRecord]) -> None:
    """A mock is unused only if no run used it, and the last run says so."""
    unused = [{each for each in record.warnings if each.code == "unused-mock"} for record in runs]
    for record, own in zip(runs, unused, strict=True):
        dropped = own.difference(own.intersection(*unused) if record is runs[-1] else ())
        record.warnings = [each for each in record.warnings if each not in dropped]


async def import_graph(session: SessionState, command: ImportGraph, options: Options, reply: Reply) -> None:
    await _replace_draft(
        session, session.workspace.graphs.importable(command.graph_id).graph, options, reply, command.graph_id
    )


async def import_given(session: SessionState, command: ImportGiven, options: Options, reply: Reply) -> None:
    await _replace_draft(session, command.graph, options, reply)


async def import_node(session: SessionState, command: ImportNode, options: Options, reply: Reply) -> None:
    graph = session.workspace.graphs.importable(command.graph_id).graph
    await _copy_node(session, graph, command.name, command.graph_id, options, reply)


async def import_file(session: SessionState, command: ImportFile, options: Options, reply: Reply) -> None:
    workspace, path = session.workspace, Path(command.path)
    inside = path.is_absolute() and path.is_relative_to(workspace.root)
    raw = workspace.ports.read_file(str(path.relative_to(workspace.root)) if inside else command.path)
    if raw is None:
        fix = f"Give a path relative to the workspace, {workspace.root}."
        raise Problem("unknown-file", f"There is no file '{clip(command.path)}'", fix)
    graph = read_graph(raw, command.path, workspace.limits, workspace.config.dialect)
    if command.node is None:
        await _replace_draft(session, graph, options, reply, path.stem)
    else:
        await _copy_node(session, graph, command.node, command.path, options, reply)


async def export(session: SessionState, command: Export, options: Options, reply: Reply) -> None:
    graph_id, exports = command.graph_id, session.workspace.graphs.exports
    file_name = file_name_of(graph_id)

    def name_and_save(graph: Graph) -> Graph:
        root = graph.find("root")
        may_be_this = root is None or root.properties.get("name") == graph_id
        if root is not None and session.workspace.plan(graph).dialect.unnamed_export_overwrites:
            may_be_this |= not root.text("name")
        if not may_be_this and graph_id in ids_in(exports):
            fix = f"Choose another name. To overwrite it, set name={graph_id} on root first."
            raise Problem("export-exists", f"exports/{file_name} already holds another graph", fix)
        if root is None or root.properties.get("name") != graph_id:
            root = root or Node("root", ("root",), {})
            editor = Editor(graph, session.workspace.limits)
            editor.put_node(Node(root.alias, root.types, {**root.properties, "name": graph_id}))
            _require_seen(session, options, graph, editor.graph())  # before the file is written
            graph = editor.graph()
        save_to(exports, graph_id, graph)  # inside the edit, so that a failure leaves the draft as it was
        return graph

    if (await _commit(session, name_and_save, options, reply)).before.find("root") is None:
        reply.say("Root node created because it does not exist")
    path = reply.facts["path"] = str(exports.path(file_name))
    reply.say(f"Graph exported to {path}\nDescribed in /api/graph/model/{graph_id}/{os.urandom(4).hex()}")


def _require_connection(graph: Graph, command: Disconnect) -> None:
    first, second = command.source.lower(), command.target.lower()
    if (first, second) not in graph.connections and (second, first) not in graph.connections:
        message = f"{command.source} has no connections with {command.target}"
        raise Problem("no-connection", message, "`list connections` shows the ones that there are.")


def _builder(command: Build, limits: Limits) -> Callable[[Graph], Graph]:
    source = command.source
    if isinstance(source, Graph):
        return lambda draft: source if command.replace else _merged(draft, source, limits)
    commands, mistakes = read_script(source, limits)
    if not commands:  # it would silently empty the draft
        mistakes.refuse()
        raise Problem(
            "bad-command", "The script holds no command", "Start with 'create node root'; help shows a script."
        )

    def scripted(start: Graph) -> Graph:
        editor = Editor(start, limits)
        editor.apply_script(commands, mistakes)
        return editor.graph()

    if not command.replace:
        return scripted
    built = scripted(Graph())
    return lambda draft: built


def _merged(draft: Graph, added: Graph, limits: Limits) -> Graph:
    editor = Editor(draft, limits)
    for node in added.nodes.values():
        editor.put_node(node)
    for connection in added.connections.values():
        editor.put_connection(connection)
    return editor.graph()


async def _replace_draft(session: SessionState, graph: Graph, options: Options, reply: Reply, named: str = "") -> None:
    from engine.analysis.checks import check_graph

    origins = await run_unblocking(graph, lambda: after_import(session.workspace, graph, named))
    await _commit(session, lambda draft: graph, options, reply, origins)
    if session.instance is not None:
        session.drop_instance()
        reply.say("Graph instance cleared")
    await learn_tools(session.workspace, graph)
    reply.findings = await run_unblocking(graph, lambda: check_graph(graph, session.workspace.environment()))
    reply.say("Graph model imported as draft")


async def _copy_node(
    session: SessionState, source: Graph, name: str, origin: str, options: Options, reply: Reply
) -> None:
    node = source.find(name)
    if node is None:
        known = (each.alias for each in source.nodes.values())
        fix = did_you_mean(name, known, "Name one of that graph's nodes, or import all of it.")
        raise Problem("unknown-node", f"{clip(origin)} has no node named '{clip(name)}'", fix)
    copied = await _commit(
        session, lambda draft: _merged(draft, _alone(node), session.workspace.limits), options, reply
    )
    await _report_new_findings(session, copied, reply)
    reply.say(f"node {name} {'overwritten by node' if copied.before.find(name) else 'imported'} from {origin}")


def _alone(node: Node) -> Graph:
    return Graph({node.key: node})


async def _commit(
    session: SessionState,
    apply: Callable[[Graph], Graph],
    options: Options,
    reply: Reply,
    origins: Callable[[Origins], Origins] | None = None,
) -> Edit:
    def checked(draft: Graph) -> Graph:
        _require_seen(session, options, draft, changed := apply(draft))
        return changed

    label = clip(reply.command.partition("\n")[0])
    step = partial(session.drafts.edit, session.name, checked, label, options.if_revision, options.author, origins)
    return await _in_turn(session, step, options, reply)


def _require_seen(session: SessionState, options: Options, before: Graph, after: Graph) -> None:
    """A client that names the present revision says by that that it knows the draft."""
    if options.if_revision is None:
        session.sightings.require_seen(options.author, before, after)


async def _in_turn(session: SessionState, step: Callable[[], Edit], options: Options, reply: Reply) -> Edit:
    def noted() -> Edit:
        """In the same turn, so that a client's next edit finds this one known."""
        session.sightings.edited(options.author, done := step())
        return done

    done = reply.edit = await session.drafts.in_turn(noted)
    if done.changed:
        session.emit(SessionEvent("draft", done.revision))
    return done


async def _report_new_findings(session: SessionState, done: Edit, reply: Reply) -> None:
    from engine.analysis.checks import new_findings

    if done.changed:
        await learn_tools(session.workspace, done.after)
        environment = session.workspace.environment()
        reply.findings = await run_unblocking(done.after, lambda: new_findings(done.before, done.after, environment))

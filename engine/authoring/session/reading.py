"""The commands that change nothing."""

from __future__ import annotations

import json
import os
from datetime import UTC, datetime

from engine.authoring.help import help_text
from engine.authoring.session.reply import Reply
from engine.authoring.session.requests import Options
from engine.authoring.session.state import SessionState
from engine.authoring.tool_help import tool_help
from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value, publish
from engine.language import commands
from engine.language.graph import views
from engine.language.paths import find
from engine.workspace.listing import deployed_entries


def look_up(root: dict[str, Value], key: str, limits: Limits) -> Value:
    """What a path or a JSONPath finds in a state. Use it before the state is next written."""
    if not key.startswith("$"):
        return find(root, key)
    from engine.language.jsonpath import find_all

    matches = find_all(key, root, limits)
    return matches if len(matches) > 1 else matches[0] if matches else None


def inspect(session: SessionState, command: commands.Inspect, options: Options, reply: Reply) -> None:
    state = session.require_instance().state
    try:
        value = look_up(state.root, command.key, state.limits)
    except Problem as problem:
        if problem.code != "bad-mapping":
            raise
        value = None
    reply.show({"inspect": command.key, "outcome": {} if value is None else publish(value)})


def seen(session: SessionState, command: commands.Seen, options: Options, reply: Reply) -> None:
    names = [step.alias for step in session.require_instance().marks.visited]
    names.sort(key=lambda name: (name != "root", name == "end", name))
    reply.say(f"Total {len(names)} {'node' if len(names) == 1 else 'nodes'} have been seen")
    reply.show(names)


def edit_node(session: SessionState, command: commands.EditNode, options: Options, reply: Reply) -> None:
    reply.say(views.edit_text(session.graph.node(command.name)))


def describe_node(session: SessionState, command: commands.DescribeNode, options: Options, reply: Reply) -> None:
    reply.show(publish(views.describe_node(session.graph, command.name)))


def describe_connection(
    session: SessionState, command: commands.DescribeConnection, options: Options, reply: Reply
) -> None:
    reply.say(views.describe_connection(session.graph, command.source, command.target))


def describe_graph(session: SessionState, command: commands.DescribeGraph, options: Options, reply: Reply) -> None:
    if command.graph_id is not None:
        from engine.authoring.graph_documents import console_contract  # start-up needs no analysis

        file = session.workspace.graphs.deployed(command.graph_id)
        graph = file.graph if file.problems else file.program().graph
        reply.say(console_contract(session.workspace, file.graph_id, graph))
        return
    session.describe(session.graph)
    count = len(session.graph.nodes)
    address = f"/api/graph/model/{session.name}/{os.urandom(4).hex()}"
    reply.say(f"Graph with {count} {'node' if count == 1 else 'nodes'} described in {address}")


def list_things(session: SessionState, command: commands.ListThings, options: Options, reply: Reply) -> None:
    if command.kind == "nodes":
        reply.say(views.list_nodes(session.graph))
    elif command.kind == "connections":
        reply.say(views.list_connections(session.graph))
    elif command.kind == "graphs":
        purposes = {entry.graph_id: entry.purpose for entry in deployed_entries(session.workspace)}
        lines = [f"{graph_id} - {purpose}" if purpose else graph_id for graph_id, purpose in purposes.items()]
        hint = "`describe graph ID` shows what one takes and gives"
        reply.say("\n".join(["Deployed graphs:", *lines, f"Total {len(lines)} graph models", hint]))
    else:
        flows = session.workspace.flows
        lines = [f"{flow.id} - {flow.description}" for flow in flows.loaded().values()]
        reply.say("\n".join(["Flows:", *lines, f"Total {len(lines)} flows"]))
        if problems := flows.problems():
            reply.say("\n".join(["Flows with problems:", *map(str, problems)]))


async def show_help(session: SessionState, command: commands.Help, options: Options, reply: Reply) -> None:
    reply.say(await tool_help(session.workspace, command.topic) or help_text(command.topic))


def session_status(session: SessionState, command: commands.SessionCommand, options: Options, reply: Reply) -> None:
    if command.action != "show":
        fix = "Send it on the Playground's WebSocket. With MCP, name the session in each call instead."
        raise Problem("socket-only", f"`session {command.action}` is only for a Playground console", fix)
    since = datetime.fromtimestamp(session.started_ms / 1000, UTC).isoformat(timespec="seconds")
    primary = f"subscribed to {session.subscribed_to}\n" if session.subscribed_to else ""
    subscribers = f"subscribed by {json.dumps(session.subscribers)}\n" if session.subscribers else ""
    reply.say(f"Session {session.name} started since {since}\n{primary}{subscribers}")

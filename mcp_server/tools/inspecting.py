"""Looking at a state, a past run or a graph."""

import asyncio
import json
import shlex
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import Field

from engine.authoring.surface.graphs import NAME, Graph, describe_node, edit_text, first_key, graph_to_json, to_script
from engine.authoring.surface.runs import (
    TRACE_VERSION,
    RunRecord,
    explain_absence,
    learn_tools,
    not_kept,
    run_unblocking,
)
from engine.authoring.surface.sessions import look_up
from engine.authoring.surface.values import Problem, Value, clip, publish
from mcp_server import DEFAULT_PORT, LOOPBACK
from mcp_server.tools.arguments import InSession, Offset
from mcp_server.tools.cutting import page_budget, page_of_items, page_of_text
from mcp_server.tools.replies import call_text
from mcp_server.tools.results import Result
from mcp_server.tools.tool import READS, ToolCall, tool

_NODES_NAMED = 60
_VERSIONS_WAIT_S = 3


class InspectArguments(InSession):
    key: Annotated[str | None, Field(description="A state path (model.total) or JSONPath; none: the run's trace")] = (
        None
    )
    run_id: Annotated[str | None, Field(description="A past run; default: the session's instance")] = None
    offset: Offset = 0


@tool(InspectArguments, READS)
async def inspect(call: ToolCall, arguments: InspectArguments) -> Result:
    """Read a value from the state after a run, with the node and line that wrote it, or the nearest keys if it is
    absent. With no key, gives the run's trace."""
    session = call.workbench.session(arguments.session)
    record = await call.workbench.runner.history.traced(arguments.run_id) if arguments.run_id else session.last_run
    if arguments.key is None:
        if record is None:
            raise Problem("unknown-run", "This session has no run to show", "Run the graph, or give a key or a run_id.")
        if record.events is None:
            raise not_kept(record, "trace", call.workspace.limits)
        about = {key: value for key, value in record.report().items() if key not in ("ok", "output")}
        version = record.events[0].get("version", TRACE_VERSION) if record.events else TRACE_VERSION
        data = {"ok": True, "run_id": record.run_id, "trace_version": version}
        data |= {} if arguments.offset else {"run": about} | _gaps(record)
        return _paged(call, "inspect", arguments, data, "trace", record.events)
    root = record.state if record and arguments.run_id else session.require_instance().state.root
    value = look_up(root, arguments.key, call.workspace.limits)
    if record and f"state.{first_key(arguments.key.removeprefix('$.'))}" in record.missing:
        raise not_kept(record, arguments.key, call.workspace.limits)
    if value is None:
        reason, near = explain_absence(root, arguments.key)
        return Result(
            {"ok": True, "key": arguments.key, "found": False, "reason": reason, "nearest": near} | _gaps(record)
        )
    data = {"ok": True, "key": arguments.key, "found": True} | _writer(record, arguments.key) | _gaps(record)
    return _paged(call, "inspect", arguments, data, "value", publish(call.workspace.masker.mask(value)))


def _gaps(record: RunRecord | None) -> dict[str, Any]:
    return {"not_kept": list(record.missing[:_NODES_NAMED])} if record and record.missing else {}


def _writer(record: RunRecord | None, key: str) -> dict[str, Any]:
    written = record.log.last_write(key) if record and record.log else None
    if written is None:
        return {}
    path, site = written
    return {"written_by": {"node": site.node, "path": path} | ({"line": site.line} if site.line else {})}


class DescribeArguments(InSession):
    graph_id: Annotated[str | None, Field(description="A deployed or exported graph; default: the draft")] = None
    node: Annotated[str | None, Field(description="Only this node")] = None
    format: Literal["summary", "script", "json", "mermaid", "diff"] = "summary"
    version: Annotated[int | None, Field(description="For diff: against this version")] = None
    offset: Offset = 0


@tool(DescribeArguments, READS)
async def describe_graph(call: ToolCall, arguments: DescribeArguments) -> Result:
    """Show a graph: a summary of its inputs, outputs, effects and portability (the default), or the whole as a build
    script, as Mercury's JSON or as a Mermaid picture. diff compares the draft with graph_id (default: its own):
    lines, contract, effects, and the answers that change."""
    data: dict[str, Any] = {"ok": True}
    if arguments.format == "diff":
        return await _diff(call, arguments)
    if arguments.version is not None:
        raise Problem("bad-argument", "version goes only with format=diff", "Add that, or leave version out.")
    if arguments.graph_id:
        graph = call.workspace.graphs.named(arguments.graph_id).graph
        data["graph_id"] = arguments.graph_id
        if arguments.format == "summary" and not arguments.node:
            data |= await _versions(call, arguments.graph_id)
    else:
        graph, about = _look_at_draft(call, arguments.session)
        data |= about
    if arguments.node or arguments.format == "summary":  # these show effects
        await learn_tools(call.workspace, graph)
    whole = call_text("describe_graph", graph_id=arguments.graph_id, session=arguments.session, format="script")
    if arguments.node:
        return Result(data | _node_view(call, graph, arguments.node), whole)
    if arguments.format == "summary":
        return Result(data | await run_unblocking(graph, lambda: _summary(call, graph, arguments.graph_id)), whole)
    if arguments.format == "json":
        return _graph_page(call, arguments, data, graph)
    if arguments.format == "mermaid":
        from engine.authoring.surface.pictures import to_mermaid

        chart = to_mermaid(graph, call.workspace.masker.text, call.workspace.config.dialect)
        return _paged(call, "describe_graph", arguments, data, "mermaid", chart)
    script, losses = to_script(graph)
    return _paged(
        call, "describe_graph", arguments, data | ({"loses": losses[:20]} if losses else {}), "script", script
    )


def _look_at_draft(call: ToolCall, name: str) -> tuple[Graph, dict[str, Any]]:
    """Whatever the format, the reply shows what others have changed, and so the client has now seen that."""
    session = call.workbench.session(name)
    draft, changes = session.draft, call.changes_by_others(name)
    session.saw(call.author, draft)
    return draft.graph, {"session": name, "revision": draft.revision} | call.page_of(name) | changes


async def _diff(call: ToolCall, arguments: DescribeArguments) -> Result:
    """The offset counts the nodes that changed. The answers come with the first page."""
    from engine.authoring.surface.review import review_draft

    await call.workbench.drafts.ready()
    session = call.workbench.session(arguments.session)
    review = await review_draft(session, arguments.graph_id, arguments.version, call.author)
    found = review.to_json()
    nodes = [each for each in found.pop("nodes") if (arguments.node or each["node"]).lower() == each["node"].lower()]
    if "tests" in found:
        found["tests"]["cases"] = [case for case in found["tests"]["cases"] if not case["passed"]]
    data = {"ok": True} | _look_at_draft(call, arguments.session)[1]
    data |= {"graph_id": review.graph_id} if arguments.offset else found | await _versions(call, review.graph_id)
    result = _paged(call, "describe_graph", arguments, data, "nodes", nodes)
    result.rest = f"The command `minigraph diff --session {shlex.quote(session.name)}` gives all of it"
    return result


async def _versions(call: ToolCall, graph_id: str) -> dict[str, Any]:
    from engine.authoring.surface.versions import versions_of

    if not call.workspace.graphs.deployments.has(f"{graph_id}.json"):
        return {}
    try:  # a graph file can be described while the database is locked or damaged
        async with asyncio.timeout(_VERSIONS_WAIT_S):
            versions = await versions_of(call.workspace, graph_id)
    except (Problem, TimeoutError) as error:
        return {"versions_unknown": str(error) or "The database is busy. Ask again."}
    listed = [{key: value for key, value in each.items() if value and key != "deployed_ms"} for each in versions]
    return {"versions": listed} if listed else {}


def _summary(call: ToolCall, graph: Graph, graph_id: str | None) -> dict[str, Any]:
    from engine.authoring.surface.analysis import contract_of, effects_of, signature_facts
    from engine.authoring.surface.portability import portability_of

    names = sorted(node.alias for node in graph.nodes.values())
    effects = effects_of(graph, call.workspace.callees())
    origin = (call.playground_url or f"http://{LOOPBACK}:{DEFAULT_PORT}").rstrip("/")
    portability = portability_of(call.workspace, graph, graph_id, effects, origin)
    return {
        "purpose": graph.root_text("purpose"),
        "node_count": len(names),
        "connection_count": len(graph.connections),
        "nodes": names if len(names) <= _NODES_NAMED else [*names[:_NODES_NAMED], "…"],
        "contract": contract_of(call.workspace.plan(graph)).to_json(),
        "effects": effects.to_json(),
        **({"webhook_signature": signature} if (signature := signature_facts(graph)) else {}),
    } | ({"portability": portability} if portability else {})


def _node_view(call: ToolCall, graph: Graph, name: str) -> dict[str, Any]:
    from engine.authoring.surface.analysis import effects_of

    node = graph.node(name)
    effects = effects_of(graph, call.workspace.callees(), only=node.alias)
    return {**publish(describe_node(graph, name)), "script": edit_text(node), "effects": effects.to_json()}


def _graph_page(call: ToolCall, arguments: DescribeArguments, data: dict[str, Any], graph: Graph) -> Result:
    """The offset counts nodes, then connections."""
    file = graph_to_json(graph)
    result = _paged(call, "describe_graph", arguments, data, "graph", file["nodes"] + file["connections"])
    parts = result.data["graph"]
    nodes = max(0, len(file["nodes"]) - arguments.offset)
    result.data["graph"] = {"nodes": parts[:nodes], "connections": parts[nodes:]}
    return result


def _paged(
    call: ToolCall,
    name: str,
    arguments: InspectArguments | DescribeArguments,
    data: dict[str, Any],
    key: str,
    whole: Value,
) -> Result:
    """As much of `whole` as fits, from the offset: characters of text, items of a list, entries of a map."""
    if not isinstance(whole, str | list | dict):
        return Result(data | {key: whole})
    start, budget = min(arguments.offset, len(whole)), page_budget(call.workspace.limits.result_bytes, data)
    if isinstance(whole, str):
        page: Value = page_of_text(whole[start:], budget)
    elif isinstance(whole, list):
        page = page_of_items(islice(whole, start, None), budget)
    else:
        page = dict(page_of_items(islice(whole.items(), start, None), budget))
    data = data | {key: page}
    if (end := start + len(page)) < len(whole):
        rest = call_text(name, **arguments.model_dump(exclude_defaults=True) | {"offset": end})
        data["truncated"] = {"cut": [key], "total": len(whole), "next_offset": end, "rest": rest}
    # One item may be too large by itself.
    if isinstance(arguments, InspectArguments) and arguments.key and page and not isinstance(page, str):
        inner = f"{arguments.key}[{start}]" if isinstance(page, list) else _key_under(arguments.key, next(iter(page)))
        return Result(
            data, call_text(name, **arguments.model_dump(exclude_defaults=True) | {"key": inner, "offset": None})
        )
    return Result(data, 'describe_graph with format="script" gives long text in pages')


def _key_under(parent: str, name: str) -> str:
    """A path cannot spell a name such as `report.txt`, and a JSONPath can."""
    if NAME.fullmatch(name):
        return f"{parent}.{clip(name)}"
    query = parent if parent.startswith("$") else f"$.{parent}"
    return f"{query}[{json.dumps(clip(name), ensure_ascii=False)}]"

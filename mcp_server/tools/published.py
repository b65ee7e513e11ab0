"""Deployed graphs as MCP tools."""

from __future__ import annotations

from itertools import chain, islice
from typing import Any

import mcp_types as types

from engine.authoring.surface.graphs import find
from engine.authoring.surface.runs import RunRecord
from engine.authoring.surface.tools import published_graphs
from engine.authoring.surface.values import Problem, clip, without_nulls
from engine.authoring.surface.workspace import GraphFile, Workspace, stamps_in
from mcp_server.tools import TOOLS
from mcp_server.tools.arguments import decoded, unknown_argument
from mcp_server.tools.replies import rest_of_run
from mcp_server.tools.results import Result
from mcp_server.tools.tool import ToolCall

_DESCRIPTION_LENGTH = 1_500
_VIOLATIONS_SHOWN = 5
_WAITS = " It may pause to wait for someone: then call it again with the correlation_id it gave, to go on."
_CID_SCHEMA = {"type": "string", "description": "To continue a paused call: the correlation_id that it gave"}


class PublishedTool:
    """The body's fields are the arguments. What else a call needs goes beside them, under names that are free."""

    def __init__(self, name: str, file: GraphFile, workspace: Workspace, can_inspect: bool) -> None:
        from engine.authoring.surface.analysis import contract_of, effects_of
        from engine.authoring.surface.tools import body_schema

        self.name = name
        self.file = file
        self._can_inspect = can_inspect
        self._effects = effects_of(file.graph, workspace.callees())
        self._body = body_schema(workspace.plan(file.graph), _good_bodies(workspace, file.graph_id))
        self._is_flat = self._body.get("type") == "object"
        self._properties = dict(self._body.get("properties", {})) if self._is_flat else {"body": self._body}
        read = [field.path for field in contract_of(workspace.plan(file.graph)).inputs]
        self._is_open = self._is_flat and self._body.get("additionalProperties", "input.body" in read) is not False
        self._headers = self._add_argument("headers", _text_fields(read, "input.header"))
        self._query = self._add_argument("query", _text_fields(read, "input.query"))
        self._cid = self._add_argument("correlation_id", _CID_SCHEMA if self._effects.suspends else None)

    def listing(self) -> types.Tool:
        effects, graph = self._effects, self.file.graph
        # A resumed call brings other fields than the first, so nothing is required of every call.
        required = [] if effects.suspends else self._body.get("required", []) if self._is_flat else ["body"]
        schema = {"type": "object", "properties": self._properties} | ({"required": required} if required else {})
        hints = types.ToolAnnotations(
            read_only_hint=effects.effect in ("none", "read"),
            destructive_hint=any(node.effect == "write" for node in effects.nodes.values()),
            idempotent_hint=not effects.single_shot,
            open_world_hint=effects.open_world,
        )
        description = clip(graph.root_text("purpose"), _DESCRIPTION_LENGTH)
        description = description.rstrip(".") + "." + _WAITS if effects.suspends else description
        return types.Tool(name=self.name, description=description, input_schema=schema, annotations=hints)

    async def call(self, call: ToolCall, arguments: dict[str, Any]) -> Result:
        given = self._cleaned(arguments, call.workspace)
        headers, query, cid = (
            given.pop(name, None) if name else None for name in (self._headers, self._query, self._cid)
        )
        self._validate(given, {self._headers: headers, self._query: query, self._cid: cid}, resuming=cid is not None)
        body = given if self._is_flat else given.get("body", {})
        headers = (headers or {}) | ({"x-correlation-id": cid} if cid else {})
        runner = call.workbench.runner
        record = await runner.call(runner.deployed_launch(self.file.program(), body, headers, query), call.watch)
        data = record.response_report()
        if self._effects.suspends:
            data |= {"suspended": _has_paused(record), "correlation_id": find(record.state, "model.cid")}
        if self._can_inspect:
            return Result(data, rest_of_run(record, "output.body"))
        return Result({key: value for key, value in data.items() if key != "run_id"})

    def _add_argument(self, name: str, schema: dict[str, Any] | None) -> str | None:
        if schema is None:
            return None
        while name in self._properties:
            name = f"call_{name}"
        self._properties[name] = schema
        return name

    def _cleaned(self, arguments: dict[str, Any], workspace: Workspace) -> dict[str, Any]:
        cleaned = {}
        for name, value in arguments.items():
            schema = self._properties.get(name)
            if schema is None and not self._is_open:
                raise unknown_argument(self.name, name, self._properties)
            kind = schema.get("type") if isinstance(schema, dict) else None
            kinds = {kind} if isinstance(kind, str) else set(kind or ())
            takes_text = not kinds or "string" in kinds
            if value is not None and not (value == "" and (name == self._cid or not takes_text)):
                is_structure = not takes_text and bool(kinds & {"object", "array"})
                cleaned[name] = without_nulls(decoded(value, {}, workspace.limits) if is_structure else value)
        return cleaned

    def _validate(self, given: dict[str, Any], added: dict[str | None, Any], resuming: bool) -> None:
        from engine.authoring.surface.tools import violations

        whole = self._body if self._is_flat else {"properties": {"body": self._body}, "required": ["body"]}
        schema = {key: value for key, value in whole.items() if not (resuming and key == "required")}
        extras = {name: value for name, value in added.items() if name and value is not None}
        every = chain(violations(schema, given), violations({"properties": self._properties}, extras))
        if found := list(islice(every, _VIOLATIONS_SHOWN)):
            message = f"{self.name} was not run: {'; '.join(found)}"
            raise Problem("bad-argument", message, f"See the schema of {self.name}.")


class Published:
    """The workspace's published graphs, read again whenever a file that shapes them has changed."""

    def __init__(self, workspace: Workspace, can_inspect: bool) -> None:
        self._workspace = workspace
        self._can_inspect = can_inspect
        self._files_seen: object = None
        self._tools: dict[str, PublishedTool] = {}
        self.problems: dict[str, Problem] = {}  # by tool name, for those that cannot be offered

    def tools(self) -> dict[str, PublishedTool]:
        if (files := self._stamps()) != self._files_seen:
            self._files_seen, self._tools, self.problems = files, {}, {}
            for name, file in published_graphs(self._workspace, TOOLS).items():
                try:
                    self._tools[name] = PublishedTool(name, file, self._workspace, self._can_inspect)
                except Problem as problem:
                    self.problems[name] = problem
        return self._tools

    def _stamps(self) -> object:
        workspace = self._workspace
        return workspace.graphs, [stamps_in(workspace.root / name) for name in ("graphs", "flows", "graph-tests")]


def _good_bodies(workspace: Workspace, graph_id: str) -> list[Any]:
    from engine.authoring.surface.testing import successful_bodies

    try:
        return successful_bodies(workspace, graph_id)
    except Problem:
        return []  # test_graph and deploy_graph report an unreadable file; the tool works without it


def _text_fields(paths: list[str], under: str) -> dict[str, Any] | None:
    if not any(path == under or path.startswith(f"{under}.") for path in paths):
        return None
    names = [path.removeprefix(f"{under}.") for path in paths if path.startswith(f"{under}.")]
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}}


def _has_paused(record: RunRecord) -> bool:
    """Whether the graph, or one that it called, has just saved a record."""
    calls = record.journal.calls.values() if record.journal else ()
    saved = "suspend" in record.path or any(call.node == "suspend" for call in calls)
    return saved and record.outcome.problem is None

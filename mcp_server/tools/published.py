"""Deployed graphs as MCP tools."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, TypeVar

import mcp_types as types

from engine.authoring.surface.graphs import find
from engine.authoring.surface.production import callers_report
from engine.authoring.surface.runs import RunRecord, refuse_if_signed
from engine.authoring.surface.values import Limits, Problem, clip, parse_json, without_nulls
from engine.authoring.surface.workspace import GraphFile, Workspace
from mcp_server.tools.arguments import decoded, unknown_argument
from mcp_server.tools.client_schemas import fitting_keys, for_argument, types_of, with_note
from mcp_server.tools.replies import rest_of_run
from mcp_server.tools.results import Result
from mcp_server.tools.tool import ToolCall

T = TypeVar("T")

_DESCRIPTION_LENGTH = 1_500
_VIOLATIONS_SHOWN = 5
_WAITS = " It may pause to wait for someone: then call it again with the correlation_id it gave, to go on."
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,20})?(?:[eE][-+]?[0-9]{1,2})?")
_FORBIDDEN: dict[str, Any] = {"not": {}}
_CID_SCHEMA = {"type": "string", "description": "To continue a paused call: the correlation_id that it gave"}


class PublishedTool:
    """The body's fields are the arguments. What else a call needs goes beside them, under names that are free."""

    def __init__(self, name: str, file: GraphFile, workspace: Workspace, can_inspect: bool) -> None:
        from engine.authoring.surface.analysis import contract_of, effects_of
        from engine.authoring.surface.tools import body_schema, filled_in, sampled_types

        self.name = name
        self.file = file
        self._can_inspect = can_inspect
        self._inputs = _Inputs()
        watched, callees, plan = self._inputs.watched, workspace.callees(), workspace.plan(file.graph)
        flow, task_effect = watched(partial(_flow, workspace)), watched(callees.task_effect)
        callees = replace(callees, graph=watched(callees.graph), flow=flow, task_effect=task_effect)
        self._effects = effects_of(file.graph, callees)
        self._body = body_schema(plan, watched(partial(_good_bodies, workspace))(file.graph_id))
        self._is_flat = self._body.get("type") == "object"
        read = [field.path for field in contract_of(plan).inputs]
        self._is_open = self._is_flat and self._body.get("additionalProperties", "input.body" in read) is not False
        shown = filled_in(self._body, sampled_types(file.graph), every_field=self._is_open)
        self._properties = dict(shown.get("properties", {})) if self._is_flat else {"body": shown}
        self._headers = self._add_argument("headers", _text_fields(read, "input.header"))
        self._query = self._add_argument("query", _text_fields(read, "input.query"))
        self._cid = self._add_argument("correlation_id", _CID_SCHEMA if self._effects.suspends else None)
        self._keys = fitting_keys(self._properties)  # under which the arguments are listed
        self._names = {key: name for name, key in self._keys.items()}
        self._listed = {name: for_argument(schema) for name, schema in self._properties.items()}

    def is_current(self) -> bool:
        """Whether its tests, and the graphs, flows and tasks that it calls, are as they were."""
        return self._inputs.are_unchanged()

    @cached_property
    def listing(self) -> types.Tool:
        effects, graph = self._effects, self.file.graph
        # A resumed call brings other fields than the first, so nothing is required of every call.
        required = [] if effects.suspends else self._body.get("required", []) if self._is_flat else ["body"]
        properties = {
            key: self._listed[name] if key == name else with_note(self._listed[name], f"The field {clip(name, 200)}")
            for name, key in self._keys.items()
            if self._properties[name] != _FORBIDDEN
        }
        required = [self._keys[name] for name in required if name in self._keys]
        schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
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
        refuse_if_signed(program := self.file.program())
        given = self._cleaned(arguments, call.workspace)
        headers, query, cid = (
            given.pop(name, None) if name else None for name in (self._headers, self._query, self._cid)
        )
        self._validate(given, {self._headers: headers, self._query: query, self._cid: cid}, resuming=cid is not None)
        body = given if self._is_flat else given.get("body", {})
        headers = (headers or {}) | ({"x-correlation-id": cid} if cid else {})
        runner = call.workbench.runner
        launch = call.marked(runner.deployed_launch(program, body, headers, query), "tool")
        record = await runner.call(launch, call.watch)
        data = callers_report(record, call.workspace) if call.workspace.is_production else record.response_report()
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
        """By field. One with a name that is unfit to be a key may be given under either."""
        cleaned = {}
        for key, value in arguments.items():
            name = self._names.get(key, key)
            if name not in self._listed and not self._is_open:
                raise unknown_argument(self.name, key, self._names)
            if name != key and name in arguments:
                raise Problem("bad-argument", f"{key} and {clip(name)} are one argument", f"Give only {key}.")
            kinds = types_of(self._listed[name]) if name in self._listed else {"string"}
            if value is not None and not (value == "" and (name == self._cid or "string" not in kinds)):
                cleaned[name] = without_nulls(_as_listed(value, kinds, workspace.limits))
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


class _Inputs:
    """What a tool was made from: each lookup that it needed, with the answer then."""

    def __init__(self) -> None:
        self._answers: dict[tuple[Callable[[str], Any], str], Any] = {}

    def watched(self, lookup: Callable[[str], T]) -> Callable[[str], T]:
        def watch(name: str) -> T:
            answer = self._answers[lookup, name] = lookup(name)
            return answer

        return watch

    def are_unchanged(self) -> bool:
        answers = ((lookup(name), then) for (lookup, name), then in self._answers.items())
        return all(now is then or now == then for now, then in answers)


def _flow(workspace: Workspace, flow_id: str) -> Any:
    return workspace.flows.loaded().get(flow_id)


def _as_listed(value: Any, kinds: set[str], limits: Limits) -> Any:
    """Some clients send every argument as text. Where text is not wanted, JSON of a wanted type stands for it."""
    if type(value) is not str or "string" in kinds:
        return value
    if "boolean" in kinds and value in ("true", "false"):
        return value == "true"
    if kinds & {"number", "integer"} and _NUMBER.fullmatch(value):
        return parse_json(value, limits)
    return decoded(value, {}, limits) if kinds & {"object", "array"} else value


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

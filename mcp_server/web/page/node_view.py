"""One node as its panel shows it: the definition to edit, and its part in the last run."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from engine.authoring.surface.graphs import CODE_PROPERTY, Graph, Losses, Node, node_to_json, property_lines, step_code
from engine.authoring.surface.runs import Event, RunRecord, values_named_in
from engine.authoring.surface.values import Masker
from mcp_server.web.page.run_view import own_events
from mcp_server.web.page.shown import shown

_READING = ("for_each", "input", "mapping", "statement", "output")
_MOST_LINES = 200
_ENDINGS = {"unsent": "could not be reached", "unknown": "gave no answer"}


def node_view(graph: Graph, node: Node, record: RunRecord | None, masker: Masker) -> dict[str, Any]:
    """A Python step's code has an editor of its own, and so is left out of the script and the JSON."""
    code, losses = step_code(node.properties), Losses()
    others = {key: value for key, value in node.properties.items() if code is None or key != CODE_PROPERTY}
    rest = replace(node, properties=others)
    lines = sorted(property_lines(rest, losses), key=lambda line: not line.startswith("skill="))
    lost = losses.sentences() + ["The node has several types."] * (len(node.types) > 1)
    return {
        "key": node.key,
        "name": node.alias,
        "skill": node.skill,
        "version": version_of(node),
        "json": _as_json(rest, masker),
        "code": code and code.replace("\r\n", "\n").replace("\r", "\n"),  # as a text area holds it
        "json_with_code": code and _as_json(node, masker),
        "script": None if lost else "\n".join([f"with type {node.types[0]}", "with properties", *lines]),
        "script_loses": lost,
        "from": sorted(graph.nodes[key].alias for key in graph.predecessors.get(node.key, ())),
        "to": sorted(graph.nodes[key].alias for key in graph.successors.get(node.key, ())),
        "run": record and _part_in(record, node.key, masker),
    }


def version_of(node: Node) -> str:
    """Changes with this node only, so that the agent's edits elsewhere do not get in a person's way."""
    return hashlib.blake2b(json.dumps(node_to_json(node)).encode(), digest_size=8).hexdigest()


def _as_json(node: Node, masker: Masker) -> str:
    definition = {"types": list(node.types), "properties": masker.mask(node.properties)}
    return json.dumps(definition, indent=2, ensure_ascii=False)


def _part_in(record: RunRecord, key: str, masker: Masker) -> dict[str, Any]:
    node = record.launch.program.graph.find(key)
    visits = record.path.count(node.alias) if node else 0
    if node is None or not visits:
        return {"visits": 0}
    lines = [line for name in _READING for line in node.lines(name)][:_MOST_LINES]
    read = {path: value for line in lines for path, value in values_named_in(line, record.state).items()}
    events = [event for event in own_events(record) if event.get("node") == node.alias]
    wrote = [(event["path"], event.get("value")) for event in events if event["type"] == "write"]
    did = [row for event in events for row in (_failed_request(event), _printed(event), _deed(event)) if row]

    def rows(pairs: Any) -> list[list[str | None]]:
        return [[label, None if value is None else shown(value, masker)] for label, value in pairs]

    took_ms = sum(event["took_ms"] for event in events if event["type"] == "node.end")
    return {"visits": visits, "took_ms": took_ms, "read": rows(read.items()), "wrote": rows(wrote), "did": rows(did)}


def _failed_request(event: Event) -> tuple[str, Any] | None:
    """A loop's trace has only the first few requests, and those that failed."""
    is_late_failure = event["type"] == "call.end" and "request" in event
    return (f"Called {event['target']}, in a call that failed", event["request"]) if is_late_failure else None


def _printed(event: Event) -> tuple[str, Any] | None:
    return (f"{event['target']} printed", event["printed"].splitlines()) if "printed" in event else None


def _deed(event: Event) -> tuple[str, Any] | None:
    match event["type"]:
        case "decision":
            return f"{event['line'].splitlines()[0]} → {event['target']}", event["condition"]
        case "call.start":
            return f"Called {event['target']}", event.get("request", {})
        case "call.end":
            ending = _ENDINGS.get(event.get("delivery", ""), "answered")
            return f"{'A mock of ' if event.get('mocked') else ''}{event['target']} {ending}", event.get("answer", {})
        case "call.page":
            return f"Items on page {event['page']} of {event['target']}", event["items"]
        case "call.retry":
            return f"Waited {event['delay_ms']:,} ms to try {event['target']} again, after", event["status"]
        case "call.wait":
            return f"Milliseconds waited for the rate of {event['target']}", event["delay_ms"]
        case "exception":
            return f"Failed, and went to {event['handler']}", event["status"]
        case "join.wait" if event.get("waiting_for"):
            return "Waited for", event["waiting_for"]
        case "branch.stop":
            return "The branch stopped", event["reason"]
        case "loop.summary":
            return f"More events like those of {event['line']}", event["omitted"]
    return None

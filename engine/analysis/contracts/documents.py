"""A graph's typed contract as Mercury 4.12 publishes it: for the console, as data, and as an OpenAPI document."""

from typing import Any

from engine.analysis.contracts.signatures import security_schemes
from engine.analysis.contracts.typed_scan import ScannedPath, TypedScan
from engine.language.graph.views import contract_heading
from engine.language.model import Graph
from engine.language.preference import responds_async
from engine.language.schema.declaration import Schema
from engine.language.timing import deadline_of, duration_text

_ERROR_BODY = {
    "type": "object",
    "properties": {"type": {"type": "string"}, "status": {"type": "integer"}, "message": {"type": "string"}},
}
_ACCEPTED_BODY = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in ("run_id", "graph_id", "state")},
    "required": ["run_id", "graph_id", "state"],
}
_ACCEPTED = (
    "Accepted, to be run in the background. Its Location with /result gives the graph's answer, "
    "and so does this call if the run ends within the header Prefer: wait=SECONDS"
)
_BEARER = {"type": "http", "scheme": "bearer", "description": "A token of this server"}


def typed_contract_text(graph_id: str, graph: Graph, scan: TypedScan) -> str:
    lines = contract_heading(graph_id, graph)
    for side in ("input", "output"):
        leaves = [_leaf_line(scanned) for scanned in _paths(scan, side) if scanned.is_leaf]
        if side == "output" and scan.statuses:
            leaves.append(f"output.status {', '.join(map(str, sorted(scan.statuses)))}")
        lines += [f"{side.capitalize()} surface:", *(f"  {line}" for line in leaves or ["(none referenced)"])]
    declared = ", ".join(side for side, schema in scan.declared.items() if schema is not None)
    return "\n".join([*lines, f"Declared schema: {declared or 'none'}", "(derived from the model's data mappings)"])


def contract_document(graph_id: str, graph: Graph, scan: TypedScan) -> dict[str, Any]:
    """Each path with its type, its origin and the nodes that mention it."""
    sides = {side: list(map(_row, _paths(scan, side))) for side in ("input", "output")}
    about = {"graph": graph_id, "purpose": graph.root_text("purpose")}
    return about | sides | {"status": sorted(scan.statuses), "mismatches": list(scan.mismatches())}


def openapi_document(graph_id: str, graph: Graph, scan: TypedScan, *, needs_token: bool = False) -> dict[str, Any]:
    purpose, parts = graph.root_text("purpose"), scan.parts
    operation: dict[str, Any] = {"operationId": graph_id} | ({"summary": purpose} if purpose else {})
    if headers := _headers(parts["input.header"]):
        operation["parameters"] = [{"name": name, "in": "header"} | header for name, header in headers.items()]
    if (body := parts["input.body"]).is_present:
        declared = body.declared or {}
        is_required = "required" in declared or ("type" in declared and not declared.get("nullable"))
        operation["requestBody"] = {"required": is_required, "content": _json(_schema(body))}
    answer: dict[str, Any] = {"description": "The answer of the graph"}
    if headers := _headers(parts["output.header"]):
        answer["headers"] = headers
    if parts["output.body"].is_present:
        answer["content"] = _json(_schema(parts["output.body"]))
    failure = {"description": "A failure", "content": _json(_ERROR_BODY)}
    statuses = sorted({200, *(status for status in scan.statuses if 100 <= status <= 599)})
    operation["responses"] = {str(status): answer if status < 400 else failure for status in statuses}
    if deadline_ms := deadline_of(graph):
        deadline = duration_text(deadline_ms)
        operation["description"] = (
            f"A call may take up to {deadline}. The header x-ttl, in milliseconds, shortens that."
        )
        operation["responses"]["408"] = failure | {"description": f"The run passed its deadline of {deadline}"}
    if responds_async(graph):
        location = {"Location": {"description": "Where the run is followed", "schema": {"type": "string"}}}
        accepted = {"description": _ACCEPTED, "headers": location, "content": _json(_ACCEPTED_BODY)}
        operation["responses"]["202"] = accepted
    operation["responses"]["default"] = failure
    root = graph.find("root")
    info = {"title": graph_id, "version": (root.text("version") if root else "") or "1"}
    document = {"openapi": "3.0.3", "info": info, "paths": {f"/api/graph/{graph_id}": {"post": operation}}}
    schemes = security_schemes(graph)
    refusals = ["The signature is missing, wrong or too old"] if schemes else []
    if needs_token:
        schemes["bearerToken"] = _BEARER
        refusals.append("The token is missing or wrong")
    if schemes:
        operation["security"] = [{name: [] for name in schemes}]  # in one requirement, since all are needed
        operation["responses"]["401"] = failure | {"description": ". ".join(refusals)}
        document["components"] = {"securitySchemes": schemes}
    return document


def _paths(scan: TypedScan, side: str) -> list[ScannedPath]:
    parts = (scan.parts[f"{side}.{name}"] for name in ("body", "header"))
    return [scanned for part in parts if part.is_present for scanned in part.walk()]


def _leaf_line(scanned: ScannedPath) -> str:
    return scanned.path + (f" ({scanned.type})" if scanned.type else "") + ("" if scanned.nodes else " [declared]")


def _row(scanned: ScannedPath) -> dict[str, Any]:
    origin = "discovered" if scanned.declared is None else "both" if scanned.nodes else "declared"
    typed = {"type": scanned.type} if scanned.type else {}
    return {"path": scanned.path, **typed, "origin": origin, "nodes": scanned.nodes}


def _headers(part: ScannedPath) -> dict[str, Any]:
    required = {name.lower() for name in (part.declared or {}).get("required", ())}
    return {
        name: {"required": name.lower() in required, "schema": {"type": "string"} | _schema(header)}
        for name, header in sorted(part.fields.items())
    }


def _schema(scanned: ScannedPath) -> Schema:
    schema = ({"type": scanned.type} if scanned.type else {}) | (scanned.declared or {})
    if scanned.type == "array":
        schema["items"] = _schema(scanned.items) if scanned.items else {}
    elif scanned.type == "object" and scanned.fields:
        is_closed = schema.get("additionalProperties") is False  # so a field that is only used would be refused
        fields = (
            (name, each) for name, each in sorted(scanned.fields.items()) if each.declared is not None or not is_closed
        )
        schema["properties"] = {name: _schema(each) for name, each in fields}
    return schema


def _json(schema: Schema) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}

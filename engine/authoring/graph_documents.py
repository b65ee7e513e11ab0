"""The documents that describe a graph of a workspace to its callers."""

import json
from collections.abc import Collection

from engine.analysis.contracts.documents import contract_document, openapi_document, typed_contract_text
from engine.analysis.contracts.typed_scan import TypedScan
from engine.base.errors import Problem
from engine.base.suggest import did_you_mean
from engine.language.graph.views import contract_view
from engine.language.model import Graph
from engine.language.plan.graph_plan import GraphPlan
from engine.language.schema.declaration import DeclaredSchema
from engine.workspace.workspace import Workspace

_VIEWS = ("openapi", "contract")
_MEDIA_TYPES = {"yaml": "application/yaml", "json": "application/json"}


def console_contract(workspace: Workspace, graph_id: str, graph: Graph) -> str:
    """What `describe graph ID` prints."""
    graph_plan = workspace.plan(graph)
    if not graph_plan.dialect.typed_contract:
        return contract_view(graph_id, graph)
    return typed_contract_text(graph_id, graph, _scan(workspace, graph_plan))


def api_document(
    workspace: Workspace, graph_id: str, graph: Graph, view: str, form: str, *, needs_token: bool = False
) -> tuple[str, str]:
    """The text and the media type of a graph's OpenAPI document, or of its `contract`, which is JSON."""
    _require("view", view, _VIEWS)
    _require("format", form, _MEDIA_TYPES)
    scan = _scan(workspace, workspace.plan(graph))
    if view == "contract":
        document = contract_document(graph_id, graph, scan)
    else:
        document = openapi_document(graph_id, graph, scan, needs_token=needs_token)
    as_json = json.dumps(workspace.masker.mask(document), ensure_ascii=False, indent=2)
    if form == "json" or view == "contract":
        return as_json, _MEDIA_TYPES["json"]
    import yaml

    # By way of JSON, so that parts which the document shares are written out and not as anchors.
    return yaml.safe_dump(json.loads(as_json), allow_unicode=True, sort_keys=False), _MEDIA_TYPES["yaml"]


def _require(name: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        fix = did_you_mean(given, choices, f"Use {' or '.join(choices)}.")
        raise Problem("bad-arguments", f"There is no such {name}", fix)


def _scan(workspace: Workspace, graph_plan: GraphPlan) -> TypedScan:
    def child_schema(graph_id: str) -> DeclaredSchema | None:
        try:
            end = workspace.plan(workspace.graphs.deployed(graph_id).graph).nodes.get("end")
        except Problem:
            return None
        return end.schema if end else None

    return TypedScan(graph_plan, child_schema)

"""A draft as the canvas shows it. This is the costly view, so it is made in a thread."""

from typing import Any

from engine.authoring.surface.analysis import Environment, check_graph
from engine.authoring.surface.building import GraphPlan, differences_between
from engine.authoring.surface.graphs import Graph, Losses, Node, property_lines
from engine.authoring.surface.pictures import draw, picture_of
from engine.authoring.surface.values import Limits, Masker, clip
from engine.authoring.surface.workspace import Draft
from mcp_server.web.page.advice import for_page

MOST_DRAWN = 3_000  # nodes; a browser labours beyond
_MOST_LINES, _LONGEST_LINE = 100, 1_000
_MOST_PATHS = 5_000


def scene_of(draft: Draft, plan: GraphPlan, environment: Environment, masker: Masker) -> dict[str, Any]:
    graph = draft.graph
    picture = picture_of(graph, masker.text, environment.dialect)
    findings = check_graph(graph, environment) if graph.nodes else []
    scene = {
        "type": "scene",
        "revision": draft.revision,
        "name": picture.title,
        "purpose": graph.root_text("purpose"),
        "nodes": [box._asdict() | {"lines": _lines(graph.nodes[box.key], masker)} for box in picture.boxes],
        "paths": _paths(plan),
        "findings": [finding.to_json() | {"fix": for_page(finding.fix)} for finding in findings],
        "drawing": draw(picture).to_json() if 0 < len(picture.boxes) <= MOST_DRAWN else None,
    }
    return dict(masker.mask(scene))


def renames_between(before: Graph, after: Graph, limits: Limits) -> list[tuple[str, str]]:
    """Each old key with its new name, so that the selection and unapplied text can follow."""
    if before.nodes.keys() <= after.nodes.keys() or after.nodes.keys() <= before.nodes.keys():
        return []
    return [(old.lower(), new) for old, new in differences_between(before, after, limits).renames.items()]


def _lines(node: Node, masker: Masker) -> list[str]:
    """For searching. They are masked before they are cut."""
    return [clip(masker.text(line), _LONGEST_LINE) for line in property_lines(node, Losses())[:_MOST_LINES]]


def _paths(graph_plan: GraphPlan) -> list[str]:
    """For completion: all that the graph reads or writes."""
    lines = [(plan, entry) for plan in graph_plan.nodes.values() for entry in plan.entries]
    found = {keys for plan, entry in lines for keys in (plan.written_by(entry), *(read.keys for read in entry.reads))}
    return sorted(".".join(keys) for keys in found if len(keys) > 1)[:_MOST_PATHS]

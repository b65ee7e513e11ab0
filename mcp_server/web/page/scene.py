"""A draft as the canvas shows it. This is the costly view, so it is made in a thread."""

from typing import Any

from engine.authoring.surface.analysis import Environment, check_graph
from engine.authoring.surface.pictures import draw, picture_of
from engine.authoring.surface.values import Masker
from engine.authoring.surface.workspace import Draft

MOST_DRAWN = 3_000  # nodes; a browser labours beyond


def scene_of(draft: Draft, environment: Environment, masker: Masker) -> dict[str, Any]:
    graph = draft.graph
    picture = picture_of(graph, masker.text, environment.dialect)
    findings = check_graph(graph, environment) if graph.nodes else []
    scene = {
        "type": "scene",
        "revision": draft.revision,
        "name": picture.title,
        "purpose": graph.root_text("purpose"),
        "nodes": [box._asdict() for box in picture.boxes],
        "findings": [finding.to_json() for finding in findings],
        "drawing": draw(picture).to_json() if 0 < len(picture.boxes) <= MOST_DRAWN else None,
    }
    return dict(masker.mask(scene))

"""What it takes to run a graph on a real Mercury: what would be ignored or missing there, and how we can stand in."""

import json
from typing import Any

from engine.analysis.contracts import Effects
from engine.analysis.portability import UNSIGNED_THERE, uses_in
from engine.language.model import Graph
from engine.language.webhooks import SIGNATURE, signature_rule
from engine.workspace.deployed_steps import steps_named
from engine.workspace.workspace import Workspace

_MOST_LISTED = 40


def portability_of(
    workspace: Workspace, graph: Graph, graph_id: str | None, effects: Effects, origin: str
) -> dict[str, Any]:
    """Empty for a graph that needs nothing. `origin` is where `minigraph serve` listens; a draft has no `graph_id`."""
    plans = workspace.plan(graph).nodes.values()
    found: dict[str, Any] = {}
    for use in (use for plan in plans for use in uses_in(plan)):
        listed = found.setdefault(use.extension.mercury, [])
        if len(listed) < _MOST_LISTED:
            listed.append({"node": use.node, "line": use.line, "message": use.message})
        else:
            found["not_listed"] = found.get("not_listed", 0) + 1
    own_steps = {(plan.python.name, plan.python.code) for plan in plans if plan.python}
    called = sorted({name for node in effects.nodes.values() for name in node.tasks})  # in sub-graphs and flows too
    routes, notes = [], warnings_for_mercury(graph)
    for name in called:
        if not workspace.ports.has_task(name):
            codes = {code for own, code in own_steps if own == name}
            is_step, note = _step_route(workspace, name, codes, graph_id or graph.root_text("name"))
            routes += [name] * is_step
            notes += [note] if note else []
        elif name in workspace.config.event_tasks:
            routes.append(name)
        elif name in workspace.config.tasks or workspace.ports.outside.has(name):
            notes.append(f"Mercury needs a function named {name}. To have it call ours, list that under [event] tasks.")
    if routes:
        found["event_http"] = _entries(routes, origin)
        notes.append(
            "Put event_http in the file that Mercury's yaml.event.over.http names, and run `minigraph serve` at that "
            "address. It answers for deployed graphs only. If it has a token, give each entry "
            "headers: {authorization: 'Bearer TOKEN'}."
        )
    return found | ({"notes": notes} if notes else {})


def warnings_for_mercury(graph: Graph) -> list[str]:
    """What would be unsafe there, and not merely different."""
    return [] if signature_rule(graph) is None else [f"Mercury ignores {SIGNATURE}: {UNSIGNED_THERE}."]


def _step_route(workspace: Workspace, name: str, own_codes: set[str], graph_id: str) -> tuple[bool, str | None]:
    """Whether a Python step has this name, and a warning if Mercury could not call it by that name alone."""
    others = [each for each in steps_named(workspace.graphs, name) if each.graph_id != graph_id]
    codes = own_codes | {each.step.code for each in others}
    if len(codes) <= 1:
        return bool(codes), None
    places = ", ".join(map(str, others[:_MOST_LISTED])) or "this graph"
    return True, (
        f"Different Python steps are named {name} ({places}), so a call to it is refused unless it has the headers "
        "x-graph-id and x-node. Give each its own task name."
    )


def _entries(routes: list[str], origin: str) -> str:
    """A JSON string is a YAML string too."""
    target = json.dumps(f"{origin}/api/event")
    return "event.http:\n" + "".join(f"  - route: {json.dumps(route)}\n    target: {target}\n" for route in routes)

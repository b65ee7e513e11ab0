"""A run as the page shows it: which nodes and edges light up, and how it ended."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from engine.authoring.surface.graphs import JOIN, Graph
from engine.authoring.surface.runs import Event, RunRecord
from engine.authoring.surface.values import Masker
from mcp_server.web.page.shown import shown


def running_view(events: list[Event], graph: Graph) -> dict[str, Any]:
    path = [event["node"].lower() for event in events if event["type"] == "node.start"]
    ended = Counter(event["node"].lower() for event in events if event["type"] == "node.end")
    states = dict.fromkeys(path, "ran") | dict.fromkeys(Counter(path) - ended, "running")
    return {"state": "running", "states": states} | _walked(path, events, graph)


def finished_view(record: RunRecord, is_stale: bool, masker: Masker) -> dict[str, Any]:
    problem, events = record.outcome.problem, own_events(record)
    path = [name.lower() for name in record.path]
    states = dict.fromkeys(path, "ran")
    states |= {event["node"].lower(): "recovered" for event in events if event["type"] == "exception"}
    if problem is not None and problem.code == "stalled":
        states |= {stop["node"].lower(): "stalled" for stop in problem.details.get("stopped", ())}
    elif problem is not None and problem.node:
        states[problem.node.lower()] = "failed"
    given = record.launch.state.get("input") or {}
    return {
        "state": "ok" if problem is None else "stalled" if problem.code == "stalled" else "failed",
        "id": record.run_id,
        "stale": is_stale,
        "took_ms": record.took_ms,
        "path": record.short_path(),
        "steps": len(path),
        "states": states,
        "problem": problem and {"status": problem.status, **problem.to_json()},
        "warnings": [warning.to_json() for warning in record.warnings],
        "body": shown(given.get("body", {}), masker),
        "output": shown(record.outcome.output, masker),
    } | _walked(path, events, record.launch.program.graph)


def own_events(record: RunRecord) -> list[Event]:
    """Without those of the graphs and flows that it called."""
    return [event for event in record.events or () if "graph" not in event]


def _walked(path: list[str], events: Iterable[Event], graph: Graph) -> dict[str, Any]:
    visits = Counter(path)
    exits: dict[str, set[str]] = {}
    failures = set()
    for event in events:
        if event["type"] == "node.end":
            exits.setdefault(event["node"].lower(), set()).add(event["exit"].lower())
        elif event["type"] == "exception":
            failures.add(f"{event['node']} {event['handler']}".lower())
    walked = set()
    for key in visits:
        for way in exits.get(key, {"next"}):  # the middle of a very long trace is not kept
            source = way.removeprefix("resume:") if way.startswith("resume:") else key
            targets = graph.successors.get(source, ()) if way == "next" or source != key else [way]
            walked |= {f"{source} {target}" for target in targets if target in visits}
    repeats = {key: count for key, count in visits.items() if count > 1 and not _is_join(graph, key)}
    return {"walked": sorted(walked), "failures": sorted(failures), "repeats": repeats}


def _is_join(graph: Graph, key: str) -> bool:
    """A join is visited once for each branch, which is no repetition."""
    return key in graph.nodes and graph.nodes[key].skill == JOIN

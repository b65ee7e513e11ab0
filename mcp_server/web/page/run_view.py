"""A run as the page shows it: which nodes and edges light up, and how it ended."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from engine.authoring.surface.building import inputs_awaited, pause_point
from engine.authoring.surface.graphs import JOIN, Graph
from engine.authoring.surface.runs import Event, RunRecord
from engine.authoring.surface.values import Masker, Value
from mcp_server.web.page.advice import for_page
from mcp_server.web.page.run_input import form_of, input_of
from mcp_server.web.page.shown import is_shown_whole, shown

_MOST_PATHS = 300
_DEEPEST_PATH = 5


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
    pause, form = pause_point(record), form_of(record, masker)
    if pause:
        states[pause.lower()] = "paused"
    mocked = {event["node"].lower() for event in events if event.get("mocked")}
    view = {
        "stale": is_stale,
        "path": record.short_path(),
        "states": states,
        "mocked_nodes": sorted(mocked),
        "warnings": [warning.to_json() | {"fix": for_page(warning.fix)} for warning in record.warnings],
        "input": form,
        "is_input_shown": is_shown_whole(input_of(record)[0]),
        "mocks": sorted({mock.target for mock in record.launch.mocks}),
        "awaits": inputs_awaited(record.launch.program.plan, pause) if pause else [],
        "wakes": (record.workflow or {}).get("wakes"),
        "output": shown(record.outcome.output, masker),
        "paths": list(islice(_paths_in(record), _MOST_PATHS)),
    }
    return verdict_of(record) | view | _walked(path, events, record.launch.program.graph)


def verdict_of(record: RunRecord) -> dict[str, Any]:
    """How a run ended, in as much detail as a list of runs needs."""
    problem, status, pause = record.outcome.problem, record.outcome.status, pause_point(record)
    if problem is not None:
        state = "stalled" if problem.code == "stalled" else "failed"
    else:
        state = "error-status" if status >= 400 else "paused" if pause else "ok"
    is_test = record.launch.kind == "deployed" and record.events is not None  # a real call has no trace of its own
    return {
        "id": record.run_id,
        "state": state,
        "status": status,
        "kind": "test" if is_test else record.launch.kind,
        "started_ms": record.started_ms,
        "took_ms": record.took_ms,
        "steps": len(record.path),
        "mocked": sum(bool(event.get("mocked")) for event in record.events or ()),
        "warning_count": len(record.warnings),
        "pause": pause and {"node": pause, "cid": (record.state.get("model") or {}).get("cid")},
        "problem": problem and {"status": problem.status, **problem.to_json(), "fix": for_page(problem.fix)},
    }


def own_events(record: RunRecord) -> list[Event]:
    """Without those of the graphs and flows that it called."""
    return [event for event in record.events or () if "graph" not in event]


def _walked(path: list[str], events: list[Event], graph: Graph) -> dict[str, Any]:
    visits = Counter(path)
    exits: dict[str, set[str]] = {}
    failures = set()
    for event in events:
        if event["type"] == "node.end":
            exits.setdefault(event["node"].lower(), set()).add(event["exit"].lower())
        elif event["type"] == "exception":
            failures.add(f"{event['node']} {event['handler']}".lower())
    is_whole = any(event["type"] == "node.start" for event in events)
    is_whole &= not any(event["type"] == "trace.gap" for event in events)  # a very long trace loses its middle
    walked = set()
    for key in visits:
        for way in exits.get(key, () if is_whole else ("next",)):
            source = way.removeprefix("resume:") if way.startswith("resume:") else key
            targets = graph.successors.get(source, ()) if way == "next" or source != key else [way]
            walked |= {f"{source} {target}" for target in targets if target in visits}
    repeats = {key: count for key, count in visits.items() if count > 1 and not _is_join(graph, key)}
    return {"walked": sorted(walked), "failures": sorted(failures), "repeats": repeats}


def _paths_in(record: RunRecord) -> Iterator[str]:
    """For completion: the paths that held a value at the end, the shortest first."""
    level: list[tuple[str, Value]] = [(name, record.state.get(name)) for name in ("input", "model", "output")]
    for _ in range(_DEEPEST_PATH):
        maps = [(path, value) for path, value in level[:_MOST_PATHS] if type(value) is dict]
        level = [(f"{path}.{key}", item) for path, value in maps for key, item in islice(value.items(), 50)]
        yield from (path for path, _ in level)


def _is_join(graph: Graph, key: str) -> bool:
    """A join is visited once for each branch, which is no repetition."""
    return key in graph.nodes and graph.nodes[key].skill == JOIN

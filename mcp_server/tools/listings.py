"""What `list_graphs` shows of each kind of thing."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from engine.authoring.surface.sessions import Workbench, summary_of
from engine.authoring.surface.values import clip
from engine.authoring.surface.workspace import (
    Entry,
    Folder,
    GraphFile,
    Workspace,
    deployed_entries,
    exported_entries,
    is_graph_id,
)

Row = dict[str, Any]

_PURPOSE_LENGTH = 200


class Listing(NamedTuple):
    ids: list[str]
    row: Callable[[str], Row]  # called only for those that are shown
    problems: Sequence[str] = ()


def _graphs(
    workspace: Workspace, entries: list[Entry], folder: Folder[GraphFile], query: str, *, gated: bool
) -> Listing:
    from engine.authoring.surface.analysis import contract_of, rank

    by_id = {entry.graph_id: entry for entry in entries}

    def row(graph_id: str) -> Row:
        entry = by_id[graph_id]
        if entry.file is None:
            return {"id": graph_id, "problem": clip(str(entry.unreadable), 400)}
        fields = {
            "id": graph_id,
            "purpose": clip(entry.purpose, _PURPOSE_LENGTH),
            "contract": contract_of(workspace.plan(entry.graph)).signature(),
        }
        return fields | ({"problem": clip(str(entry.file.problems[0]), 400)} if gated and entry.file.problems else {})

    described = ((entry.graph_id, entry.purpose, contract_of(workspace.plan(entry.graph))) for entry in entries)
    misnamed = [
        f"{name} is ignored, because its name is not a graph id. Fix: Rename it, with only letters, digits, - and _."
        for name in folder.file_names(".json")
        if not is_graph_id(name.removesuffix(".json"))
    ]
    return Listing(rank(query, described) if query else list(by_id), row, misnamed)


def _listing_of(rows: list[Row], query: str, problems: Sequence[str] = ()) -> Listing:
    from engine.authoring.surface.analysis import Contract, rank

    by_id, no_contract = {row["id"]: row for row in rows}, Contract()
    described = ((row["id"], row.get("purpose", ""), no_contract) for row in rows)
    return Listing(rank(query, described) if query else list(by_id), by_id.__getitem__, problems)


def _flows(workbench: Workbench, query: str) -> Listing:
    flows = workbench.workspace.flows
    rows = [{"id": flow.id, "purpose": clip(flow.description, _PURPOSE_LENGTH)} for flow in flows.loaded().values()]
    return _listing_of(rows, query, list(map(str, flows.problems())))


def _tasks(workbench: Workbench, query: str) -> Listing:
    config, outside = workbench.workspace.config, workbench.workspace.ports.outside

    def row(name: str) -> Row:
        if described := outside.describe(name):
            purpose = clip(summary_of(described), _PURPOSE_LENGTH)
            return {"id": name, "effect": described.effect} | ({"purpose": purpose} if purpose else {})
        task = config.tasks.get(name)
        if task is None:
            return {"id": name, "built_in": True}
        return {"id": name, "call": task.call} | ({"effect": task.effect} if task.effect else {})

    problems = list(map(str, outside.tools.problems().values())) if config.services.servers else []
    return _listing_of(list(map(row, workbench.workspace.ports.task_names())), query, problems)


def _sessions(workbench: Workbench, query: str) -> Listing:
    rows = [
        {
            "id": draft.session,
            "purpose": clip(draft.purpose, _PURPOSE_LENGTH),
            "nodes": draft.nodes,
            "revision": draft.revision,
            "updated": datetime.fromtimestamp(draft.updated_ms / 1000, UTC).isoformat(timespec="seconds"),
        }
        for draft in workbench.drafts.list()
    ]
    for session in workbench.open_sessions.values():
        if session.drafts is not workbench.drafts:  # a console socket's, which lasts only while that is open
            draft = session.draft
            purpose = clip(draft.graph.root_text("purpose"), _PURPOSE_LENGTH)
            counts = {"nodes": len(draft.graph.nodes), "revision": draft.revision}
            rows.append({"id": session.name, "purpose": purpose, **counts, "socket": True})
    return _listing_of(rows, query)


def _schedules(workbench: Workbench, query: str) -> Listing:
    from engine.authoring.surface.background import schedule_problems, schedule_row

    config = workbench.workspace.config
    problems = map(str, (*config.problems, *schedule_problems(workbench.workspace)))
    return _listing_of(list(map(schedule_row, config.schedules.values())), query, list(problems))


LISTINGS: dict[str, Callable[[Workbench, str], Listing]] = {
    "graphs": lambda workbench, query: _graphs(
        workbench.workspace,
        deployed_entries(workbench.workspace),
        workbench.workspace.graphs.deployments,
        query,
        gated=True,
    ),
    "exports": lambda workbench, query: _graphs(
        workbench.workspace,
        exported_entries(workbench.workspace),
        workbench.workspace.graphs.exports,
        query,
        gated=False,
    ),
    "flows": _flows,
    "tasks": _tasks,
    "sessions": _sessions,
    "schedules": _schedules,
}

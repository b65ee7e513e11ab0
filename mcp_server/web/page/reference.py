"""What the page looks up outside any session: the language, the help pages and the workspace's contents."""

import json

from starlette.requests import Request
from starlette.responses import Response

import catalog
from engine.authoring.surface.sessions import Workbench, help_text
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Entry, deployed_entries, exported_entries
from mcp_server.web.responses import error_response, json_response

_SESSIONS_LISTED = 200


async def vocabulary(request: Request) -> Response:
    """For completion, and for the list of tutorials."""
    commands, skills, plugins, examples = (catalog.data(n)[n] for n in ("commands", "skills", "plugins", "examples"))
    keys = {key["name"] + ("[]=" if key["list"] else "=") for skill in skills for key in skill.get("properties", ())}
    return json_response(
        {
            "forms": [{"form": form, "about": command["summary"]} for command in commands for form in command["forms"]],
            "skills": [{"name": s["name"], "about": s["summary"]} for s in skills if s["kind"] == "skill"],
            "plugins": [{"name": f"f:{plugin['name']}(", "about": plugin["signature"]} for plugin in plugins],
            "properties": sorted({"skill=", "name=", "purpose=", "mercury=", *keys}),
            "topics": catalog.topics(),
            "tutorials": [
                {
                    "id": example["id"],
                    "title": example["title"],
                    "body": json.dumps(example["calls"][0].get("body", {}), indent=2, ensure_ascii=False),
                    "cid": example["calls"][0].get("cid", ""),
                }
                for example in examples
            ],
        }
    )


async def help_page(workbench: Workbench, request: Request) -> Response:
    try:
        return json_response({"markdown": help_text(request.query_params.get("topic", ""))})
    except Problem as problem:
        return error_response(404, workbench.workspace.masker.text(str(problem)))


async def library(workbench: Workbench, request: Request) -> Response:
    workspace = workbench.workspace
    try:
        await workbench.drafts.ready()
        stored = {draft.session: draft for draft in workbench.drafts.list()[:_SESSIONS_LISTED]}
        sessions = [{"name": name, "nodes": draft.nodes, "purpose": draft.purpose} for name, draft in stored.items()]
        unstored = [session for name, session in workbench.open_sessions.items() if name not in stored]
        sessions += ({"name": each.name, "nodes": len(each.graph.nodes), "purpose": ""} for each in unstored)
        exports, deployed = (list(map(_row, entries(workspace))) for entries in (exported_entries, deployed_entries))
    except Problem as problem:
        return error_response(problem.status, workspace.masker.text(str(problem)))
    return json_response(workspace.masker.mask({"sessions": sessions, "exports": exports, "deployed": deployed}))


def _row(entry: Entry) -> dict[str, object]:
    about = entry.unreadable.message if entry.unreadable else entry.purpose
    return {"name": entry.graph_id, "nodes": len(entry.graph.nodes), "purpose": about}

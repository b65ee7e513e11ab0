"""What the page looks up outside any session: the language, the help pages and the workspace's contents."""

import asyncio
import json

from starlette.requests import Request
from starlette.responses import Response

import catalog
from engine.authoring.surface.building import STYLES, TEMPLATES
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Entry, deployed_entries, exported_entries, ids_in, load_from
from mcp_server.web.page.help_pages import help_markdown, manual, search_help
from mcp_server.web.responses import error_response, json_response

_SESSIONS_LISTED = 200


async def vocabulary(request: Request) -> Response:
    """For completion, and for the lists of templates, help pages and tutorials."""
    commands, skills, plugins, examples = (catalog.data(n)[n] for n in ("commands", "skills", "plugins", "examples"))
    keys = {key["name"] + ("[]=" if key["list"] else "=") for skill in skills for key in skill.get("properties", ())}
    return json_response(
        {
            "forms": [{"form": form, "about": command["summary"]} for command in commands for form in command["forms"]],
            "skills": [{"name": s["name"], "about": s["summary"]} for s in skills if s["kind"] == "skill"],
            "plugins": [{"name": f"f:{plugin['name']}(", "about": plugin["signature"]} for plugin in plugins],
            "properties": sorted({"skill=", "name=", "purpose=", "mercury=", *keys}),
            "topics": catalog.topics(),
            "manual": list(manual()),
            "templates": [
                STYLES[each.kind]._asdict() | {"name": each.name, "title": each.title, "about": each.about}
                for each in TEMPLATES.values()
            ],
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
        return json_response({"markdown": help_markdown(request.query_params.get("topic", ""))})
    except Problem as problem:
        return error_response(404, workbench.workspace.masker.text(str(problem)))


async def help_search(request: Request) -> Response:
    return json_response({"found": await asyncio.to_thread(search_help, request.query_params.get("text", "")[:200])})


async def library(workbench: Workbench, request: Request) -> Response:
    workspace = workbench.workspace
    try:
        await workbench.drafts.ready()
        stored = {draft.session: draft for draft in workbench.drafts.list()[:_SESSIONS_LISTED]}
        sessions = [{"name": name, "nodes": draft.nodes, "purpose": draft.purpose} for name, draft in stored.items()]
        unstored = [session for name, session in workbench.open_sessions.items() if name not in stored]
        sessions += ({"name": each.name, "nodes": len(each.graph.nodes), "purpose": ""} for each in unstored)
        exports, deployed = (list(map(_row, entries(workspace))) for entries in (exported_entries, deployed_entries))
        own = set(ids_in(workspace.graphs.deployments))
    except Problem as problem:
        return error_response(problem.status, workspace.masker.text(str(problem)))
    shelves = {
        "exports": exports,
        "deployments": [row for row in deployed if row["name"] in own],
        "examples": [
            {"name": graph_id, "nodes": len(found.graph.nodes), "purpose": found.graph.root_text("purpose")}
            for graph_id in ids_in(workspace.graphs.examples)
            if (found := load_from(workspace.graphs.examples, graph_id))
        ],
    }
    return json_response(workspace.masker.mask({"sessions": sessions, **shelves}))


def _row(entry: Entry) -> dict[str, object]:
    about = entry.unreadable.message if entry.unreadable else entry.purpose
    return {"name": entry.graph_id, "nodes": len(entry.graph.nodes), "purpose": about}

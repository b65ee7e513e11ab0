"""The MCP resources, and completion of their names."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

import mcp_types as types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError

import catalog
from engine.authoring.surface.graphs import write_graph
from engine.authoring.surface.sessions import Workbench, help_text
from engine.authoring.surface.values import Problem, clip
from mcp_server import picture_app
from mcp_server.asking import is_stateless

_JSON, _MARKDOWN = "application/json", "text/markdown"
_NOT_FOUND_BEFORE_2026 = -32002
_MOST_COMPLETIONS = 100
_SESSIONS = "minigraph://sessions/"


class _Fixed(NamedTuple):
    description: str
    mime_type: str
    read: Callable[[], str]


class _Family(NamedTuple):
    variable: str
    description: str
    mime_type: str
    read: Callable[[str], str]
    names: Callable[[], list[str]]


def _catalog_file(name: str) -> str:
    return json.dumps(catalog.data(name), ensure_ascii=False)


_FIXED = {
    **{
        f"minigraph://catalog/{name}.json": _Fixed(
            f"Every one of the {name}, with examples", _JSON, partial(_catalog_file, name)
        )
        for name in ("commands", "skills", "plugins", "checks")
    },
    "minigraph://llms.txt": _Fixed("The language and an index of the reference", _MARKDOWN, catalog.llms_txt),
    picture_app.URI: _Fixed("The App that shows a graph's picture", picture_app.MIME_TYPE, picture_app.document),
}


class Resources:
    def __init__(self, workbench: Workbench) -> None:
        self._workspace = workspace = workbench.workspace
        self._drafts = workbench.drafts
        self._families = {
            "minigraph://guide/": _Family("topic", "A help page", _MARKDOWN, help_text, catalog.topics),
            "minigraph://graphs/": _Family(
                "id",
                "A deployed graph, in Mercury's file format",
                _JSON,
                lambda graph_id: write_graph(workspace.graphs.deployed(graph_id).graph).decode(),
                lambda: workspace.graphs.deployed_ids(),
            ),
            _SESSIONS: _Family(
                "name",
                "A session's draft, in Mercury's file format",
                _JSON,
                lambda name: write_graph(workbench.session(name).graph).decode(),
                lambda: [draft.session for draft in workbench.drafts.list()],
            ),
        }

    async def list_fixed(self, context: object, params: object) -> types.ListResourcesResult:
        resources = [
            types.Resource(
                uri=uri, name=uri.rpartition("/")[2], description=fixed.description, mime_type=fixed.mime_type
            )
            for uri, fixed in _FIXED.items()
        ]
        return types.ListResourcesResult(resources=resources)

    async def list_templates(self, context: object, params: object) -> types.ListResourceTemplatesResult:
        templates = [
            types.ResourceTemplate(
                uri_template=f"{prefix}{{{family.variable}}}",
                name=prefix.split("/")[-2],
                description=family.description,
                mime_type=family.mime_type,
            )
            for prefix, family in self._families.items()
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read(
        self, context: ServerRequestContext[Any, Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        self._workspace.refresh()
        mask = self._workspace.masker.text
        try:
            if params.uri.startswith(_SESSIONS):
                await self._drafts.ready()
            text, mime_type = self._content(params.uri)
        except Problem as problem:
            code = types.INVALID_PARAMS if is_stateless(context) else _NOT_FOUND_BEFORE_2026
            code = types.INTERNAL_ERROR if problem.status == 503 else code  # it may well exist
            raise MCPError(code, mask(str(problem)), {"uri": mask(clip(params.uri, 300))}) from None
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, text=mask(text), mime_type=mime_type)]
        )

    async def complete(self, context: object, params: types.CompleteRequestParams) -> types.CompleteResult:
        self._workspace.refresh()
        prefix = getattr(params.ref, "uri", "").partition("{")[0]
        family = self._families.get(prefix)
        typed = params.argument.value.lower()
        try:
            if prefix == _SESSIONS:
                await self._drafts.ready()
            names = [name for name in family.names() if name.lower().startswith(typed)] if family else []
        except Problem:
            names = []
        shown = names[:_MOST_COMPLETIONS]
        return types.CompleteResult(
            completion=types.Completion(values=shown, total=len(names), has_more=shown != names)
        )

    def _content(self, uri: str) -> tuple[str, str]:
        if fixed := _FIXED.get(uri):
            return fixed.read(), fixed.mime_type
        for prefix, family in self._families.items():
            if uri.startswith(prefix):
                return family.read(unquote(uri.removeprefix(prefix))), family.mime_type
        raise Problem(
            "unknown-resource", f"There is no resource {clip(uri)}", "List the resources and their templates."
        )

"""The workspace's published graphs. A call looks only at its own tool's files; the list looks at all."""

from engine.authoring.surface.tool_names import ToolNames
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import PASSING, Workspace, stamps_in
from mcp_server.tools import TOOLS
from mcp_server.tools.published import PublishedTool

_SHAPING_FOLDERS = ("graphs", "flows", "graph-tests")


class Published:
    def __init__(self, workspace: Workspace, can_inspect: bool) -> None:
        self._workspace = workspace
        self._can_inspect = can_inspect
        self._names = ToolNames(workspace, TOOLS)
        self._made: dict[str, PublishedTool] = {}
        self._listed: dict[str, PublishedTool] = {}
        self._files_listed: object = None

    def tool(self, name: str) -> PublishedTool | None:
        """Raises the Problem of one that cannot be offered."""
        if name not in self._names or self._names.has_changed(name):
            self._names.read()
        return self._present(name)

    def tools(self) -> dict[str, PublishedTool]:
        workspace = self._workspace
        files = workspace.graphs, [stamps_in(workspace.root / name) for name in _SHAPING_FOLDERS]
        if files != self._files_listed:
            offered = {name: tool for name in self._names.read() if (tool := self._offered(name))}
            self._files_listed, self._listed, self._made = files, offered, dict(offered)
        return self._listed

    def _offered(self, name: str) -> PublishedTool | None:
        try:
            return self._present(name)
        except Problem as problem:
            if problem.status == PASSING:
                raise
            return None

    def _present(self, name: str) -> PublishedTool | None:
        file = self._names.file(name)
        if file is None or file.problems:  # a graph that cannot be called is no tool
            return None
        tool = self._made.get(name)
        if tool is None or tool.file is not file or not tool.is_current():
            tool = self._made[name] = PublishedTool(name, file, self._workspace, self._can_inspect)
        return tool

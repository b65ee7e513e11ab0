"""The tools without a process or a transport: quick, for tests of the language and the runtime."""

import asyncio
import uuid

from engine.authoring.session.workbench import Workbench
from engine.base.errors import Problem
from mcp_server.client import connect
from mcp_server.tools import TOOLS
from mcp_server.tools.results import failure, finish
from mcp_server.tools.tool import ToolCall


class Tools:
    def __init__(self, workspace):
        self.workspace = workspace
        self.workbench = Workbench(workspace, connect)
        self._loop = asyncio.Runner()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.run(self.workbench.aclose())
        self._loop.close()

    def tool(self, tool, /, **arguments):
        space = self.workbench.workspace
        space.refresh()
        try:
            call = ToolCall(self.workbench, None, lambda _: None, None, TOOLS)
            result = self._loop.run(TOOLS[tool].call(call, arguments))
        except Problem as problem:
            result = failure(problem)
        return finish(result, space.masker, space.limits.result_bytes)[0]

    def wait_for(self, work):
        return self._loop.run(work)

    def drain(self):
        """Wait for the children that runs have started."""
        self._loop.run(self.workbench.runner.drain())

    def ok(self, tool, /, **arguments):
        data = self.tool(tool, **arguments)
        assert data["ok"], data
        return data

    def run(self, script, body=None, **arguments):
        """Build the script in a session of its own, and return the report of one run."""
        session = uuid.uuid4().hex
        self.ok("build", script=script, session=session)
        return self.tool("run", body={} if body is None else body, session=session, **arguments)

"""The MCP tools, in the order in which an author needs them."""

from typing import Any

from mcp_server.tools import authoring, background, edits, inspecting, library, openapi, runs, testing, workflows
from mcp_server.tools.tool import Tool

_ALL: list[Tool[Any]] = [
    authoring.help_tool,
    authoring.build,
    authoring.command,
    edits.create_node,
    edits.update_node,
    edits.delete_node,
    edits.connect,
    edits.disconnect,
    edits.undo,
    runs.instantiate_graph,
    runs.run,
    runs.execute_node,
    inspecting.inspect,
    authoring.check_graph,
    inspecting.describe_graph,
    library.list_graphs,
    library.import_graph,
    library.export_graph,
    library.delete_graph,
    openapi.import_openapi,
    testing.test_graph,
    library.deploy_graph,
    runs.call_graph,
    background.follow_run,
    workflows.list_workflows,
    workflows.steer_workflow,
]
TOOLS = {tool.name: tool for tool in _ALL}

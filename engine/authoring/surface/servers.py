"""The port through which the engine calls other servers' tools."""

from engine.runtime.http import build_request
from engine.workspace.adapters.outside.connections import Connection, Endpoint, Program, Tool, ToolResult
from engine.workspace.adapters.outside.tool_server import ServerForgotUs

__all__ = ["Connection", "Endpoint", "Program", "ServerForgotUs", "Tool", "ToolResult", "build_request"]

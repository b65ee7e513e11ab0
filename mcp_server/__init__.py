"""The ways in: MCP, the command line and the web Playground."""

NAME = "minigraph-mcp"
VERSION = "0.1.0"

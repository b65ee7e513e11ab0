"""The ways in: MCP, the command line and the web Playground."""

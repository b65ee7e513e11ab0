"""The Playground over HTTP: the page, Mercury's routes and console socket, and MCP at /mcp."""

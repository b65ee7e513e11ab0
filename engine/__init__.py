"""The MiniGraph language and its runtime. Knows nothing of MCP, HTTP serving or terminals."""

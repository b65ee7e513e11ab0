"""The ways in: MCP, the command line and the web Playground."""

NAME = "minigraph-mcp"
VERSION = "0.1.0"
DEFAULT_PORT = 8085
LOOPBACK = "127.0.0.1"

# An import or a large body makes tens of thousands of containers, and by default every 700 start a collection.
GC_THRESHOLD = 50_000

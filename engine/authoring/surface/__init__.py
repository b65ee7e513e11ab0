"""All that `mcp_server` may use of the engine, by topic. import-linter refuses any other way in.

Each topic is a module of its own, so that a command loads only the parts of the engine that it needs.
"""

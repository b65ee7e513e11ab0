"""The ways in: MCP, the command line and the web Playground."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

NAME = "minigraph-mcp"
VERSION = "0.2.0"
DEFAULT_PORT = 8085
LOOPBACK = "127.0.0.1"

# An import or a large body makes tens of thousands of containers, and by default every 700 start a collection.
GC_THRESHOLD = 50_000


@contextmanager
def lasting_imports() -> Iterator[None]:
    """For start-up, which makes much that lives for good and no garbage. No collection looks at it, even at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        gc.enable()

"""Who is calling, so that each client's edits can be told from those of others."""

import os
import re
from typing import Any

from mcp.server import ServerRequestContext

from engine.authoring.surface.sessions import Author

_THIS_SERVER = os.urandom(8).hex()


def author_of(context: ServerRequestContext[Any, Any]) -> Author:
    """Over stdio a server has one client. Stateless HTTP clients can be told apart only by the names that they give."""
    params = context.session.client_params
    name = re.sub(r"[^\w .@/-]", "", params.client_info.name)[:60].strip() if params else ""
    headers = getattr(context.request, "headers", None)
    connection = "stdio" if headers is None else headers.get("mcp-session-id", "http")[:64]
    return Author(f"{_THIS_SERVER} {connection} {name}", f"the agent {name}" if name else "an agent")

"""Who a request is from, as far as its token says."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from engine.authoring.surface.values import Problem

SCOPE_KEY = "minigraph.visitor"


class Role(IntEnum):
    """Each may do all that those before it may."""

    STRANGER = 0  # has no token where one is needed
    CALLER = 1
    OPERATOR = 2


class Visitor(NamedTuple):
    role: Role
    name: str | None = None  # of its token, for the log
    has_priority: bool = False  # an operator's token gets in when the server is full


STRANGER = Visitor(Role.STRANGER)
OWNER = Visitor(Role.OPERATOR)  # over stdio, and on loopback with no tokens


def visitor_of(scope: Mapping[str, Any]) -> Visitor:
    """Of an HTTP request. One that the guard has not seen is a stranger's."""
    visitor: Visitor = scope.get(SCOPE_KEY, STRANGER)
    return visitor


def operator_only() -> Problem:
    return Problem("operator-only", "This is for the server's operator", "Send the operator's token.", status=403)

"""What a run tells the keeper of workflows: where each call is made from, and how each part of the run ended.

The keeper is outside the run, like any adapter. It is reached by calls of the kind "workflow", so the journal holds
what it said, and a replay needs no store. A run in which nothing has claimed a workflow does none of this.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from engine.base.values import Value
from engine.runtime.ports import Answer, Call

PERSIST_TASK = "v1.redis.persist.model"
RETRIEVE_TASK = "v1.redis.retrieve.model"
STORE_TASKS = (PERSIST_TASK, RETRIEVE_TASK)

KEEPER = "workflow"  # the kind of call
CHILD_STARTS, CHILD_ANSWERED, WALK_ENDED = "child-starts", "child-answered", "walk-ended"  # its targets
GO_ON = 0  # the keeper's status when it has nothing to put in the way

# How a walk ended. Only the first ends its workflow.
REACHED_END, ASKED_FOR_RETRY, FAILED = "reached-end", "asked-for-retry", "failed"

# The headers with which the built-in store answers graph.resume and graph.suspend.
TURN_HEADER = "x-workflow"  # CLAIMED, or REFUSED with a problem for a body
CLAIMED, REFUSED = "claimed", "refused"
PREVIOUS_HEADER = "x-workflow-previous"  # how an earlier workflow with this cid ended
INSTANCE_HEADER = "x-workflow-instance"  # the model.instance of the attempt that this one repeats
WOKEN_HEADER = "x-workflow-woken"  # present if this run is the workflow's wake-up


@dataclass(eq=False, slots=True)
class Scope:
    """A walk from its graph.resume on, or one call that it makes to a graph or a flow."""

    outer: Scope | None
    is_forked: Callable[[], bool] = lambda: True  # whether another branch may be making calls too
    handled: dict[str, None] = field(default_factory=dict)  # the nodes whose failure went to a handler, latest last

    def note_handled(self, node: str) -> None:
        self.handled.pop(node, None)
        self.handled[node] = None


class Wakeup(NamedTuple):
    """One wake-up of one workflow. No other has the same graph, cid, item and time."""

    graph: str
    cid: str
    item: str
    node: str  # the pause point
    due_ms: int


class Terms(NamedTuple):
    """What graph.resume and graph.suspend tell the built-in store beyond the contract that every store has."""

    wait_ms: float  # for the record's turn
    misfit: Callable[[Value], str | None]  # given a record's pause point, why the graph could not go on from it
    can_resume: bool  # whether the graph has a node that loads records
    once: bool = False
    instance: Value = None
    wake_after_ms: int | None = None  # of the pause that is being saved
    wakeup: Wakeup | None = None  # the one that this run was started for
    says_wake: bool = False  # whether the request looks like a wake-up, which is how a dry run tries one


class Place(NamedTuple):
    scope: Scope
    node: str
    terms: Terms | None = None


class Keeper(Protocol):
    async def call(self, call: Call, place: Place | None, send: Callable[[Call], Awaitable[Answer]]) -> Answer:
        """Answer a call that is made within a workflow or to the store, by way of `send` or without it."""

    def drawn(self, port: str, place: Place, fresh: Value) -> Value:
        """The time, id or random number to use: that of an earlier attempt, or else the fresh one."""

    def let_go(self) -> None:
        """The run is over, so any workflow that it still holds stays at its pause."""

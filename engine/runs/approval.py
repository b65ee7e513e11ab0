"""`[network] writes`: asking before a run changes a remote system."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from engine.errors import Problem
from engine.graph.model import Graph
from engine.runtime.mocks import Mock, always_mocked, require_targets
from engine.runtime.ports import Answer, Call
from engine.runtime.world import Guard
from engine.workspace.workspace import Workspace

Ask = Callable[[str], Awaitable[bool]]  # puts the question to a person


@dataclass(frozen=True, slots=True)
class Consent:
    """How the caller can give permission. Where a person can be asked, `confirmed` does not stand in for them."""

    ask: Ask | None = None
    confirmed: bool = False
    how_to_confirm: str = "repeat the call with confirm_writes=true"


@dataclass(frozen=True, slots=True)
class Decision:
    writes: tuple[str, ...] = ()
    allowed: bool = False
    by: str = ""  # "person", "confirm_writes" or "policy"

    def event(self) -> dict[str, Any] | None:
        decision = "approved" if self.allowed else "denied"
        return {"decision": decision, "by": self.by, "writes": list(self.writes)} if self.writes else None

    def refusal(self) -> Problem | None:
        if self.allowed or not self.writes:
            return None
        who = 'minigraph.toml has [network] writes = "deny"' if self.by == "policy" else "The person said no"
        message = f"{who}, so nothing was sent: {'; '.join(self.writes)}"
        return Problem("writes-denied", message, "Use mocks for these calls.", status=403, writes=list(self.writes))


async def decide(
    workspace: Workspace,
    graph: Graph,
    consent: Consent,
    action: str,
    mocks: Sequence[Mock] = (),
    only: str | None = None,
) -> Decision:
    """Check the mocks' targets, and get a decision on the writes they leave. `action` starts the question."""
    from engine.contracts import effects_of

    callees = workspace.callees()
    if mocks:
        require_targets(mocks, effects_of(graph, callees).targets)
    effects = effects_of(graph, callees, mocked=always_mocked(mocks), only=only)
    writes = tuple(dict.fromkeys(workspace.masker.text(str(write)) for write in effects.writes))
    policy = workspace.config.writes
    if not writes or policy != "ask":
        return Decision(writes, policy == "allow", "policy")
    if consent.ask is not None:
        listed = "".join(f"\n- {write}" for write in writes)
        return Decision(writes, await consent.ask(f"{action} can change other systems:{listed}\nAllow it?"), "person")
    if consent.confirmed:
        return Decision(writes, True, "confirm_writes")
    raise Problem(
        "confirm-writes",
        f"{action} can change other systems, so nothing was done: {'; '.join(writes)}",
        f"Use mocks for these calls, or ask the person you work for and {consent.how_to_confirm}.",
        status=403,
        writes=list(writes),
    )


def refuse_writes(workspace: Workspace) -> Guard:
    """The same rule at the moment of sending, for whatever the graph alone did not show."""

    def guard(call: Call) -> Answer | None:
        from engine.contracts import is_write

        write = is_write(call, workspace.task_effect)
        policy = workspace.config.writes
        return write and Answer(403, f'{write} was not sent: it is not approved ([network] writes = "{policy}")')

    return guard

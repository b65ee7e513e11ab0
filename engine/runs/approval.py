"""`[network] writes`: asking before a run changes a remote system."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from engine.base.errors import Problem
from engine.language.model import Graph
from engine.runs.long_work import run_unblocking
from engine.runs.tool_lists import learn_tools
from engine.runtime.mocks import Mock, always_mocked, require_targets
from engine.runtime.ports import Call
from engine.runtime.world import Guard
from engine.workspace.workspace import Workspace

Ask = Callable[[str], Awaitable[bool]]  # puts the question to a person


@dataclass(frozen=True, slots=True)
class Consent:
    """How the caller can give permission. Where a person can be asked, `confirmed` does not stand in for them."""

    ask: Ask | None = None
    confirmed: bool = False
    how_to_confirm: str = "repeat the call with confirm_writes=true"
    other_ways: Callable[[], str] = str  # in which a person can approve; a sentence, or nothing


@dataclass(frozen=True, slots=True)
class Decision:
    writes: tuple[str, ...] = ()
    allowed: bool = False
    by: str = ""  # "person", "confirm_writes" or "policy"
    consent: Consent = field(default_factory=Consent)

    def event(self) -> dict[str, Any] | None:
        decision = "approved" if self.allowed else "denied"
        return {"decision": decision, "by": self.by, "writes": list(self.writes)} if self.writes else None

    def refusal(self) -> Problem | None:
        return _denied(self.writes, self.by, self.consent) if self.writes and not self.allowed else None


async def decide(
    workspace: Workspace,
    graph: Graph,
    consent: Consent,
    action: str,
    mocks: Sequence[Mock] = (),
    only: str | None = None,
    *,
    guarded: bool = True,
    settings: Mapping[str, str] | None = None,
) -> Decision:
    """Check the mocks' targets, and get a decision on the writes they leave.

    `action` starts the question. `guarded` says that `refuse_writes` will watch whatever is not allowed now.
    `settings` is what f:setConfig has stored, which can change a host.
    """
    from engine.analysis.contracts import effects_of

    callees = workspace.callees()
    if settings:
        stored, configured = dict(settings), callees.setting
        callees = replace(callees, setting=lambda key: stored[key] if key in stored else configured(key))
    if mocks:
        require_targets(mocks, (await run_unblocking(graph, lambda: effects_of(graph, callees))).targets)
    await learn_tools(workspace, graph, always_mocked(mocks))
    found = (
        await run_unblocking(graph, lambda: effects_of(graph, callees, mocked=always_mocked(mocks), only=only))
    ).writes
    writes = tuple(dict.fromkeys(workspace.masker.text(str(write)) for write in found))
    policy = workspace.config.writes
    if not writes or policy == "allow":
        return Decision(writes, policy == "allow", "policy", consent)
    if policy == "ask" and consent.ask is not None:
        listed = "".join(f"\n- {write}" for write in writes)
        try:
            allowed = await consent.ask(f"{action} can change other systems:{listed}\nAllow it?")
        except Problem as problem:
            problem.fix = f"{problem.fix} {consent.other_ways()}".strip()
            raise
        return Decision(writes, allowed, "person", consent)
    if policy == "ask" and consent.confirmed:
        return Decision(writes, True, "confirm_writes")
    if guarded and all(write.is_http and write.host is None for write in found):
        return Decision(consent=consent)  # a host taken from the input may well be loopback: the guard will see
    if policy == "deny":
        return Decision(writes, False, "policy")
    raise _unconfirmed(f"{action} can change other systems, so nothing was done", writes, consent)


def refuse_writes(workspace: Workspace, consent: Consent) -> Guard:
    """Apply `[network] writes` as a call is sent, to catch writes that reading the graph did not reveal."""

    def guard(call: Call) -> Problem | None:
        from engine.analysis.contracts import is_write

        write = is_write(call, workspace.task_effect)
        if write is None:
            return None
        if workspace.config.writes == "deny":
            return _denied([str(write)], "policy", consent)
        return _unconfirmed("The run stopped before a call that changes another system", [str(write)], consent)

    return guard


def _unconfirmed(what_happened: str, writes: Sequence[str], consent: Consent) -> Problem:
    fix = f"Use mocks for these calls, or ask the person you work for and {consent.how_to_confirm}."
    fix = f"{fix} {consent.other_ways()}".strip()
    return Problem("confirm-writes", f"{what_happened}: {'; '.join(writes)}", fix, status=403, writes=list(writes))


def _denied(writes: Sequence[str], by: str, consent: Consent) -> Problem:
    """A refusal does not show that a person said no: a client may decline without showing the question."""
    why, fix = 'minigraph.toml has [network] writes = "deny"', "Use mocks for these calls."
    if by != "policy":
        why, fix = "No approval was given", f"{fix} {consent.other_ways()}".strip()
    message = f"{why}, so this was not sent: {'; '.join(writes)}"
    return Problem("writes-denied", message, fix, status=403, writes=list(writes))

"""How long a run may take: the `deadline` on its root, what its caller asks for, and the owner's limit."""

from engine.base.limits import Limits
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.numbers import read_whole
from engine.language.timing import duration_text
from engine.runtime.program import Program

DEFAULT_TTL_MS = 30_000
SHORTEST_TTL_MS = 1_000

_ASKING = "the x-ttl header (in a dry run, model.ttl; for an async child, its node's ttl)"
_IN_THE_BACKGROUND = (
    "A caller that cannot wait can run a deployed graph in the background: call_graph with background=true, "
    "or the header Prefer: respond-async."
)


def allowed_ms(program: Program, asked_ms: int | None) -> int:
    """A caller can shorten a graph's own deadline, and never lengthen it."""
    if program.deadline_ms is None:
        return DEFAULT_TTL_MS if asked_ms is None else asked_ms
    return min(program.deadline_ms, program.limits.ttl_ms, asked_ms or program.deadline_ms)


def read_ttl(program: Program, ttl: Value) -> int:
    """The milliseconds that a run has, given the `model.ttl` of its first state."""
    return allowed_ms(program, None if ttl is None else max(SHORTEST_TTL_MS, read_whole(text_form(ttl))))


def more_time(program: Program, ttl_ms: int, limits: Limits, is_child: bool) -> str:
    """What would give a run more than the `ttl_ms` that it had."""
    own = program.deadline_ms
    if is_child and (own is None or ttl_ms < own):
        return "Its caller allowed no more: set a longer deadline= on the caller's root, and any ttl= on its node."
    if ttl_ms >= limits.ttl_ms:
        return "That is the owner's limit: raise ttl_ms under [limits] in minigraph.toml, and set deadline= on root."
    if own is not None and ttl_ms < own:
        return f"The call cut short root's deadline={duration_text(own)}: leave out {_ASKING}. {_IN_THE_BACKGROUND}"
    longer = duration_text(min(max(600_000, 2 * ttl_ms), limits.ttl_ms) // 1000 * 1000)
    was_asked_for = own is None and ttl_ms != DEFAULT_TTL_MS
    and_ask = f", and leave out {_ASKING}" if was_asked_for else ""
    return f"Allow longer with deadline={longer} on root{and_ask}. {_IN_THE_BACKGROUND}"

"""The state that a deployed graph starts with, called from outside or from graph.extension."""

import math
from dataclasses import replace

from engine.base.text_forms import text_form
from engine.base.values import Value, map_at
from engine.language.dialects import Dialect
from engine.language.graph.call_gate import RETURN_PATH
from engine.language.numbers import parse_whole
from engine.runtime.branches import Branches
from engine.runtime.conclusion import conclude
from engine.runtime.deadlines import SHORTEST_TTL_MS, allowed_ms
from engine.runtime.graph_host import GraphHost
from engine.runtime.ports import Answer
from engine.runtime.program import Program
from engine.runtime.progress import Reporter
from engine.runtime.walk import Walk

EXECUTOR = "graph-executor"
INDEX_HEADER = "x-iteration-index"  # a child's position in its caller's list


def whole_seconds(ms: float) -> int:
    """Milliseconds, rounded up to a whole second."""
    return math.ceil(ms / 1000) * 1000


def request_state(
    program: Program,
    body: Value,
    headers: dict[str, str],
    fresh_id: str,
    *,
    query: dict[str, Value] | None = None,
    method: str = "POST",
    ip: str = "127.0.0.1",
) -> dict[str, Value]:
    """The first state of a call from outside. `fresh_id` is 64 random hex digits, for the ids it lacks."""
    header = {name.lower(): text for name, text in headers.items() if name.lower() != "cookie"}
    cid = header.get("x-correlation-id", "").strip() or fresh_id[32:]
    ttl = allowed_ms(program, _header_ttl(header["x-ttl"]) if "x-ttl" in header else None)
    header = {"x-ttl": str(ttl), **header, "x-correlation-id": cid, "x-flow-id": EXECUTOR}
    request = {
        "body": body,
        "header": dict(sorted(header.items())),
        "ip": ip,
        "method": method,
        "path_parameter": {"graph_id": program.graph_id},
        "query": query or {},
        "ttl": ttl,
        "uri": f"/api/graph/{program.graph_id}",
    }
    if program.plan.dialect.caller_in_input:
        lines = (text for name, text in headers.items() if name.lower() == "cookie")
        request = dict(sorted({**request, "cookie": cookies_in("; ".join(lines)), "session": {}}.items()))
    return _state(program, request, cid, ttl, fresh_id[:32])


def child_state(
    program: Program, body: Value, headers: dict[str, str], *, parent_id: str, cid: str, ttl_ms: int, instance: str
) -> dict[str, Value]:
    """The first state of a graph that graph.extension calls or starts."""
    request, ttl_ms = {"body": body, "header": headers}, allowed_ms(program, ttl_ms)
    if program.plan.dialect.caller_in_input:
        request["parent_graph"] = parent_id
    request |= {"path_parameter": {"graph_id": program.graph_id}, "ttl": ttl_ms}
    return _state(program, request, cid, ttl_ms, instance)


def model_from_headers(headers: dict[str, str], dialect: Dialect) -> dict[str, str]:
    """The keys of `model`, other than the cid and the ttl, that a request's headers set."""
    index = headers.get(INDEX_HEADER, "").strip() if dialect.reserved_iteration_index else ""
    return {"iteration_index": index} if index else {}


def item_index_in(state: dict[str, Value], dialect: Dialect) -> str:
    """The position under which a top-level run's workflow is kept; empty if it has none."""
    index = map_at(state, "model").get("iteration_index") if dialect.reserved_iteration_index else None
    return "" if index is None else text_form(index).strip()


def cookies_in(header: str) -> dict[str, str]:
    """Values stay as they were sent. Of two cookies with one name the last counts."""
    pairs = (item.partition("=") for item in header.split(";"))
    return dict(
        sorted({name.strip(): value.strip() for name, equals, value in pairs if equals and name.strip()}.items())
    )


async def call_child(parent: Walk, program: Program, body: Value, headers: dict[str, str], ttl_ms: int) -> Answer:
    """A child of either dialect pauses under its position, if its caller tells it one."""
    run, parent_id, index = parent.run, parent.program.graph_id, headers.get(INDEX_HEADER, "")
    cid = parent.cid or run.hex_id()
    if program.deadline_ms is not None:  # nobody would be left to hear its answer
        ttl_ms = min(ttl_ms, max(1, math.ceil(parent.time_left_ms())))
    state = child_state(program, body, headers, parent_id=parent_id, cid=cid, ttl_ms=ttl_ms, instance=run.hex_id())
    walk = Walk(run, parent.library, parent.compile_skill, program, state, depth=parent.depth + 1, item_index=index)
    walk.state.host = GraphHost(run, program.plan, program.graph_id)
    if parent.reporter is not None and RETURN_PATH in headers:
        walk.reporter = Reporter(parent.reporter.channel, program.graph_id, cid)
    Branches(walk).start()
    outcome = await conclude(walk)
    return replace(outcome.response(), store_cause=outcome.cause) if outcome.failed_at_store else outcome.response()


def _state(program: Program, request: dict[str, Value], cid: str, ttl_ms: int, instance: str) -> dict[str, Value]:
    model = {"cid": cid, "flow": EXECUTOR, "instance": instance, "ttl": ttl_ms}
    model |= model_from_headers(request["header"], program.plan.dialect)
    return {**program.initial_state, "input": request, "model": model, "output": {}}


def _header_ttl(text: str) -> int:
    ms = None if "." in text else parse_whole(text)
    return max(SHORTEST_TTL_MS, whole_seconds(ms or 0))

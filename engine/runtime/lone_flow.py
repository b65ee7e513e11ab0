"""A flow as a run of its own. Every run walks a graph, so this is a graph whose root does nothing but call the flow."""

from functools import partial

from engine.base.errors import Site
from engine.base.limits import Limits
from engine.language.model import EXTENSION, FLOW_PREFIX, Connection, Graph, Node
from engine.language.paths import find, path_of
from engine.runtime.flows.execution import run_flow
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Call
from engine.runtime.program import Program
from engine.runtime.walk import Walk


def program_around(target: str, limits: Limits) -> Program:
    """`target` is flow://ID, and becomes the graph's id. Its root must be given the skill `call_the_flow`."""
    nodes = {
        "root": Node("root", ("Root",), {"extension": target, "skill": EXTENSION}),
        "end": Node("end", ("End",), {}),
    }
    return Program(target, Graph(nodes, {("root", "end"): Connection("root", "end", ())}), limits)


async def call_the_flow(walk: Walk) -> str | CallFailure:
    """Unlike graph.extension, it hands over the whole body, and takes the whole answer for the run's."""
    run, target, state = walk.run, walk.program.graph_id, walk.state
    flow = walk.library.flow(target.removeprefix(FLOW_PREFIX))
    call, ttl_ms = Call("flow", target, "root", state.read(path_of("input", "body"))), find(state.root, "model.ttl")
    inside = partial(run_flow, run, walk.library, flow, call.body, walk.cid, ttl_ms, walk.depth + 1)
    answer = await run.call(call, ttl_ms, walk.trace, inside)
    if answer.failed:
        return CallFailure(target, call, answer)
    for key, value in (("body", answer.body), ("header", answer.headers), ("status", answer.status)):
        state.write(path_of("output", key), value, Site("root"))
    return "next"

"""graph.math: runs a node's statements, and decides where the walk goes."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Iterable, Sequence
from time import perf_counter
from typing import Any

from engine.base.errors import Problem, Site
from engine.language.paths import path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.state import State
from engine.language.statements import NEXT
from engine.runtime.compile.for_each import compile_for_each
from engine.runtime.compile.mappings import Action, compile_writer
from engine.runtime.compile.statements import Destination, Resetting, Verdict, compile_statement
from engine.runtime.diagnosis import explain_absence
from engine.runtime.walk import Walk

Block = Sequence[tuple[Action, Site]]


def compile_math(plan: NodePlan, graph_plan: GraphPlan) -> Callable[[Walk], Coroutine[Any, Any, str]]:
    """A function that runs the node and gives its decision. Raises if the node fails before any statement."""
    if plan.refusals:
        raise plan.refusals[0].again()
    # A node that is executed twice is compiled once.
    compiled = {
        entry: (compile_statement(entry, plan, graph_plan), entry.site) for entry in dict.fromkeys(plan.expanded)
    }
    pre, body, post = ([compiled[entry] for entry in block] for block in plan.blocks)
    resolve = compile_for_each(plan) if body else None
    node, alias = plan.node, plan.alias
    store_decision = compile_writer(path_of(alias, "decision"), Site(alias))
    needs_setting = plan.dialect.typed_statements and plan.places is None

    async def run(walk: Walk) -> str:
        state = walk.state
        if needs_setting:
            state.host.decimal_places()  # a bad setting fails the node, whether or not it has a DECIMAL
        decision = await _run_block(walk, pre) if pre else NEXT
        if resolve is not None and decision == NEXT:
            decision = await _run_block(walk, body, resolve(state))
        if post and decision == NEXT:
            decision = await _run_block(walk, post)
        store_decision(state, decision)
        delay = state.root[alias].get("delay")
        if type(delay) is int and delay > 0:
            await walk.pause(node, delay)
        return decision

    return run


async def _run_block(walk: Walk, block: Block, passes: Iterable[None] = (None,)) -> str:
    """Runs the block once for each pass, until one decides on anything but `next`."""
    state, scheduler = walk.state, walk.scheduler
    decision = NEXT
    for _ in passes:
        for action, site in block:
            if perf_counter() > scheduler.slice_end:
                await walk.serve_others()
            try:
                order = action(state)
            except Problem as problem:
                raise _explained(problem, state).at(site) from None
            if order is None:
                continue
            if type(order) is Verdict:
                if walk.trace is not None:
                    walk.trace.decision(site, order.condition, order.target)
                if order.jumps:
                    return order.target
            elif type(order) is Destination:
                decision = order.target
            elif type(order) is Resetting:
                for node in order.nodes:
                    walk.reset(node, site)
        if decision != NEXT:
            break
    return decision


def _explained(problem: Problem, state: State) -> Problem:
    """Adds, for a variable with no value, where its path breaks off and the nearest one that exists."""
    if key := problem.details.pop("variable", None):
        reason, near = explain_absence(state.root, key)
        problem.message += f": {reason}"
        if near:
            problem.fix = f"Did you mean {{{near[0]}}}? {problem.fix}"
    return problem

"""One graph's way from `root` to `end`, as its skills see it: its state, its deadline and its outcome.

`branches` moves it from node to node.
"""

from __future__ import annotations

from collections.abc import Callable

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language.graph.call_gate import RETURN_PATH
from engine.language.model import Node
from engine.language.paths import find, path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.state import State
from engine.runtime.deadlines import more_time, read_ttl
from engine.runtime.diagnosis import values_named_in
from engine.runtime.library import Library
from engine.runtime.outcome import CallFailure, Outcome
from engine.runtime.program import Marks, Program, Skill, Step
from engine.runtime.progress import Reporter
from engine.runtime.run import Run
from engine.runtime.scheduler import SERVE_OTHERS, Promise
from engine.runtime.scopes import Scope, Wakeup

_OUTPUT = path_of("output")

SkillCompiler = Callable[[NodePlan, GraphPlan], Skill]


class Walk:
    def __init__(
        self,
        run: Run,
        library: Library,
        compile_skill: SkillCompiler,
        program: Program,
        root: dict[str, Value],
        *,
        marks: Marks | None = None,
        depth: int = 0,
        item_index: str = "",
        cuts_ttl: bool = False,
    ) -> None:
        """With `cuts_ttl`, a ttl above the limit ends the walk at the limit. Without, it refuses a top-level walk."""
        self.run = run
        self.library = library
        self.compile_skill = compile_skill  # handed in, because the skills are built on this class
        self.program = program
        self.depth = depth
        self.item_index = item_index  # if it is set, each item of a list has a workflow of its own
        self.reporter: Reporter | None = None  # set while somebody watches its progress
        self.scheduler = run.scheduler
        self.scope: Scope | None = None  # set within a workflow
        self.wakeup: Wakeup | None = None  # set if it was started as one
        self.workflow: dict[str, Value] | None = None  # what replies say of the one that this walk has claimed
        if depth and (place := run.scheduler.place) is not None:
            self.scope = place.scope
            self.scope.is_forked = self.is_forked
        self.trace = run.trace(program.graph_id if depth else None)
        self.state = State(root, run.limits, run, self.trace.write if self.trace else None)
        self.gathered: dict[str, int] = {}  # the bytes of each calling node's requests and answers
        if depth:
            self.state.pool = run.pool
            run.pool.holders.add(self)
        self.marks = marks or Marks()
        self.path: list[str] = []
        self.came_from: Step | None = None  # what led to the node that is starting
        self.outcome: Promise[Outcome] = self.scheduler.promise()
        ttl = root["model"].get("ttl")
        self.ttl_ms = ttl if depth else read_ttl(program, ttl)
        if cuts_ttl:
            self.ttl_ms = min(self.ttl_ms, run.limits.ttl_ms)
        self._began_ms = self.scheduler.now_ms
        self._expires_ms = run.world.elapsed_ms() + self.ttl_ms
        self._timers: list[int] = []
        self.branch_count = 0
        self.waiting: set[Step] = set()  # the nodes whose skills are under way

    @property
    def cid(self) -> str | None:
        cid = find(self.state.root, "model.cid")
        return cid.strip() or None if type(cid) is str else None

    def return_route(self, plan: NodePlan) -> dict[str, str]:
        """The header by which this node's callee can send progress, if anybody would hear it."""
        return {RETURN_PATH: self.reporter.route_for(plan.alias)} if self.reporter and plan.progress else {}

    def is_forked(self) -> bool:
        return self.branch_count > 1

    def remaining_ms(self) -> float:
        return self._expires_ms - self.run.world.elapsed_ms()

    def gather(self, alias: str, weight: int) -> None:
        """Count what a node holds outside the state while it makes its calls."""
        self.gathered[alias] = self.gathered.get(alias, 0) + weight
        self.run.pool.holders.add(self)
        self.run.pool.charge(weight)

    def held_bytes(self, exactly: bool) -> int:
        return sum(self.gathered.values()) + (self.state.held_bytes(exactly) if self.depth else 0)

    def release(self) -> None:
        self.run.pool.holders.discard(self)
        if self.depth:  # the top state is the run's result
            self.state.release()

    def fail(self, problem: Problem, failure: CallFailure | None = None) -> None:
        if problem.line and failure is None and (values := values_named_in(problem.line, self.state.root)):
            problem.details.setdefault("values", values)
        self._finish(Outcome(self.state.read(_OUTPUT), problem, failure))

    def succeed(self, exit_path: str | None = None) -> None:
        self._finish(Outcome(self.state.read(_OUTPUT), exit_path=exit_path))

    def reset(self, node: Node, site: Site) -> None:
        self.marks.forget(self.program.steps[node.key])
        self.state.remove(path_of(node.alias), site)
        if self.trace:
            self.trace.event("node.reset", node=node.alias, by=site.node)

    async def pause(self, node: Node, ms: int) -> None:
        if ms > self.run.limits.delay_ms:
            raise self.run.limits.exceeded("delay_ms", f"DELAY asks for {ms:,} ms")
        if self.trace:
            self.trace.event("delay", node=node.alias, delay_ms=ms)
        woken: Promise[None] = self.scheduler.promise()
        self._timers.append(self.scheduler.after(ms, lambda: woken.settle(None)))
        await woken

    async def serve_others(self) -> None:
        """Let the server attend to others in the middle of long work, which the deadline may end here."""
        await SERVE_OTHERS
        self.check_length()
        if self.run.world.interrupts(self._expires_ms):
            raise self.deadline_problem()

    def time_left_ms(self) -> float:
        """By the scheduler's clock, so that a replay agrees."""
        return self.ttl_ms - (self.scheduler.now_ms - self._began_ms)

    def is_overdue(self) -> bool:
        return self.time_left_ms() <= 0

    def start_deadline(self) -> bool:
        if self.ttl_ms > self.run.limits.ttl_ms and not self.depth:
            self.fail(self.run.limits.exceeded("ttl_ms", f"model.ttl asks for {self.ttl_ms:,} ms"))
            return False
        self._timers.append(self.scheduler.after(self.ttl_ms, lambda: self.fail(self.deadline_problem())))
        return True

    def more_time(self) -> str:
        """Advice for a walk that is short of time."""
        return more_time(self.program, self.ttl_ms, self.run.limits, is_child=self.depth > 0)

    def deadline_problem(self) -> Problem:
        busy = sorted(step.alias for step in self.waiting)
        return Problem(
            "deadline",
            f"The run passed its deadline of {self.ttl_ms} ms" + (f" at {', '.join(busy)}" if busy else ""),
            self.more_time(),
            node=busy[0] if busy else None,
            status=408,
        )

    def _finish(self, outcome: Outcome) -> None:
        # A delay that outlives the run could change nothing, so only calls are left to finish.
        for ticket in self._timers:
            self.scheduler.cancel(ticket)
        self.outcome.settle(outcome)

    def check_length(self) -> None:
        """Joins fire at every arrival and the loop guard leaves them alone, so a walk can multiply or circle."""
        if len(self.path) > self.run.limits.walk_steps:
            raise self.run.limits.exceeded("walk_steps", "The walk has visited too many nodes")

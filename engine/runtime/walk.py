"""The walk from `root` to `end`: branches, jumps, joins, failure routing and the deadline."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter

from engine.base.errors import Problem, Site
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.graph.call_gate import RETURN_PATH
from engine.language.model import Node, unknown_node
from engine.language.numbers import read_whole
from engine.language.paths import find, path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.skills import SKILLS
from engine.language.state import State
from engine.runtime.compile.sources import failing
from engine.runtime.diagnosis import values_named_in
from engine.runtime.input_check import check_input, input_problem
from engine.runtime.library import Library
from engine.runtime.outcome import CallFailure, Outcome
from engine.runtime.program import Marks, Program, Resumption, Skill, SkillAnswer, Step
from engine.runtime.progress import Reporter
from engine.runtime.run import Run
from engine.runtime.scheduler import SERVE_OTHERS, Promise
from engine.runtime.scopes import Place, Scope
from engine.runtime.stalls import stall_problem, stop_reason

DEFAULT_TTL_MS = 30_000
SHORTEST_TTL_MS = 1_000
_LOOP_WINDOW_MS = 1_000
_LOOP_PASSES = 10
_OUTPUT, _ERROR = path_of("output"), path_of("error")

SkillCompiler = Callable[[NodePlan, GraphPlan], Skill]


def read_ttl(value: Value) -> int:
    return DEFAULT_TTL_MS if value is None else max(SHORTEST_TTL_MS, read_whole(text_form(value)))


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
        self.ttl_ms = ttl if depth else read_ttl(ttl)
        if cuts_ttl:
            self.ttl_ms = min(self.ttl_ms, run.limits.ttl_ms)
        self._began_ms = self.scheduler.now_ms
        self._expires_ms = run.world.elapsed_ms() + self.ttl_ms
        self._timers: list[int] = []
        self._branches = 0
        self._refusal: CallFailure | None = None  # of the input, by the schema on root
        self._stops: list[tuple[Step, str]] = []
        self._waiting: set[Step] = set()
        self._queued: set[Step] = set()  # arrived at, and yet to start
        self._first_returns: dict[Step, float] = {}
        self._repeats: dict[Step, int] = {}

    @property
    def cid(self) -> str | None:
        cid = find(self.state.root, "model.cid")
        return cid.strip() or None if type(cid) is str else None

    def return_route(self, plan: NodePlan) -> dict[str, str]:
        """The header by which this node's callee can send progress, if anybody would hear it."""
        return {RETURN_PATH: self.reporter.route_for(plan.alias)} if self.reporter and plan.progress else {}

    def is_forked(self) -> bool:
        return self._branches > 1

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

    def start(self) -> None:
        """Queue the walk; `outcome` is settled when it is over."""
        if self._start_deadline():
            self._branches = 1
            root = self.program.steps["root"]
            is_checked = self.program.checks_input and root not in self.marks.visited
            self.scheduler.spawn(self._check_then_walk(root) if is_checked else self._branch(root, None))

    def start_one(self, step: Step) -> None:
        """Queue one node's skill, with no walking on."""
        if self._start_deadline():
            self.scheduler.spawn(self._execute(step))

    def fail(self, problem: Problem, failure: CallFailure | None = None) -> None:
        if problem.line and failure is None and (values := values_named_in(problem.line, self.state.root)):
            problem.details.setdefault("values", values)
        self._finish(Outcome(self.state.read(_OUTPUT), problem, failure))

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
        self._check_length()
        if self.run.world.interrupts(self._expires_ms):
            raise self.deadline_problem()

    def time_left_ms(self) -> float:
        """By the scheduler's clock, so that a replay agrees."""
        return self.ttl_ms - (self.scheduler.now_ms - self._began_ms)

    def is_overdue(self) -> bool:
        return self.time_left_ms() <= 0

    def _start_deadline(self) -> bool:
        if self.ttl_ms > self.run.limits.ttl_ms and not self.depth:
            self.fail(self.run.limits.exceeded("ttl_ms", f"model.ttl asks for {self.ttl_ms:,} ms"))
            return False
        self._timers.append(self.scheduler.after(self.ttl_ms, lambda: self.fail(self.deadline_problem())))
        return True

    def deadline_problem(self) -> Problem:
        busy = sorted(step.alias for step in self._waiting)
        return Problem(
            "deadline",
            f"The run passed its deadline of {self.ttl_ms} ms" + (f" at {', '.join(busy)}" if busy else ""),
            "Make it quicker, or raise model.ttl (for a deployed call, the x-ttl header).",
            node=busy[0] if busy else None,
            status=408,
        )

    def _finish(self, outcome: Outcome) -> None:
        # A delay that outlives the run could change nothing, so only calls are left to finish.
        for ticket in self._timers:
            self.scheduler.cancel(ticket)
        self.outcome.settle(outcome)

    def _check_length(self) -> None:
        """Joins fire at every arrival and the loop guard leaves them alone, so a walk can multiply or circle."""
        if len(self.path) > self.run.limits.walk_steps:
            raise self.run.limits.exceeded("walk_steps", "The walk has visited too many nodes")

    def _fork(self, targets: list[Step], source: Step | None) -> None:
        """A second arrival is judged now: by the time of its turn, the node may have run and RESET itself."""
        self._check_length()
        if len(self.scheduler.ready) > self.run.limits.branches:
            raise self.run.halt(self.run.limits.exceeded("branches", "Too many branches are running at once"))
        for target in targets:
            if not target.is_join and (target in self._queued or target in self.marks.visited):
                self._stop(target, "visited")
            else:
                self._branches += 1
                self._queued.add(target)
                self.scheduler.spawn(self._branch(target, source))

    async def _check_then_walk(self, root: Step) -> None:
        try:
            self._refusal = await check_input(self.run, self.program, self.state, self.cid, self.ttl_ms, self.trace)
        except Problem as problem:
            self.fail(problem.at(Site(root.alias)))
        await self._branch(root, None, self._refusal)

    async def _branch(self, step: Step, source: Step | None, refusal: CallFailure | None = None) -> None:
        """Go from node to node for as long as there is one way on and no other branch is ready."""
        visited, outcome, scheduler, trace = self.marks.visited, self.outcome, self.scheduler, self.trace
        self._queued.discard(step)
        try:
            while not outcome.done:
                if step in visited and not step.is_join:
                    self._stop(step, "visited")
                    break
                visited[step] = True
                self.path.append(step.alias)
                self.came_from = source
                if self.scope is not None:
                    scheduler.place = Place(self.scope, step.alias)
                if self.reporter is not None and (message := self.program.plan.of(step.node).progress):
                    self.reporter.arrived(step.alias, message)
                started = self._announce(step) if trace else 0.0
                answer: SkillAnswer
                if refusal is not None:  # of the input, which takes the place of root's skill
                    answer, refusal = refusal, None
                elif not step.has_skill:
                    answer = "next"
                else:
                    self._waiting.add(step)
                    answer = await (step.skill or self._compiled(step))(self)
                    self._waiting.discard(step)
                    if outcome.done:
                        break
                    if step in self._first_returns:
                        self._guard_loop(step)
                    else:
                        self._first_returns[step] = scheduler.now_ms
                    if type(answer) is not CallFailure:
                        self.marks.complete.add(step)
                if trace:
                    self._report(step, answer, started)
                if answer == "next" and not step.is_end and step.onward:
                    source, targets = step, step.onward
                else:
                    source, targets = self._follow(step, answer)
                if len(targets) != 1 or scheduler.ready:
                    self._fork(targets, source)
                    break
                step = targets[0]
                if perf_counter() > scheduler.slice_end:
                    await self.serve_others()
        except Problem as problem:
            self.fail(problem.at(Site(step.alias)))
        self._branches -= 1
        if not self._branches:
            if not outcome.done:
                self.fail(stall_problem(self._stops, self.marks))
            self.release()

    async def _execute(self, step: Step) -> None:
        self.path.append(step.alias)
        self._waiting.add(step)
        if step.node.skill in SKILLS:
            self.marks.visited[step] = True
        started = self._announce(step)
        try:
            answer = await (step.skill or self._compiled(step))(self)
            self._report(step, answer, started)
            if isinstance(answer, CallFailure):
                answer = self._route_failure(step, answer) or "next"
            else:
                self.marks.complete.add(step)
        except Problem as problem:
            self.fail(problem.at(Site(step.alias)))
            return
        if not self.outcome.done:
            self.marks.visited.setdefault(step, True)
            self._finish(Outcome(self.state.read(_OUTPUT), exit_path=_exit_path(answer)))

    def _compiled(self, step: Step) -> Skill:
        try:
            step.skill = self.compile_skill(self.program.plan.of(step.node), self.program.plan)
        except Problem as problem:
            step.skill = failing(problem)
        return step.skill

    def _follow(self, step: Step, answer: SkillAnswer) -> tuple[Step, list[Step]]:
        """Where the answer leads, and from which node."""
        links = step.onward
        if isinstance(answer, CallFailure):
            handler = self._route_failure(step, answer)
            if handler is None:
                return step, []
            answer, links = handler, step.following  # a failed checkpoint does not pause
        if step.is_end:
            self._finish(Outcome(self.state.read(_OUTPUT)))
            return step, []
        if isinstance(answer, Resumption):
            return answer
        if answer == ".sink" or (answer == "next" and not links):
            self._stop(step, answer)
            return step, []
        if answer == "next":
            return step, links
        if target := self.program.steps.get(answer.lower()):
            return step, [target]
        raise unknown_node(answer, self.program.graph.nodes)

    def _route_failure(self, step: Step, failure: CallFailure) -> str | None:
        """The handler to go to; without one, the run has failed."""
        answer, handler = failure.answer, self.program.plan.of(step.node).text("exception")
        if not handler and failure is self._refusal:
            self.fail(input_problem(failure), failure)
            return None
        if not handler:
            for key, value in (("body", answer.body), ("header", answer.headers), ("status", answer.status)):
                self.state.write(path_of("output", key), value, Site(step.alias))
            self.fail(failure.problem(), failure)
            return None
        if self.scope is not None:
            self.scope.note_handled(step.alias)
        context = {"source": step.alias, "code": answer.status, "message": answer.body}
        self.state.write(_ERROR, context, Site(step.alias, f"exception={handler}"))
        if self.trace:
            self.trace.exception(step.alias, answer.status, handler)
        return handler

    def _guard_loop(self, step: Step) -> None:
        if step.is_join:
            return
        if self.scheduler.now_ms - self._first_returns[step] > _LOOP_WINDOW_MS:
            self._first_returns[step], self._repeats[step] = self.scheduler.now_ms, 0
            return
        self._repeats[step] = self._repeats.get(step, 0) + 1
        if self._repeats[step] >= _LOOP_PASSES:
            raise Problem(
                "loop-guard",
                f"{step.alias} ran more than {_LOOP_PASSES} times within a second",
                "Leave the loop with an IF on a counter, add DELAY: 105 to it, or use for_each[] for a list. "
                "For the pages of an API, use pages= on its Provider.",
            )

    def _stop(self, step: Step, cause: str) -> None:
        self._stops.append((step, cause))
        if self.trace and step.is_join and cause == ".sink":
            lacking = [each.alias for each in step.preceding if not self.marks.is_done(each)]
            self.trace.event("join.wait", node=step.alias, waiting_for=lacking)
        elif self.trace:
            self.trace.event("branch.stop", node=step.alias, reason=stop_reason(step, cause, self.marks))

    def _announce(self, step: Step) -> float:
        if self.trace:
            self.trace.node_start(step.alias)
        return perf_counter()

    def _report(self, step: Step, answer: SkillAnswer, started: float) -> None:
        if self.trace:
            took_ms = round((perf_counter() - started) * 1000, 3)
            self.trace.node_end(step.alias, skill=step.node.skill, exit=_exit_path(answer), took_ms=took_ms)


def _exit_path(answer: SkillAnswer) -> str:
    if isinstance(answer, Resumption):
        return f"resume:{answer.pause_point.alias}"
    return "failed" if isinstance(answer, CallFailure) else answer

"""Moving a walk from node to node: forks, jumps, joins, failure routing and the loop guard."""

from __future__ import annotations

from time import perf_counter

from engine.base.errors import Problem, Site
from engine.language.model import unknown_node
from engine.language.paths import path_of
from engine.language.plan.skills import SKILLS
from engine.runtime.compile.sources import failing
from engine.runtime.input_check import check_input, input_problem
from engine.runtime.outcome import CallFailure
from engine.runtime.program import Resumption, Skill, SkillAnswer, Step
from engine.runtime.scopes import Place
from engine.runtime.stalls import stall_problem, stop_reason
from engine.runtime.walk import Walk

_LOOP_WINDOW_MS = 1_000
_LOOP_PASSES = 10
_ERROR = path_of("error")


class Branches:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._refusal: CallFailure | None = None  # of the input, by the schema on root
        self._stops: list[tuple[Step, str]] = []
        self._queued: set[Step] = set()  # arrived at, and yet to start
        self._first_returns: dict[Step, float] = {}
        self._repeats: dict[Step, int] = {}
        self._recalled_by: dict[Step, int] = {}  # the run's count of recalled answers when a node's window began
        if spans := walk.run.spans:
            self._within = spans.current  # the span of the run, or of the call that started this walk

    def start(self) -> None:
        """Queue the walk; its `outcome` is settled when it is over."""
        walk = self._walk
        if walk.start_deadline():
            walk.branch_count = 1
            root = walk.program.steps["root"]
            is_checked = walk.program.checks_input and root not in walk.marks.visited
            walk.scheduler.spawn(self._check_then_walk(root) if is_checked else self._branch(root, None))

    def start_one(self, step: Step) -> None:
        """Queue one node's skill, with no walking on."""
        walk = self._walk
        if walk.start_deadline():
            walk.scheduler.spawn(self._execute(step))

    def _fork(self, targets: list[Step], source: Step | None) -> None:
        """A second arrival is judged now: by the time of its turn, the node may have run and RESET itself."""
        walk = self._walk
        walk.check_length()
        if len(walk.scheduler.ready) > walk.run.limits.branches:
            raise walk.run.halt(walk.run.limits.exceeded("branches", "Too many branches are running at once"))
        for target in targets:
            if not target.is_join and (target in self._queued or target in walk.marks.visited):
                self._stop(target, "visited")
            else:
                walk.branch_count += 1
                self._queued.add(target)
                walk.scheduler.spawn(self._branch(target, source))

    async def _check_then_walk(self, root: Step) -> None:
        walk = self._walk
        try:
            self._refusal = await check_input(walk.run, walk.program, walk.state, walk.cid, walk.ttl_ms, walk.trace)
        except Problem as problem:
            walk.fail(problem.at(Site(root.alias)))
        await self._branch(root, None, self._refusal)

    async def _branch(self, step: Step, source: Step | None, refusal: CallFailure | None = None) -> None:
        """Go from node to node for as long as there is one way on and no other branch is ready."""
        walk = self._walk
        visited, outcome, scheduler, trace = walk.marks.visited, walk.outcome, walk.scheduler, walk.trace
        steps, spans, span = walk.program.steps, walk.run.spans, None
        self._queued.discard(step)
        try:
            while not outcome.done:
                if step in visited and not step.is_join:
                    self._stop(step, "visited")
                    break
                visited[step] = True
                walk.path.append(step.alias)
                walk.came_from = source
                if walk.scope is not None:
                    scheduler.place = Place(walk.scope, step.alias)
                if walk.reporter is not None and (message := walk.program.plan.of(step.node).progress):
                    walk.reporter.arrived(step.alias, message)
                started = self._announce(step) if trace else 0.0
                if spans:
                    span = spans.start_node(self._within, walk.program.graph_id, step.alias, step.node.skill)
                answer: SkillAnswer
                if refusal is not None:  # of the input, which takes the place of root's skill
                    answer, refusal = refusal, None
                elif not step.has_skill:
                    answer = "next"
                else:
                    walk.waiting.add(step)
                    answer = await (step.skill or self._compiled(step))(walk)
                    walk.waiting.discard(step)
                    if outcome.done:
                        if spans:
                            spans.end_node(span, None, None)
                        break
                    if step in self._first_returns:
                        self._guard_loop(step)
                    else:
                        self._first_returns[step] = scheduler.now_ms
                    if type(answer) is not CallFailure:
                        walk.marks.complete.add(step)
                if trace:
                    self._report(step, answer, started)
                if spans:
                    spans.end_node(span, _exit_path(answer), "call-failed" if type(answer) is CallFailure else None)
                if answer == "next" and not step.is_end and step.onward:
                    source, targets = step, step.onward
                elif type(answer) is str and not step.is_end and answer in steps:  # most jumps
                    source, targets = step, [steps[answer]]
                else:
                    source, targets = self._follow(step, answer)
                if len(targets) != 1 or scheduler.ready:
                    self._fork(targets, source)
                    break
                step = targets[0]
                if perf_counter() > scheduler.slice_end:
                    await walk.serve_others()
        except Problem as problem:
            if spans:
                spans.end_node(span, None, problem.code)
            walk.fail(problem.at(Site(step.alias)))
        walk.branch_count -= 1
        if not walk.branch_count:
            if not outcome.done:
                walk.fail(stall_problem(self._stops, walk.marks))
            walk.release()

    async def _execute(self, step: Step) -> None:
        walk = self._walk
        walk.path.append(step.alias)
        walk.waiting.add(step)
        if step.node.skill in SKILLS:
            walk.marks.visited[step] = True
        started = self._announce(step)
        try:
            answer = await (step.skill or self._compiled(step))(walk)
            self._report(step, answer, started)
            if isinstance(answer, CallFailure):
                answer = self._route_failure(step, answer) or "next"
            else:
                walk.marks.complete.add(step)
        except Problem as problem:
            walk.fail(problem.at(Site(step.alias)))
            return
        if not walk.outcome.done:
            walk.marks.visited.setdefault(step, True)
            walk.succeed(_exit_path(answer))

    def _compiled(self, step: Step) -> Skill:
        walk = self._walk
        try:
            step.skill = walk.compile_skill(walk.program.plan.of(step.node), walk.program.plan)
        except Problem as problem:
            step.skill = failing(problem)
        return step.skill

    def _follow(self, step: Step, answer: SkillAnswer) -> tuple[Step, list[Step]]:
        """Where the answer leads, and from which node."""
        walk = self._walk
        links = step.onward
        if isinstance(answer, CallFailure):
            handler = self._route_failure(step, answer)
            if handler is None:
                return step, []
            answer, links = handler, step.following  # a failed checkpoint does not pause
        if step.is_end:
            walk.succeed()
            return step, []
        if isinstance(answer, Resumption):
            return answer
        if answer == ".sink" or (answer == "next" and not links):
            self._stop(step, answer)
            return step, []
        if answer == "next":
            return step, links
        if target := walk.program.steps.get(answer.lower()):
            return step, [target]
        raise unknown_node(answer, walk.program.graph.nodes)

    def _route_failure(self, step: Step, failure: CallFailure) -> str | None:
        """The handler to go to; without one, the run has failed."""
        walk = self._walk
        answer, handler = failure.answer, walk.program.plan.of(step.node).text("exception")
        if not handler and failure is self._refusal:
            walk.fail(input_problem(failure), failure)
            return None
        if not handler:
            for key, value in (("body", answer.body), ("header", answer.headers), ("status", answer.status)):
                walk.state.write(path_of("output", key), value, Site(step.alias))
            walk.fail(failure.problem(), failure)
            return None
        if walk.scope is not None:
            walk.scope.note_handled(step.alias)
        context = {"source": step.alias, "code": answer.status, "message": answer.body}
        walk.state.write(_ERROR, context, Site(step.alias, f"exception={handler}"))
        if walk.trace:
            walk.trace.exception(step.alias, answer.status, handler)
        return handler

    def _guard_loop(self, step: Step) -> None:
        walk = self._walk
        if step.is_join:
            return
        # A pass that an earlier attempt made at its own pace goes by in no time when it is made from the notes.
        was_recalled = self._recalled_by.get(step, 0) != walk.run.recalled_answers
        if was_recalled or walk.scheduler.now_ms - self._first_returns[step] > _LOOP_WINDOW_MS:
            self._recalled_by[step] = walk.run.recalled_answers
            self._first_returns[step], self._repeats[step] = walk.scheduler.now_ms, 0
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
        walk = self._walk
        self._stops.append((step, cause))
        if walk.trace and step.is_join and cause == ".sink":
            lacking = [each.alias for each in step.preceding if not walk.marks.is_done(each)]
            walk.trace.event("join.wait", node=step.alias, waiting_for=lacking)
        elif walk.trace:
            walk.trace.event("branch.stop", node=step.alias, reason=stop_reason(step, cause, walk.marks))

    def _announce(self, step: Step) -> float:
        walk = self._walk
        if walk.trace:
            walk.trace.node_start(step.alias)
        return perf_counter()

    def _report(self, step: Step, answer: SkillAnswer, started: float) -> None:
        walk = self._walk
        if walk.trace:
            took_ms = round((perf_counter() - started) * 1000, 3)
            walk.trace.node_end(step.alias, skill=step.node.skill, exit=_exit_path(answer), took_ms=took_ms)


def _exit_path(answer: SkillAnswer) -> str:
    if isinstance(answer, Resumption):
        return f"resume:{answer.pause_point.alias}"
    return "failed" if isinstance(answer, CallFailure) else answer

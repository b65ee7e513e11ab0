"""Making the requests of one call. Each goes through `Run.call`, and each wait through the scheduler, so mocks, the
virtual clock, replay and a workflow's record of its writes need to know nothing of pages or retries.
"""

from collections.abc import Callable
from dataclasses import replace

from engine.base.errors import Problem, Site, clip
from engine.base.values import Value
from engine.language.paging import Paging
from engine.language.plan.call_policy import Policy, Rate
from engine.runtime.exchanges.pager import Pager, WithBody
from engine.runtime.exchanges.retrying import backoff_ms, is_safe_to_repeat, may_pass, retry_after_ms
from engine.runtime.ports import Answer, Call
from engine.runtime.urls import split_url
from engine.runtime.walk import Walk


class Exchange:
    def __init__(self, walk: Walk, call: Call, policy: Policy, deadline_ms: int, with_body: WithBody) -> None:
        """`deadline_ms` is for each request. The walk's own deadline is for all of them."""
        self.call = call  # the latest that was made
        self._walk = walk
        self._policy = policy
        self._deadline_ms = deadline_ms
        self._with_body = with_body

    async def answer(self, hold: Callable[[Value], None]) -> Answer:
        """`hold` is given each body that is kept, and raises once they are too large."""
        if self._policy.pages is not None:
            return await self._all_pages(self._policy.pages, hold)
        answer = await self._with_retries(self.call)
        hold(answer.body)
        return answer

    async def _all_pages(self, paging: Paging, hold: Callable[[Value], None]) -> Answer:
        walk, limits = self._walk, self._walk.run.limits
        pager = Pager(paging, self._policy, self.call, self._with_body)
        try:
            call = pager.first_call()
        except Problem as problem:
            return Answer(problem.status, str(problem), delivery="unsent")
        for number in range(1, limits.pages + 1):
            answer = await self._with_retries(call)
            hold(answer.body)
            if answer.failed:
                return answer
            try:
                pager.take(answer)
                self._trace("call.page", page=number, items=len(pager.page), url=call.http and clip(call.http.url, 300))
                following = pager.next_call(call, answer)
            except Problem as problem:
                return Answer(502, f"Paging stopped at page {number}. {problem}")
            if following is None:
                if number == 1 and (found := pager.overlooked_cursor(answer)):
                    message = "The answer has nothing at the path in pages=, so only one page was fetched"
                    self.warn("single-page", message, f"Did you mean {clip(found)}?")
                return pager.whole(answer)
            if walk.outcome.done and walk.is_overdue():
                raise walk.deadline_problem()  # a leftover may finish, but not go on for ever
            call = following
        return Answer(502, str(limits.exceeded("pages", f"{call.target} has too many pages")))

    async def _with_retries(self, call: Call) -> Answer:
        self.call = call
        answer = await self._in_turn(call)
        for retry in range(1, self._policy.retries + 1):
            if answer is None or (wait_ms := self._wait_before(retry, answer)) is None:
                break
            self._trace("call.retry", retry=retry, status=answer.status, delay_ms=wait_ms)
            await self._walk.scheduler.sleep(wait_ms)
            if (again := await self._in_turn(replace(call, is_retry=True))) is None:
                break
            answer = again
        if answer is None:
            message = f"Not sent: under the rate of {call.target}, its turn would come after the run's deadline"
            return Answer(
                429, f"{message}. Make fewer calls, or allow more time. {self._walk.more_time()}", delivery="unsent"
            )
        return answer

    def _wait_before(self, retry: int, answer: Answer) -> int | None:
        """None if the failure stands."""
        run = self._walk.run
        if not may_pass(answer):
            return None
        if not is_safe_to_repeat(self.call, answer):
            message = f"A write failed with {answer.status} and may have been carried out, so it was not sent again"
            fix = "Send an idempotency-key header if the service takes one. If the call only reads, add effect=read."
            self.warn("not-retried", message, fix)
            return None
        wait_ms = max(retry_after_ms(answer, run.now_ns) or 0, backoff_ms(retry, run.random()))
        if wait_ms >= self._walk.time_left_ms():
            message = f"The next try would come after {wait_ms:,} ms, which is past the run's deadline"
            self.warn("not-retried", message, self._walk.more_time())
            return None
        return wait_ms

    async def _in_turn(self, call: Call) -> Answer | None:
        """None if it was not sent: its turn would come too late, or the run failed while it waited."""
        walk, rate = self._walk, self._policy.rate
        if rate is not None and not await self._wait_for_turn(call, rate):
            return None
        if (call.is_retry or rate) and walk.outcome.done and walk.outcome.value.problem is not None:
            return None
        return await walk.run.call(call, self._deadline_ms, walk.trace)

    async def _wait_for_turn(self, call: Call, rate: Rate) -> bool:
        assert call.http is not None
        walk, origin = self._walk, split_url(call.http.url)[0]
        # Mocked calls reach nobody, and so must not take the turns of real ones.
        queue = f"{'mock' if walk.run.mocks.covers(call.target) else origin.scheme}://{origin.authority}"
        wait_ms = walk.run.world.ask("book_turn", queue, *rate, int(walk.time_left_ms()) - 1)
        if wait_ms is None:
            return False
        while True:
            if wait_ms:
                self._trace("call.wait", delay_ms=wait_ms)
                await walk.scheduler.sleep(wait_ms)
            if not (wait_ms := walk.run.world.ask("begin_turn", queue, *rate)):
                return True

    def _trace(self, kind: str, **fields: Value) -> None:
        if self._walk.trace:
            self._walk.trace.event(kind, node=self.call.node, target=self.call.target, **fields)

    def warn(self, code: str, message: str, fix: str) -> None:
        self._walk.run.warn(code, Site(self.call.target), message, fix)

"""graph.api.fetcher"""

from functools import cache

from engine.base.errors import Problem, Site
from engine.base.values import Value, equal
from engine.language.paths import path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.runtime.compile.answer_heads import Head, head_of
from engine.runtime.compile.call_mappings import Request
from engine.runtime.compile.providers import Dictionary, Parameters, Provider, RequestParts, compile_dictionary
from engine.runtime.deployed import whole_seconds
from engine.runtime.http import is_repeatable
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call
from engine.runtime.program import Skill
from engine.runtime.skills.calling import Caller, Gathering, PreparedCall, apply_lines, apply_outputs
from engine.runtime.walk import Walk

LOG_REQUEST = "log-request-headers"
LOG_RESPONSE = "log-response-headers"


def compile_fetcher(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    return _Fetcher(plan).run


class _Fetcher(Caller):
    def __init__(self, plan: NodePlan) -> None:
        super().__init__(plan)
        self.fetches = plan.fetches
        if not self.fetches:
            raise Problem(
                "missing-property", "A fetcher needs a dictionary list", "Add dictionary[]=NAME, with the []."
            )
        self.dictionary = cache(lambda fetch: compile_dictionary(fetch, plan))

    async def run(self, walk: Walk) -> str | CallFailure:
        self.begin(walk)
        failure = None
        each_item = await self.requests(walk) if self.items else None
        for fetch in self.fetches:
            dictionary = self.dictionary(fetch)
            self.note(walk, dictionary.alias, "target")
            requests = await self.requests(walk) if each_item is None else each_item
            failure = self.reported(failure, await self._fetch(walk, dictionary, requests))
            if failure and self.stops_at_failure:
                break
        verdict = self.settle(walk, failure) if failure else None
        if not (failure and self.stops_at_failure):
            await apply_outputs(walk, self.outputs, failure is not None)
        self.forget(walk, "response")
        return verdict or self.settle(walk, None)

    async def _fetch(self, walk: Walk, dictionary: Dictionary, requests: list[Request]) -> CallFailure | None:
        provider, calls, budget = dictionary.provider, [], Gathering(walk, self.alias)
        features = self._workspace_features(walk, provider)
        for request in requests:
            picked: Parameters = {}
            await apply_lines(walk, dictionary.parameters, request.body, picked, budget.add)
            calls.append(prepared := await self._prepare(walk, provider, picked, features))
            budget.add(prepared.call.request())
        if not self.items and (reused := self._reused(walk, dictionary, calls[0].call.parameters)):
            await self._map_response(walk, dictionary, Answer(200, reused.get("output")), reused)
            return None
        failure = None
        for (call, _, _), answer in zip(calls, await self.send(walk, calls), strict=False):
            self.note(walk, answer.status, "status")
            if LOG_RESPONSE in provider.features:
                self._log_headers(walk, "response", answer.headers)
            head = head_of(answer) if dictionary.head_outputs else {}
            if answer.failed:
                failure = self.reported(failure, CallFailure(dictionary.alias, call, answer))
            elif not self.items:
                entry = {"input": call.parameters, "output": answer.body} | head
                walk.state.write(path_of("cache", provider.alias, None), entry, self.site)
            await self._map_response(walk, dictionary, answer, head)
        return failure

    async def _prepare(
        self, walk: Walk, provider: Provider, picked: Parameters, features: tuple[str, ...]
    ) -> PreparedCall:
        parts = RequestParts(Request(walk.run.limits), {"x-ttl": str(whole_seconds(self.deadline_ms(walk)))})
        await apply_lines(walk, provider.inputs, picked, parts)
        if LOG_REQUEST in provider.features:
            self._log_headers(walk, "request", parts.header_texts())
        body = provider.body_of(parts)
        try:
            request = provider.request(parts, walk.cid, features, walk.run.limits)
        except Problem as problem:
            unsent = Call("http", provider.alias, self.alias, body, parts.header_texts(), parameters=picked)
            return PreparedCall(unsent, Answer(problem.status, str(problem)))
        return PreparedCall(Call("http", provider.alias, self.alias, body, {}, request, provider.effect, picked))

    async def _map_response(self, walk: Walk, dictionary: Dictionary, answer: Answer, head: Head) -> None:
        await apply_lines(walk, dictionary.head_outputs, head)
        if answer.failed:
            self.forget(walk, "response")
        else:
            self.note(walk, answer.body, "response")
        if not (answer.failed and self.stops_at_failure):
            await apply_outputs(walk, dictionary.outputs, answer.failed)

    def _reused(self, walk: Walk, dictionary: Dictionary, picked: Parameters) -> dict[str, Value] | None:
        """The cache's entry. One without the head that is wanted counts only if the call is not safe to repeat."""
        provider = dictionary.provider
        needs_head = dictionary.head_outputs and is_repeatable(provider.method, provider.effect)
        entries = walk.state.read(path_of("cache", provider.alias))
        for entry in entries if type(entries) is list else ():
            if type(entry) is dict and equal(entry.get("input"), picked) and ("status" in entry or not needs_head):
                return entry
        return None

    def _log_headers(self, walk: Walk, side: str, headers: dict[str, str]) -> None:
        for name, text in headers.items():
            self.note(walk, text, "header", side, name)

    def _workspace_features(self, walk: Walk, provider: Provider) -> tuple[str, ...]:
        known = []
        for name in provider.features:
            if name in (LOG_REQUEST, LOG_RESPONSE):
                continue
            if walk.run.world.ask("has_feature", name):
                known.append(name)
            elif name not in provider.optional_features:
                site = Site(provider.alias, f"feature[]={name}")
                fix = f"Define it in minigraph.toml, as [auth.{name}] or under [features]. See help signing-in."
                walk.run.warn("unknown-feature", site, f"The feature {name} does not exist, and was skipped", fix)
        return tuple(known)

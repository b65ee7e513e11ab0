"""graph.api.fetcher"""

from dataclasses import replace
from functools import cache

from engine.base.errors import Problem, Site
from engine.base.values import Value, equal
from engine.language.paths import path_of
from engine.language.plan.call_policy import Policy
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.http_lines import LOG_REQUEST, LOG_RESPONSE
from engine.language.plan.node_plan import Fetch, NodePlan
from engine.runtime.compile.answer_heads import Head, head_of
from engine.runtime.compile.call_mappings import Request
from engine.runtime.compile.providers import Dictionary, Parameters, Provider, RequestParts, compile_dictionary
from engine.runtime.deployed import whole_seconds
from engine.runtime.exchanges.exchange import Exchange
from engine.runtime.http import is_repeatable
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call
from engine.runtime.program import Skill
from engine.runtime.skills.calling import Caller, Gathering, PreparedCall, apply_lines, apply_outputs, policy_in_run
from engine.runtime.skills.outcomes import Outcomes
from engine.runtime.skills.rereads import warn_of_reread
from engine.runtime.unsent_values import null_fields, warn_of_nulls
from engine.runtime.walk import Walk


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
        self.input_sources = {entry.target: entry.reads[0].keys for entry in plan.lines("input") if entry.reads}
        self.dictionary = cache(lambda fetch: compile_dictionary(fetch, plan))

    async def run(self, walk: Walk) -> str | CallFailure:
        self.begin(walk)
        failure, outcomes = None, self.begin_outcomes(walk)
        each_item = await self.requests(walk, outcomes) if self.items else None
        for fetch in self.fetches:
            dictionary = self.dictionary(fetch)
            self.note(walk, dictionary.alias, "target")
            requests = await self.requests(walk) if each_item is None else each_item
            if outcomes is not None:
                await self._fetch_settled(walk, fetch, requests, outcomes)
                continue
            failure = self.reported(failure, await self._fetch(walk, fetch, requests))
            if failure and self.stops_at_failure:
                break
        if outcomes is not None:
            self.forget(walk, "response")
            return await self.end_outcomes(walk, outcomes)
        verdict = self.conclude(walk, failure) if failure else None
        if not (failure and self.stops_at_failure):
            await apply_outputs(walk, self.outputs, failure is not None)
        self.forget(walk, "response")
        return verdict or self.conclude(walk, None)

    async def _fetch(self, walk: Walk, fetch: Fetch, requests: list[Request]) -> CallFailure | None:
        dictionary, policy = self.dictionary(fetch), _policy(walk, fetch)
        calls = await self._calls(walk, dictionary, policy, requests)
        is_cached = policy.is_cached and not self.items
        if is_cached and (reused := self._reused(walk, dictionary, calls[0].call.parameters)):
            warn_of_reread(walk, self.alias, fetch)
            await self._map_response(walk, dictionary, Answer(200, reused.get("output")), reused)
            return None
        failure = None
        for (call, _, _, exchange), answer in zip(calls, await self.send(walk, calls), strict=False):
            head = self._note_head(walk, dictionary, answer)
            if answer.failed:
                failed_call = exchange.call if exchange else call
                failure = self.reported(failure, CallFailure(dictionary.alias, failed_call, answer))
            elif is_cached:
                entry = {"input": call.parameters, "output": answer.body} | head
                walk.state.write(path_of("cache", dictionary.provider.alias, None), entry, self.site)
            await self._map_response(walk, dictionary, answer, head)
        return failure

    async def _fetch_settled(self, walk: Walk, fetch: Fetch, requests: list[Request], outcomes: Outcomes) -> None:
        """An item that has failed maps nothing, and is left out of the Dictionaries that follow."""
        assert fetch.dictionary is not None
        dictionary = self.dictionary(fetch)
        targets = [entry.target for entry in fetch.dictionary.entries if entry.target.startswith("result.")]
        indexes = [index for index in range(len(requests)) if index not in outcomes.failed]
        calls = await self._calls(walk, dictionary, _policy(walk, fetch), [requests[index] for index in indexes])
        for index, answer in zip(indexes, await self.send(walk, calls, settles=True), strict=True):
            head = self._note_head(walk, dictionary, answer)
            if answer.failed:
                outcomes.note(index, answer, None)
            else:
                with outcomes.mapping(index, answer, walk.state, self.alias, targets):
                    await self._map_response(walk, dictionary, answer, head)

    async def _calls(
        self, walk: Walk, dictionary: Dictionary, policy: Policy, requests: list[Request]
    ) -> list[PreparedCall]:
        provider, calls, budget = dictionary.provider, [], Gathering(walk, self.alias)
        features = self._workspace_features(walk, provider)
        for request in requests:
            picked: Parameters = {}
            await apply_lines(walk, dictionary.parameters, request.body, picked, budget.add)
            calls.append(prepared := await self._prepare(walk, provider, policy, picked, features))
            budget.add(prepared.call.request())
        return calls

    async def _prepare(
        self, walk: Walk, provider: Provider, policy: Policy, picked: Parameters, features: tuple[str, ...]
    ) -> PreparedCall:
        deadline_ms, cid = self.deadline_ms(walk), walk.cid
        parts = RequestParts(Request(walk.run.limits), {"x-ttl": str(whole_seconds(deadline_ms))})
        await apply_lines(walk, provider.inputs, picked, parts)
        if LOG_REQUEST in provider.features:
            self._log_headers(walk, "request", parts.header_texts())
        body = provider.body_of(parts)

        def call_with(sent: Value) -> Call:
            given = parts if sent is body else replace(parts, whole_body=sent)
            request = provider.request(given, cid, features, walk.run.limits)
            return Call("http", provider.alias, self.alias, sent, {}, request, provider.effect, picked)

        try:
            call = call_with(body)
        except Problem as problem:
            unsent = Call("http", provider.alias, self.alias, body, parts.header_texts(), parameters=picked)
            return PreparedCall(unsent, Answer(problem.status, str(problem)))
        if provider.method == "PATCH":
            self._warn_of_nulls(walk, provider, picked, parts)
        if policy.pages or policy.retries or policy.rate:
            return PreparedCall(call, exchange=Exchange(walk, call, policy, deadline_ms, call_with))
        return PreparedCall(call)

    def _warn_of_nulls(self, walk: Walk, provider: Provider, picked: Parameters, parts: RequestParts) -> None:
        """A null is either inside a map that was passed whole, or was the source of a parameter."""
        losses = walk.run.losses
        fields = list(null_fields(parts.whole_body, losses))
        if parts.whole_body is None:  # the map of the fields is the Provider's own, whatever came in with like keys
            fields += (path for key, item in parts.fields.body.items() for path in null_fields(item, losses, f"{key}."))
        for parameter, field in provider.body_fields:
            if parameter not in picked and (keys := self.input_sources.get(parameter)):
                holder = path_of(*keys[:-1]).find(walk.state.root)
                if type(holder) is dict and keys[-1] in losses.nulls_of(holder):
                    fields.append(field)
        if fields := [field for field in dict.fromkeys(fields) if field not in parts.cleared]:
            warn_of_nulls(fields, Site(self.alias), provider.alias, walk.state.host.warn)

    def _note_head(self, walk: Walk, dictionary: Dictionary, answer: Answer) -> Head:
        self.note(walk, answer.status, "status")
        if LOG_RESPONSE in dictionary.provider.features:
            self._log_headers(walk, "response", answer.headers)
        return head_of(answer) if dictionary.head_outputs else {}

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


def _policy(walk: Walk, fetch: Fetch) -> Policy:
    assert fetch.provider is not None  # or its Dictionary would not have compiled
    return policy_in_run(walk, fetch.provider)

"""Making an HTTP call: features, credentials, redirects and the deadline, around each exchange."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import httpx

from engine.base.errors import Problem
from engine.language.settings import Lookup
from engine.runtime.http import is_repeatable
from engine.runtime.ports import Answer, Call, HttpRequest
from engine.runtime.redirects import MOST_REDIRECTS, redirected
from engine.runtime.responses import decoded
from engine.runtime.spans import TRACE_HEADERS
from engine.runtime.urls import split_url
from engine.workspace.adapters.http_exchange import Exchanger, Progress, wire_headers
from engine.workspace.adapters.http_transport import KeepAliveTransport
from engine.workspace.adapters.resolver import Resolver
from engine.workspace.adapters.signing import Signature, Signer
from engine.workspace.adapters.user_code import UserCode
from engine.workspace.config import Config


class HttpClient:
    def __init__(
        self,
        code: UserCode,
        is_ours: Callable[[str, int], bool] = lambda host, port: False,
        resolve: Callable[[str], Awaitable[list[str]]] | None = None,
        transport: Callable[[bool], httpx.AsyncBaseTransport] = KeepAliveTransport,
        setting: Lookup | None = None,
    ) -> None:
        """`is_ours` says which host and port need no permission. `transport` is told whether to verify TLS.

        `setting` fills the `${key}` of an `[auth]` table, in place of the configuration's own.
        """
        self._code = code
        self._exchanger = Exchanger(is_ours, resolve or Resolver(), transport)
        self._signer = Signer(self._exchanger, setting)

    async def answer(self, call: Call, config: Config) -> Answer:
        """As `send`, with failure as an answer."""
        assert call.http is not None
        try:
            return await self.send(call.http, call.node, config, call.effect)
        except Problem as problem:
            return Answer(problem.status, str(problem), delivery=problem.details["delivery"])

    async def send(self, request: HttpRequest, node: str, config: Config, effect: str | None = None) -> Answer:
        """Raises Problem if there is no response, with the status to answer with and `delivery` among its details.

        `effect` is what the caller declares, which may make a request safe to send again, or unsafe.
        """
        progress = Progress()
        if (traced := TRACE_HEADERS.get()) and "traceparent" not in map(str.lower, request.headers):
            request = replace(request, headers=traced | request.headers)
        try:
            for name in request.features:
                if name in config.features:
                    request = await self._with_feature(request, name, node, config)
            try:
                async with asyncio.timeout(request.timeout_s):
                    return await self._follow(request, config, progress, effect)
            except TimeoutError:
                message = f"{split_url(request.url)[0].authority} did not answer within {request.timeout_s:g} s"
                raise Problem("timeout", message, "Raise the node's ttl, or deadline= on root.", status=408) from None
        except Problem as problem:
            problem.details["delivery"] = "unknown" if progress.may_have_arrived else "unsent"
            raise

    async def aclose(self) -> None:
        await self._signer.aclose()
        await self._exchanger.aclose()

    async def _follow(self, request: HttpRequest, config: Config, progress: Progress, effect: str | None) -> Answer:
        """Each redirect is a new exchange, which the network policy judges afresh."""
        signatures: list[Signature] = []
        first_method = request.method
        for _ in range(MOST_REDIRECTS + 1):
            answer = await self._signed_exchange(request, config, progress, effect, signatures)
            if (following := redirected(request, answer)) is None:
                answer = answer if request.raw else decoded(answer, config.limits)
                for signature in signatures:
                    answer = signature.hidden_in(answer)
                # After a POST and its 303, a failure is that of the GET, and must not pass for the write's refusal.
                hides_outcome = answer.failed and request.method != first_method
                return replace(answer, delivery="unknown") if hides_outcome else answer
            request = following
            for signature in signatures:  # a redirect often copies the query, and with it a key
                request = signature.removed_from(request)
        message = f"{split_url(request.url)[0].authority} was still redirecting after {MOST_REDIRECTS} redirects"
        raise Problem("http-failed", message, "Remove follow_redirects to see where they lead.", status=500)

    async def _signed_exchange(
        self, request: HttpRequest, config: Config, progress: Progress, effect: str | None, used: list[Signature]
    ) -> Answer:
        """A 401 says that nothing was done, so any request may go once more with a new token."""
        repeatable, arrived_before = is_repeatable(request.method, effect), progress.may_have_arrived
        for is_second_try in (False, True):
            progress.may_have_arrived = arrived_before
            signed, signatures = request, await self._signer.signatures(request, config)
            for signature in signatures:
                signed = signature.added_to(signed)
            used += signatures
            answer = await self._exchanger.exchange(signed, config, progress, repeatable)
            renewable = [each.token.judged(answer.status, is_second_try) for each in signatures if each.token]
            if not any(renewable):
                break
        return answer

    async def _with_feature(self, request: HttpRequest, name: str, node: str, config: Config) -> HttpRequest:
        origin, _ = split_url(request.url)
        try:
            given = httpx.Request(
                request.method, request.url, headers=wire_headers(request, origin), content=request.content
            )
        except httpx.InvalidURL as error:
            raise Problem("bad-request", f"The feature {name} cannot be given this URL: {error}") from None
        url_given = given.url

        def finish(returned: Any) -> HttpRequest:
            changed = returned if isinstance(returned, httpx.Request) else given
            headers = {key.decode("ascii"): changed.headers[key.decode("ascii")] for key, _ in changed.headers.raw}
            if changed.headers.get("host") == origin.authority:  # so that it follows a changed URL
                headers = {key: text for key, text in headers.items() if key.lower() != "host"}
            # httpx tidies URLs, so ours is kept unless the feature set another.
            url = request.url if changed.url is url_given else str(changed.url.copy_with(fragment=None))
            return replace(request, method=changed.method, url=url, headers=headers, content=changed.read())

        try:
            return await self._code.run(config.features[name], lambda run: run(given, node), finish, config.limits)
        except Problem as problem:
            problem.message = f"The feature {name} failed. {problem.message}"
            raise

"""Putting a yes-or-no question to the person, through elicitation, in either protocol era."""

import hashlib
import hmac
import json
import os
from typing import Any

import mcp_types as types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError

from engine.authoring.surface.runs import Ask
from engine.authoring.surface.values import Problem

_FIRST_STATELESS_REVISION = "2026-07-28"
_QUESTION = "approve_writes"
_TICK = "approve"  # a field that must be ticked, since some clients accept a form by themselves
_FORM = {
    "type": "object",
    "properties": {_TICK: {"type": "boolean", "title": "Allow these changes", "default": False}},
    "required": [_TICK],
}
_SEAL_KEY = os.urandom(32)


class AnswerNeeded(Exception):
    """Ends this round of a call. The client asks the person and repeats the call with the answer."""

    def __init__(self, result: types.InputRequiredResult) -> None:
        self.result = result


def is_stateless(context: ServerRequestContext[Any, Any]) -> bool:
    return context.protocol_version >= _FIRST_STATELESS_REVISION


def asker(context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams) -> Ask | None:
    """None if this client cannot show a form."""
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    if elicitation is None or (elicitation.url is not None and elicitation.form is None):
        return None

    async def ask_now(question: str) -> bool:
        try:
            answer = await context.session.elicit_form(question, _FORM, context.request_id)
        except MCPError as error:
            message = f"The client failed to ask the person, so nothing was done: {error.message}"
            raise Problem("writes-denied", message, "Try again, or use mocks for these calls.", status=403) from None
        return _is_approval(answer)

    async def ask_by_retry(question: str) -> bool:
        # The state comes back unsealed, so it binds the answer to this very question about this very call.
        asked = json.dumps([params.name, params.arguments, question], sort_keys=True)
        seal = hmac.new(_SEAL_KEY, asked.encode(), hashlib.sha256).hexdigest()
        answer = (params.input_responses or {}).get(_QUESTION)
        if isinstance(answer, types.ElicitResult) and params.request_state == seal:
            return _is_approval(answer)
        form = types.ElicitRequest(params=types.ElicitRequestFormParams(message=question, requested_schema=_FORM))
        raise AnswerNeeded(types.InputRequiredResult(input_requests={_QUESTION: form}, request_state=seal))

    if is_stateless(context):
        return ask_by_retry
    return ask_now if context.session.can_send_request else None


def _is_approval(answer: types.ElicitResult) -> bool:
    return answer.action == "accept" and (answer.content or {}).get(_TICK) is True

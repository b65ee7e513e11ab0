"""The task `llm.chat`."""

import json
import re
from dataclasses import replace

from engine.base.errors import Problem, clip
from engine.base.json_schemas import violations
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.base.values import Value, admit, map_at, parse_json, parse_structure
from engine.runtime.http import build_request
from engine.runtime.ports import Answer, Call, HttpRequest
from engine.runtime.task_descriptions import Schema
from engine.runtime.urls import split_url
from engine.workspace.adapters.outside.chats import Chat, Completion, read_chat
from engine.workspace.adapters.outside.connections import SendHttp
from engine.workspace.adapters.outside.model_apis import APIS
from engine.workspace.config import Config
from engine.workspace.owner_values import filled
from engine.workspace.services import ModelEntry

_FENCED = re.compile(r"```(?:json)?\s(.*)```", re.DOTALL)  # how a model that enforces no schema often writes JSON
_FIXES = {401: "The owner should check key under [llm].", 404: "The owner should check url and model under [llm]."}


async def chat_with_model(call: Call, config: Config, send: SendHttp, masker: Masker) -> Answer:
    """Raises Problem for every failure but the API's own."""
    entry, limits = config.services.model, config.limits
    chat = read_chat(call.body, limits)
    if entry is None:
        fix = "The owner sets api, model and key under [llm] in minigraph.toml. Until then, give llm.chat a mock."
        raise Problem("no-model", "The workspace has no language model", fix, status=503)
    response = await send(_request(chat, entry, config, call.deadline_ms))
    text = masker.text(response.body.decode("utf-8", "replace"))  # before any of it is cut short
    reply = parse_structure(text, limits)
    if response.failed:
        return _api_failure(response, reply, text)
    completion = APIS[entry.api].completion(reply) if type(reply) is dict else None
    if completion is None:
        message = f"The reply, with status {response.status}, is not one of the {entry.api} API: {clip(text, 200)}"
        raise Problem("model-failed", message, "The owner should check api and url under [llm].", status=502)
    _require_usable(completion, chat)
    content = (
        {"text": completion.text} if chat.schema is None else {"data": _data(completion.text, chat.schema, limits)}
    )
    usage = {"input_tokens": completion.input_tokens, "output_tokens": completion.output_tokens}
    return Answer(200, content | {"model": completion.model, "stop_reason": completion.stop_reason, "usage": usage})


def _request(chat: Chat, entry: ModelEntry, config: Config, deadline_ms: int) -> HttpRequest:
    api, models = (
        APIS[entry.api],
        [filled(name, config.setting, "llm.model") for name in (entry.model, *entry.other_models)],
    )
    if (model := chat.params.get("model", models[0])) not in models:
        fix = f"Use {' or '.join(models)}, or ask the owner to add it to other_models under [llm]."
        raise Problem("bad-body", f"The workspace does not offer the model {clip(model)}", fix)
    if (provider := chat.params.get("provider", entry.api)) != entry.api:
        raise Problem(
            "bad-body", f"The workspace's API is {entry.api}, not {clip(provider)}", "Remove params.provider."
        )
    base, mark, query = filled(entry.url, config.setting, "llm.url").partition("?")
    base = base.rstrip("/").removesuffix(api.path)
    origin, path = split_url(base)
    request = build_request(
        method="POST",
        url=f"{base}{'' if path else '/v1'}{api.path}{mark}{query}",
        path_parameters={},
        query=[],
        headers={"content-type": "application/json"} | api.headers(filled(entry.key, config.setting, "llm.key")),
        body=json.dumps(api.request(chat, model, origin.host)),  # in order, since a model writes fields in the schema's
        cid=None,
    )
    # Without timeout_ms, the node's deadline comes first.
    return replace(
        request, raw=True, timeout_s=min(chat.params.get("timeout_ms", deadline_ms * 2), deadline_ms * 2) / 1000
    )


def _api_failure(response: Answer, reply: Value, text: str) -> Answer:
    reason = map_at(reply, "error").get("message")
    message = f"The model's API answered {response.status}: {clip(reason if type(reason) is str else text, 500)}"
    wait = {name: value for name, value in response.headers.items() if name == "retry-after"}
    return Answer(response.status, str(Problem("model-failed", message, _FIXES.get(response.status, ""))), wait)


def _require_usable(completion: Completion, chat: Chat) -> None:
    """Text that was cut short is still text, and `stop_reason` says so. Data that was cut short is nothing."""
    is_empty = not completion.text.strip()
    if completion.stop_reason == "refusal":
        raise _unusable(
            "The model refused" + ("" if is_empty else f": {clip(completion.text, 300)}"), "Reword the prompt."
        )
    if completion.stop_reason == "max_tokens" and (is_empty or chat.schema is not None):
        raise _unusable("The model ran out of tokens before its answer was whole", "Raise params.max_tokens.")
    if is_empty:
        raise _unusable("The model's answer is empty", "Try again, or reword the prompt.")


def _data(text: str, schema: Schema, limits: Limits) -> Value:
    fenced = _FENCED.fullmatch(text.strip())
    try:
        data = parse_json(fenced[1] if fenced else text, limits)
    except ValueError:
        raise _unusable(
            f"The model's answer is not JSON: {clip(text, 200)}", "Try again, or use another model."
        ) from None
    value = admit(data, limits)  # first, because checking walks it recursively
    if violation := next(violations(schema, data), None):
        raise _unusable(f"The model's answer does not fit the schema: {violation}", "Try again, or loosen the schema.")
    return value


def _unusable(message: str, fix: str) -> Problem:
    return Problem("unusable-reply", message, fix, status=422)

"""A chat as each API wants it, and each API's reply as a completion."""

from collections.abc import Callable
from typing import Any, NamedTuple

from engine.base.text_forms import json_text
from engine.base.values import Value, map_at
from engine.runtime.task_descriptions import Schema
from engine.workspace.adapters.outside.chats import Chat, Completion

_DEFAULT_MAX_TOKENS = 8_192  # Anthropic's API wants a figure
_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal", "tool_calls": "tool_use"}
_ENFORCED_KEYWORDS = ("type", "enum", "const", "required", "title", "description", "default")


class Api(NamedTuple):
    path: str
    headers: Callable[[str], dict[str, str]]  # from the key, which may be empty
    request: Callable[[Chat, str, str], dict[str, Any]]  # from the chat, the model and the API's host
    completion: Callable[[dict[str, Value]], Completion | None]  # None for a reply of another shape


def _anthropic_request(chat: Chat, model: str, host: str) -> dict[str, Any]:
    params = chat.params
    form = None if chat.schema is None else {"type": "json_schema", "schema": _enforceable(chat.schema)}
    output = _present({"format": form, "effort": params.get("effort")})
    return _present(
        {
            "model": model,
            "max_tokens": params.get("max_tokens", _DEFAULT_MAX_TOKENS),
            "system": chat.system,
            "messages": chat.messages,
            "output_config": output or None,
            **{name: params.get(name) for name in ("temperature", "top_p", "stop_sequences")},
        }
    )


def _anthropic_completion(reply: dict[str, Value]) -> Completion | None:
    if type(blocks := reply.get("content")) is not list:
        return None
    text = "".join(_text(block, "text") for block in blocks if _text(block, "type") == "text")
    tokens = _count(reply, "input_tokens"), _count(reply, "output_tokens")
    return Completion(text, _text(reply, "model"), _text(reply, "stop_reason"), *tokens)


def _openai_request(chat: Chat, model: str, host: str) -> dict[str, Any]:
    params, form = chat.params, None
    if chat.schema is not None:
        schema = _enforceable(chat.schema)
        form = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": schema, "strict": _is_strict(schema)},
        }
    # OpenAI's newer models refuse max_tokens, and many compatible servers know nothing else.
    most = "max_completion_tokens" if host.endswith((".openai.com", ".azure.com")) else "max_tokens"
    return _present(
        {
            "model": model,
            "messages": [*([{"role": "system", "content": chat.system}] if chat.system else []), *chat.messages],
            "response_format": form,
            most: params.get("max_tokens"),
            "stop": params.get("stop_sequences"),
            "reasoning_effort": params.get("effort"),
            **{name: params.get(name) for name in ("temperature", "top_p")},
        }
    )


def _openai_completion(reply: dict[str, Value]) -> Completion | None:
    choices = reply.get("choices")
    if type(choices) is not list or not choices:
        return None
    message, finish = map_at(choices[0], "message"), _text(choices[0], "finish_reason")
    refusal = _text(message, "refusal")
    stop_reason = "refusal" if refusal else _STOP_REASONS.get(finish, finish)
    tokens = _count(reply, "prompt_tokens"), _count(reply, "completion_tokens")
    return Completion(refusal or _text(message, "content"), _text(reply, "model"), stop_reason, *tokens)


APIS = {
    "anthropic": Api(
        "/messages",
        lambda key: {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {}),
        _anthropic_request,
        _anthropic_completion,
    ),
    "openai": Api(
        "/chat/completions",
        lambda key: {"authorization": f"Bearer {key}"} if key else {},
        _openai_request,
        _openai_completion,
    ),
}


def _enforceable(schema: Any) -> Any:
    """The schema in the keywords that the APIs take: objects are closed, and other rules go into the description.

    The answer is checked against the author's whole schema afterwards.
    """
    if not isinstance(schema, dict):
        return schema
    kept: Schema = {}
    told: Schema = {}
    for keyword, value in schema.items():
        if keyword in _ENFORCED_KEYWORDS:
            kept[keyword] = value
        elif keyword == "properties":
            kept[keyword] = {name: _enforceable(part) for name, part in value.items()}
        elif keyword == "items":
            kept[keyword] = _enforceable(value)
        elif keyword in ("anyOf", "oneOf", "allOf"):
            kept["allOf" if keyword == "allOf" else "anyOf"] = list(map(_enforceable, value))
        elif keyword not in ("$schema", "additionalProperties"):
            told[keyword] = value
    if "properties" in schema or schema.get("type") == "object":
        kept = {"type": "object", "properties": {}} | kept | {"additionalProperties": False}
    if told:
        kept["description"] = f"{kept.get('description', '')} It must also meet {json_text(told)}".strip()
    return kept


def _is_strict(schema: Any) -> bool:
    """Whether OpenAI can enforce it, which needs a type on every part and no optional field."""
    if (
        not isinstance(schema, dict)
        or "type" not in schema
        or not schema.keys().isdisjoint(("anyOf", "allOf", "default"))
    ):
        return False
    fields = schema.get("properties", {})
    parts = [*fields.values(), *([schema.get("items")] if "array" in schema["type"] else [])]
    return fields.keys() == set(schema.get("required", ())) and all(map(_is_strict, parts))


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _text(parent: Value, key: str) -> str:
    value = parent.get(key) if type(parent) is dict else None
    return value if type(value) is str else ""


def _count(reply: dict[str, Value], key: str) -> int:
    count = map_at(reply, "usage").get(key)
    return count if type(count) is int else 0

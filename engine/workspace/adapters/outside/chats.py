"""What `llm.chat` takes and gives, whichever API answers it."""

from typing import Any, NamedTuple

from engine.base.errors import Problem, clip
from engine.base.json_schemas import UnusableSchema, usable_schema, violations
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.values import Value, kind_of, publish
from engine.runtime.task_descriptions import Schema
from engine.workspace.adapters.outside.chat_contract import CHAT

_USAGE = "Map prompt or messages in input[]; `help llm.chat` gives the rest."


class Chat(NamedTuple):
    messages: list[dict[str, str]]
    system: str | None
    schema: Schema | None
    params: dict[str, Any]


class Completion(NamedTuple):
    text: str
    model: str
    stop_reason: str  # in Anthropic's words, which are Mercury's
    input_tokens: int
    output_tokens: int


def read_chat(body: Value, limits: Limits) -> Chat:
    """Raises Problem, with status 400, for a body that is not as the contract says."""
    if body is not None and type(body) is not dict:
        raise _refusal(f"It takes a map, not {kind_of(body)}", _USAGE)
    given = publish(body or {})
    if ("prompt" in given) == ("messages" in given):
        raise _refusal("It needs either prompt or messages, and not both", _USAGE)
    assert CHAT.input_schema is not None
    known = CHAT.input_schema["properties"]
    _refuse_unknown(given, known, "")
    _refuse_unknown(given.get("params"), known["params"]["properties"], "params.")
    if violation := next(violations(CHAT.input_schema, given), None):
        raise _refusal(violation, _USAGE)
    try:
        schema = usable_schema(given["schema"], limits) if "schema" in given else None
    except UnusableSchema as error:
        fix = 'Give a JSON Schema, such as {"type": "object", "properties": {"ok": {"type": "boolean"}}}.'
        raise _refusal(f"Its schema cannot be used: {clip(str(error), 300)}", fix) from None
    turns = given.get("messages") or [{"role": "user", "content": given["prompt"]}]
    messages = [{"role": turn["role"], "content": turn["content"]} for turn in turns]
    return Chat(messages, given.get("system") or None, schema, given.get("params", {}))


def _refuse_unknown(given: Any, known: dict[str, Any], prefix: str) -> None:
    for name in given if isinstance(given, dict) else ():
        if name not in known:
            fix = did_you_mean(name, known, f"Use one of: {', '.join(known)}.")
            raise _refusal(f"It does not take {prefix}{clip(name)}", fix)


def _refusal(message: str, fix: str) -> Problem:
    return Problem("bad-body", message, fix)

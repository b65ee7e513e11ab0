"""The contract of `llm.chat`, which is Mercury's. The checker, `help` and the task itself all read this one."""

from engine.runtime.task_descriptions import TaskDescription
from engine.workspace.services import MODEL_TASK

_TEXT = {"type": "string", "minLength": 1}
_COUNT = {"type": "integer", "minimum": 1}
_TURN = {
    "type": "object",
    "properties": {"role": {"enum": ["user", "assistant"]}, "content": _TEXT},
    "required": ["role", "content"],
}
# A closed list: an API's other parameters can give the model tools, and then the call would no longer only read.
_PARAMS = {
    "model": _TEXT,
    "max_tokens": _COUNT,
    "temperature": {"type": "number"},
    "top_p": {"type": "number"},
    "stop_sequences": {"type": "array", "items": _TEXT},
    "effort": _TEXT,
    "timeout_ms": _COUNT,
    "provider": _TEXT,
}

CHAT = TaskDescription(
    MODEL_TASK,
    "read",
    "Ask the language model under [llm] for text, or for data that fits a JSON Schema",
    {
        "type": "object",
        "properties": {
            "prompt": _TEXT,
            "messages": {"type": "array", "items": _TURN, "minItems": 1},
            "system": {"type": "string"},
            "schema": {"type": ["object", "string"]},
            "params": {"type": "object", "properties": _PARAMS, "additionalProperties": False},
        },
        "additionalProperties": False,
    },
)

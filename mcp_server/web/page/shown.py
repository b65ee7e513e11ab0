"""Values go to the page as JSON text, because a browser's numbers would round 64-bit ids and turn 49.0 into 49."""

import json

from engine.authoring.surface.values import Limits, Masker, Problem, Value, clip, preview, publish, weigh

_SHOWN_WHOLE = Limits(state_bytes=200_000)
_LONGEST = 400_000
_ONE_LINE = 48


def shown(value: Value, masker: Masker) -> str:
    """Of a large value, only an outline: writing it all out would hold up the agent."""
    plain = publish(masker.mask(value if is_shown_whole(value) else preview(value)))
    text = json.dumps(plain, ensure_ascii=False)
    if _ONE_LINE < len(text) <= _LONGEST:
        text = json.dumps(plain, ensure_ascii=False, indent=2)
    return clip(text, _LONGEST)


def is_shown_whole(value: Value) -> bool:
    try:
        weigh(value, _SHOWN_WHOLE)
    except Problem:
        return False
    return True

"""Values go to the page as JSON text, because a browser's numbers would round 64-bit ids and turn 49.0 into 49."""

import json

from engine.errors import clip
from engine.masking import Masker
from engine.values import Value, publish

_LONGEST = 100_000
_ONE_LINE = 48


def shown(value: Value, masker: Masker) -> str:
    plain = publish(masker.mask(value))
    text = json.dumps(plain, ensure_ascii=False)
    if _ONE_LINE < len(text) <= _LONGEST:
        text = json.dumps(plain, ensure_ascii=False, indent=2)
    return clip(text, _LONGEST)

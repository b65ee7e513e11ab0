"""The warning for a whole number past 64 bits, which became a double on its way in."""

import math
from collections.abc import Iterator

from engine.base.errors import clip
from engine.base.losses import Losses
from engine.base.values import Value
from engine.language.digits import changed_whole


def rounded_wholes(losses: Losses, value: Value, at: str) -> Iterator[tuple[str, str]]:
    """The path of each such number in the value, which is at `at`, with a sentence on it."""
    wholes = {float(each) if each.bit_length() < 1024 else math.inf: each for each in losses.wholes}
    pending = [(at, value)] if wholes else []
    while pending:
        path, item = pending.pop()
        if type(item) is dict:
            pending += ((f"{path}.{key}", item[key]) for key in reversed(item))
        elif type(item) is list:
            pending += ((f"{path}[{index}]", item[index]) for index in reversed(range(len(item))))
        elif type(item) is float and (whole := wholes.get(math.inf if math.isinf(item) else item)):
            yield path, f"{clip(path, 200)} does not fit in 64 bits: it came as {changed_whole(whole, item)}"

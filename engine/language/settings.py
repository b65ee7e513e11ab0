"""`${key}` and `${key:default}`: configuration written into a graph's or a flow's text."""

import re
from collections.abc import Callable, Iterator

from engine.base.budgets import Budget
from engine.base.limits import Limits
from engine.base.text_forms import text_form
from engine.base.values import Value

Lookup = Callable[[str], Value]

_DEFAULT_LIMITS = Limits()
_REFERENCE = re.compile(r"\$\{([^}]*)\}")


def settings_budget(limits: Limits) -> Budget:
    return Budget(limits, "The values filled in for ${…}")


def fill_settings(text: str, lookup: Lookup, budget: Budget | None = None) -> str:
    keep = (budget or settings_budget(_DEFAULT_LIMITS)).keep

    def filled(match: re.Match[str]) -> str:
        key, _, default = match[1].strip().partition(":")
        value = lookup(key)
        return default if value is None else str(keep(text_form(value)))

    closed = text.rfind("}") + 1
    return _REFERENCE.sub(filled, text[:closed]) + text[closed:]


def setting_keys(text: str) -> Iterator[str]:
    for match in _REFERENCE.finditer(text, 0, text.rfind("}") + 1):
        yield match[1].strip().partition(":")[0]

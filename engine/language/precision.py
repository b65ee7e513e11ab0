"""The most places that a DECIMAL's result keeps: its node's `precision`, else the workspace's setting, else 6."""

import re

from engine.base.errors import Problem, clip
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.decimals import MOST_PLACES

PRECISION = "precision"
PRECISION_SETTING = "big.decimal.precision"
DEFAULT_PLACES = 6

_PLACES = re.compile(r"\+?0*([0-9]{1,4})|-0+")
_ALLOWED = f"a whole number from 0 to {MOST_PLACES}"


def parse_places(text: str) -> int | None:
    """The limit of places that a `precision` gives, or None if it is not a valid one."""
    match = _PLACES.fullmatch(text.strip())
    places = int(match[1] or 0) if match else None
    return places if places is not None and places <= MOST_PLACES else None


def configured_places(setting: Value) -> int:
    """Raises Problem for a bad setting."""
    places = DEFAULT_PLACES if setting is None else parse_places(text_form(setting))
    if places is None:
        fix = "Correct or remove it under [config] in minigraph.toml, or give the node a precision of its own."
        raise Problem("bad-precision", f"The setting {PRECISION_SETTING} is not {_ALLOWED}", fix)
    return places


def bad_precision(written: str, alias: str) -> Problem:
    message = f"A math node's precision is the places that DECIMAL keeps, and '{clip(written)}' is not {_ALLOWED}"
    fix = "Write it as in precision=2. If it is your own data, give it another name."
    return Problem("bad-precision", message, fix, node=alias, line=f"{PRECISION}={written}")


def overridden_round(asked: str, kept: int, alias: str) -> tuple[str, str]:
    """The message and the fix for a round() to more places than the node keeps."""
    message = f"round() gives {clip(asked)} places, but {alias} keeps at most {kept}, and rounds the result again"
    return message, f"Add {PRECISION}={clip(asked)} to {alias}."

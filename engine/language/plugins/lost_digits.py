"""What the plugins say when a result is Mercury's, but has lost digits."""

import math

from engine.base.text_forms import quoted
from engine.base.values import Value
from engine.language.digits import SEND_AS_TEXT, USE_DECIMAL, changed_whole, misrounding, spelt_whole
from engine.language.numbers import parse_double
from engine.language.state import State


def note_overflow(state: State, plugin: str, exact: int, wrapped: int) -> None:
    message = f"f:{plugin} gave {wrapped}, not {exact}: whole numbers wrap round at 64 bits"
    state.notice("digits-lost", message, USE_DECIMAL)


def check_widened(state: State, plugin: str, value: Value, double: float) -> None:
    """For an argument that was made a double."""
    if (whole := spelt_whole(value)) is not None and whole != double:
        fix = f"Keep an id as it is, and compare it with f:eq. {USE_DECIMAL}"
        state.notice("digits-lost", f"f:{plugin} was given {changed_whole(whole, double)}", fix)


def check_cut(state: State, plugin: str, value: Value, result: int) -> None:
    """For an argument of f:int or f:long. Dropping a fraction is what they are for, and so is no loss."""
    number = parse_double(value) if type(value) is str else value
    if not isinstance(number, float) or not math.isfinite(number):
        return
    if math.trunc(number) == result or (type(value) is str and spelt_whole(value.partition(".")[0]) == result):
        if abs(number - result) > 0.9999 and (message := misrounding(f"f:{plugin}", number, result, math.trunc)):
            state.notice("digits-lost", message, f"Round it first, with f:round. Or: {USE_DECIMAL}")
        return
    if abs(number) >= 2**63:
        why, fix = "it does not fit in 64 bits", "Leave it as it is." if type(value) is str else SEND_AS_TEXT
    elif "e" in quoted(value).lower():
        why, fix = "it reads no exponent", f"Use floor(x) in a COMPUTE. Or: {USE_DECIMAL}"
    elif plugin == "int" and abs(number) >= 2**31:
        why, fix = "it does not fit in 32 bits", "Use f:long."
    else:
        why, fix = "it needs a digit before the point", "Map it through f:double first."
    state.notice("digits-lost", f"f:{plugin} made {result} of {quoted(value)}, because {why}", fix)

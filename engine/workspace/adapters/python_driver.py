"""What crosses into and out of the sandbox: the lines that call a step's function, its arguments and its result.

Values cross as JSON text where they can, which takes half the time of crossing as objects.
"""

import json
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.values import ITEM_BYTES, Value, weigh
from engine.language.python_code import FUNCTION, Signature
from engine.runtime.ports import Answer
from engine.workspace.adapters.python_values import to_python
from engine.workspace.adapters.user_tasks import answer_of

# This follows the step's code, so that the code keeps its line numbers. The sandbox would hand over a view or an
# iterator as the text of its repr, so `_mg_plain` first makes lists of those, as the task contract has it.
_DRIVER = """

import json as _mg_json
def _mg_plain(item, depth):
    kind = _mg_type(item).__name__
    if kind in {scalars} or depth > {nesting}:
        return item
    if kind in ("dict", "defaultdict", "Counter"):
        return {{key: _mg_plain(inner, depth + 1) for key, inner in item.items()}}
    if kind in ("set", "frozenset"):
        return item
    if hasattr(item, "__dataclass_fields__"):
        return {{name: _mg_plain(getattr(item, name), depth + 1) for name in item.__dataclass_fields__}}
    try:
        items = iter(item)
    except TypeError:
        _mg_refused.append(kind)
        return None
    return [_mg_plain(inner, depth + 1) for inner in items]
_mg_refused = []
_mg_result = {call}
try:
    _mg_text, _mg_value = _mg_json.dumps(_mg_result, ensure_ascii=False), None
except (TypeError, ValueError, RecursionError):
    _mg_text, _mg_value = None, _mg_plain(_mg_result, 0)
_mg_type(_mg_result) is _mg_type(()), _mg_text, _mg_value, _mg_refused[:1]
"""
_encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_SCALARS = (
    *("str", "int", "float", "bool", "NoneType", "bytes"),
    *("Decimal", "date", "datetime", "time", "timedelta", "PosixPath"),
)


def script_and_inputs(
    code: str, signature: Signature, body: Value, headers: dict[str, str], limits: Limits
) -> tuple[str, dict[str, Any]]:
    inputs: dict[str, Any] = {"_mg_type": type}  # `type` is a name that authors often take for themselves
    arguments = []
    if signature.body is not None:
        try:
            inputs["_mg_body"], given = _encode(body), "_mg_json.loads(_mg_body)"
        except TypeError:  # it holds bytes
            inputs["_mg_body"], given = to_python(body), "_mg_body"
        arguments.append(f"{signature.body}={given}" if signature.body_by_name else given)
    if signature.takes_headers:
        inputs["_mg_headers"] = headers
        arguments.append("headers=_mg_headers")
    call = f"{'await ' if signature.is_async else ''}{FUNCTION}({', '.join(arguments)})"
    return code + _DRIVER.format(call=call, scalars=_SCALARS, nesting=limits.nesting + 1), inputs


def read_answer(script_value: object, limits: Limits) -> Answer:
    """Raises Problem for a result that is no value, or is too large.

    The step's code shares the script with the driver, so the script's value could be anything.
    """
    match script_value:
        case (bool(is_tuple), str() | None as text, value, []):
            result = value if text is None else _decoded(text, limits)
            if text is not None and not is_tuple and not _needs_conversion(text):
                weigh(result, limits)
                return Answer(200, result)
            return answer_of(tuple(result) if is_tuple and type(result) is list else result, limits)
        case (_, _, _, [str(kind)]):
            fix = "Return maps, lists, text, numbers, booleans, bytes, dates or dataclasses."
            raise Problem("bad-result", f"The result holds an object of type {clip(kind)}", fix)
    raise _stray_return()


def _needs_conversion(text: str) -> bool:
    """Whether this JSON may hold a null map entry, half a character or a whole number beyond 64 bits."""
    return "null" in text or "\\u" in text or b"0" * 19 in text.encode().translate(_DIGITS_TO_ZERO)


def _decoded(text: str, limits: Limits) -> Any:
    # A few characters of JSON make a whole list or map, so the items are counted before any is made.
    if len(text) + text.count(", ") * ITEM_BYTES > 2 * limits.state_bytes:
        raise limits.exceeded("state_bytes", "The result is too large")
    try:
        return json.loads(text)
    except RecursionError:
        raise limits.exceeded("nesting", "The result is nested too deeply") from None
    except ValueError:
        raise _stray_return() from None


def _stray_return() -> Problem:
    return Problem("bad-result", "The code returned outside any function", "Put the return inside run.")

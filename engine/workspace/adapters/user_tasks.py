"""The task contract: what a workspace's function is given, and how what it returns is read."""

from __future__ import annotations

import asyncio
import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import count
from types import SimpleNamespace
from typing import Any, NamedTuple

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.losses import Losses
from engine.base.text_forms import quoted, text_form
from engine.language.graph.call_gate import RETURN_PATH
from engine.runtime.ports import Answer, Call
from engine.runtime.progress import OpenChannels
from engine.workspace.adapters.python_values import from_python, to_python
from engine.workspace.adapters.user_code import Function, UserCode

_ERRORS_SHOWN = 5


class _Signature(NamedTuple):
    body: inspect.Parameter | None
    wants_headers: bool
    validate: Callable[[Any], Any] | None
    progress: inspect.Parameter | None


async def run_task(code: UserCode, function_name: str, call: Call, limits: Limits, channels: OpenChannels) -> Answer:
    """Raises Problem, with the status to answer with, if the function fails."""
    route = call.headers.get(RETURN_PATH, "")
    report = _reporter(route, channels, limits) if channels.is_open(route) else None
    return await code.run(
        function_name, lambda function: _start(function, call, report), lambda result: answer_of(result, limits), limits
    )


def _reporter(route: str, channels: OpenChannels, limits: Limits) -> Callable[[Any], None]:
    """What a task is given as `progress`. It takes a message or a map of fields, from any thread."""
    loop, numbers = asyncio.get_running_loop(), count(1)

    def report(message: Any) -> None:
        given = from_python(message, limits)
        fields = given if type(given) is dict else {"message": text_form(given)}
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(channels.deliver, route, {"seq": next(numbers), **fields, "type": "progress"})

    return report


def _start(function: Function, call: Call, report: Callable[[Any], None] | None) -> Any:
    read = _signature if isinstance(function, typing.Hashable) else _signature.__wrapped__
    parameter, wants_headers, validate, progress = read(function)
    named: dict[str, Any] = {"headers": dict(call.headers)} if wants_headers else {}
    if progress is not None and (report is not None or progress.default is progress.empty):
        named["progress"] = report or (lambda message: None)
    if parameter is None:
        return function(**named)
    body = to_python(call.body)
    if validate:
        body = validate(body)
    if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
        return function(body, **named)
    return function(**{parameter.name: body}, **named)


@lru_cache(maxsize=256)
def _signature(function: Function) -> _Signature:
    parameters = inspect.signature(function).parameters
    others = (each for each in parameters.values() if each.name != "headers" and each.kind is not each.VAR_KEYWORD)
    body = parameters.get("body") or next(others, None)
    progress = parameters.get("progress")
    is_named = progress is not None and progress.kind in (progress.POSITIONAL_OR_KEYWORD, progress.KEYWORD_ONLY)
    validate = _validator(function, body.annotation) if body else None
    return _Signature(body, "headers" in parameters, validate, progress if is_named and progress is not body else None)


def _validator(function: Function, annotation: Any) -> Callable[[Any], Any] | None:
    if "pydantic" not in sys.modules:  # then no annotation can hold a model
        return None
    import pydantic

    def holds_model(kind: Any) -> bool:
        is_model = typing.get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, pydantic.BaseModel)
        return is_model or any(map(holds_model, typing.get_args(kind)))

    def validate(body: Any) -> Any:
        try:
            return adapter.validate_python(body)
        except pydantic.ValidationError as error:
            reasons = "; ".join(map(_reason, error.errors()[:_ERRORS_SHOWN]))
            raise Problem("bad-body", f"The body is refused: {reasons}", "Mend the node's input[].") from None

    # Only this annotation is resolved: the others may name types that are imported just for a type checker.
    holder = SimpleNamespace(__annotations__={"body": annotation})
    try:
        kind = typing.get_type_hints(holder, getattr(inspect.unwrap(function), "__globals__", {}), None, True)["body"]
    except NameError:
        return None
    if not holds_model(kind):
        return None
    adapter = pydantic.TypeAdapter(kind)
    return validate


def _reason(error: Mapping[str, Any]) -> str:
    place = clip(".".join(map(str, error["loc"]))) or "body"
    given = error["input"]
    shown = f" (got {quoted(given)})" if given is None or type(given) in (str, int, float, bool) else ""
    return f"{place}: {error['msg']}{shown}"


def answer_of(result: Any, limits: Limits) -> Answer:
    """What a task or a Python step returned, as its answer."""
    losses = Losses()
    if type(result) is not tuple:
        return Answer(200, from_python(result, limits, losses), losses=losses or None)
    fix = "Return result, (result, status) or (result, status, headers). Use a list for several values."
    if len(result) not in (2, 3):
        raise Problem("bad-result", f"The result is a tuple of length {len(result)}", fix)
    body, status, headers = result if len(result) == 3 else (*result, None)
    if not isinstance(status, int) or not 100 <= status <= 599:
        raise Problem("bad-result", f"The status {quoted(from_python(status, limits))} is not from 100 to 599", fix)
    headers = from_python(headers or {}, limits)
    if type(headers) is not dict:
        raise Problem("bad-result", f"The headers {quoted(headers)} are not a map", fix)
    texts = {name: text_form(item) for name, item in headers.items()}
    return Answer(int(status), from_python(body, limits, losses), texts, losses=losses or None)

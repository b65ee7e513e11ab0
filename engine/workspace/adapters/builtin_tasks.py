"""The tasks that every workspace has."""

from collections.abc import Callable

from engine.base.text_forms import text_form
from engine.base.values import Value, without_nulls
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import STORE_TASKS


def _no_op(call: Call) -> Answer:
    return Answer(200, without_nulls(call.body), dict(call.headers))


def _hello(call: Call) -> Answer:
    body = _fields(call)
    result: dict[str, Value] = {"greeting": f"Hello, {text_form(body.get('name', 'stranger'))}"}
    if isinstance(amount := body.get("amount"), int | float) and type(amount) is not bool:
        result["doubled"] = amount * 2.0
    result.update(("app", text) for name, text in call.headers.items() if name.lower() == "x-app")
    return Answer(200, result)


def _simple_exception_handler(call: Call) -> Answer:
    body = _fields(call)
    if "status" not in body or "message" not in body:
        return Answer(200, {})
    return Answer(200, {"type": "error", "status": body["status"], "message": body["message"]})


_PURE: dict[str, Callable[[Call], Answer]] = {
    "no.op": _no_op,
    "simple.exception.handler": _simple_exception_handler,
    "v1.hello.task": _hello,
}


BUILT_IN_TASKS = (*_PURE, *STORE_TASKS)


def call_built_in(call: Call) -> Answer:
    """The store's tasks never come this far in a run: its keeper of workflows answers them."""
    if call.target in _PURE:
        return _PURE[call.target](call)
    return Answer(400, f"{call.target} works only within a run. Fix: Call it from a graph or a flow.")


def _fields(call: Call) -> dict[str, Value]:
    return without_nulls(call.body) if type(call.body) is dict else {}

"""The tasks that every workspace has."""

from collections.abc import Callable

from engine.base.errors import Problem
from engine.base.text_forms import quoted, text_form
from engine.base.threads import DaemonThreads, ThreadsExhausted
from engine.base.values import Value, without_nulls
from engine.runtime.ports import Answer, Call
from engine.workspace.adapters.python_values import to_python
from engine.workspace.adapters.store import Store

PERSIST_TASK = "v1.redis.persist.model"
RETRIEVE_TASK = "v1.redis.retrieve.model"
STORE_TASKS = (PERSIST_TASK, RETRIEVE_TASK)

_LONGEST_TTL_S = 2**40  # beyond any clock, and within what SQLite and Redis can add to one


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


class BuiltinTasks:
    """Gets the workflow store anew at each use, on a worker thread."""

    names = (*_PURE, *STORE_TASKS)

    def __init__(self, store: Callable[[], Store]) -> None:
        self._store = store
        self._threads = DaemonThreads()

    async def call(self, call: Call) -> Answer:
        """`call.target` must be one of `names`."""
        if call.target in _PURE:
            return _PURE[call.target](call)
        work = self._persist if call.target == PERSIST_TASK else self._retrieve
        try:
            return Answer(200, await self._threads.run(lambda: work(call)))
        except Problem as problem:
            return Answer(400 if problem.code == "bad-record" else 500, str(problem))
        except ThreadsExhausted:
            return Answer(500, "The workflow store has stopped answering. Fix: Check the store, then try again.")

    def _persist(self, call: Call) -> Value:
        record = to_python(_fields(call))
        key = _key(call, record, "put")
        ttl = record.get("ttl")
        if type(ttl) is not int or ttl < 1:
            raise Problem("bad-record", f"The record's ttl is {quoted(ttl)}", "Give whole seconds, 1 or more.")
        self._store().put(key, record, min(ttl, _LONGEST_TTL_S))
        return {"stored": True}

    def _retrieve(self, call: Call) -> Value:
        key = _key(call, _fields(call), "get")
        return self._store().take(key) or {}


def _key(call: Call, record: dict[str, Value], expected: str) -> str:
    if (given := call.headers.get("type")) != expected:
        message = f"{call.target} needs the header type={expected}, not {quoted(given)}"
        raise Problem("bad-record", message, f"Use {PERSIST_TASK} to suspend and {RETRIEVE_TASK} to resume.")
    for name in ("cid", "graph"):
        if type(record.get(name)) is not str or not record[name].strip():
            raise Problem("bad-record", f"The record's {name} is {quoted(record.get(name))}", "Give non-blank text.")
    return f"graph:{record['graph']}:{record['cid']}"


def _fields(call: Call) -> dict[str, Value]:
    return without_nulls(call.body) if type(call.body) is dict else {}

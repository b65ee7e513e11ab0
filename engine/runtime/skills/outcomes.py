"""`NODE.outcomes`: what became of each item of a node that has `settle=true`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.paths import find, parse_path, require_path
from engine.language.state import State, Tree
from engine.runtime.compile.for_each import Columns
from engine.runtime.ports import Answer

_ROW_RESULT = require_path("result")


class Outcomes:
    def __init__(self, limits: Limits) -> None:
        self.columns: Columns = {}  # for_each fills this in
        self.failed: set[int] = set()
        self._limits = limits
        self._rows: dict[int, dict[str, Value]] = {}

    def note(self, index: int, answer: Answer, result: Value) -> None:
        if answer.failed:
            self.failed.add(index)
        fate = {"error": _error_of(answer)} if answer.failed else {"result": result}
        self._rows[index] = {"item": self._item(index), "status": answer.status} | fate

    @contextmanager
    def mapping(self, index: int, answer: Answer, state: State, alias: str, targets: Iterable[str]) -> Iterator[None]:
        """Around a Dictionary's lines: what they append to the fetcher's `result.KEY` lists is this item's result."""
        lists = {target.removesuffix("[]"): target.endswith("[]") for target in targets}
        before = {target: len(_list_at(state, alias, target)) for target in lists}
        yield
        row = Tree({"result": self._rows.get(index, {}).get("result", {})}, self._limits)
        for target, appends in lists.items():
            if (added := _list_at(state, alias, target)[before[target] :]) and (path := parse_path(target)):
                row.put(path, [item for each in added for item in each] if appends else added[-1])
        self.note(index, answer, row.read(_ROW_RESULT))

    def rows(self) -> list[Value]:
        return [self._rows[index] for index in sorted(self._rows)]

    def _item(self, index: int) -> Value:
        """Of lists that move in step, a map by their keys under model."""
        items = {target.removeprefix("model."): values[index] for target, values in self.columns.items()}
        return items if len(items) > 1 else next(iter(items.values()))


def _error_of(answer: Answer) -> Value:
    """Never empty, or a step that picks the failures by their `error` would lose this one."""
    is_empty = answer.body in (None, "", b"", {}, [])
    return f"The call failed with status {answer.status}" if is_empty else answer.body


def _list_at(state: State, alias: str, target: str) -> list[Value]:
    found = find(state.root, f"{alias}.{target}")
    return found if type(found) is list else []

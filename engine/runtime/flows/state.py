"""A running flow's data: its input, its model, and the keys that last for one task."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.numbers import read_whole
from engine.language.paths import Path, path_of
from engine.language.state import State, Watcher

if TYPE_CHECKING:
    from engine.runtime.run import Run

_PARENT = path_of("model", "parent")
_TASK_KEYS = ("result", "status", "header", "decision", "error", "output")


def as_int(value: Value, bits: int = 32) -> int:
    """The lenient `int(x)`: the fraction is dropped, and anything missing or unreadable is -1."""
    return -1 if type(value) in (list, dict) else read_whole(text_form(value), bits)


def stored_at(path: Path) -> Path:
    """`model.root` is a second name for `model.parent`, which is where the map is kept."""
    return path_of(*_PARENT.steps, *path.steps[2:]) if path.steps[:2] == ("model", "root") else path


@dataclass(slots=True)
class Family:
    """A top flow and its descendants. The map that they share is in the state of the last one to work."""

    holder: FlowState | None = None


class FlowState(State):
    __slots__ = ("family", "run")

    def __init__(self, root: dict[str, Value], run: Run, family: Family, watcher: Watcher | None) -> None:
        super().__init__(root, run.limits, run, watcher)
        self.run = run
        self.family = family
        self.pool = run.pool

    def claim(self) -> None:
        """Take over the shared map. Call this after every wait, before touching the model."""
        holder, self.family.holder = self.family.holder, self
        if holder is None:
            self._model()["parent"] = {}
        elif holder is not self:
            self._model()["parent"] = holder.read(_PARENT)
            holder._model()["parent"] = holder._model()["root"] = None
            self._weight = max(self._weight, holder._weight)  # or each flow could grow it by the whole limit

    def release(self) -> None:
        """The shared map stays, for the next flow of the family to claim."""
        shared, weight = self.read(_PARENT), self._weight
        super().release()
        if self.family.holder is self:
            self.root, self._weight = {"model": {"parent": shared}}, weight

    def show_root(self) -> None:
        """Bring `model.root` up to date, for a rule that may read it."""
        self._model()["root"] = self.read(_PARENT)

    def begin_rules(self, **keys: Value) -> None:
        """Replace the keys that belong to one task."""
        self.claim()
        for key in _TASK_KEYS:
            self.root.pop(key, None)
            if key in self.open:
                self.close(key)
        self.root.update(keys)

    def _model(self) -> Value:
        return self._opened_map(self.root, "model", "model")

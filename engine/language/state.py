"""The data a graph reads and writes.

Reads behave as deep copies without copying. The state mutates only the containers it has *opened*: those it
made or shallow-copied itself, listed by path. Handing one out closes it, so the next write copies it first.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from engine.base.budgets import Pool
from engine.base.errors import Problem, Site
from engine.base.limits import Limits
from engine.base.values import ITEM_BYTES, Value, weigh
from engine.language.long_lists import DEEPEST_PATH, LONG, LongLists
from engine.language.paths import Path, Step

SHORT_TEXT = 256  # text up to this long is written without being weighed
_WORTH_WEIGHING = 20_000

Watcher = Callable[[Site, str, Value], None]
Maps = tuple[tuple[str, str], ...]  # those on the way down a path: the key of each, and its own path


class Host(Protocol):
    """What evaluation asks of the run around it. Every answer passes the run's ports, so it can be replayed."""

    def now_ns(self) -> int: ...
    def zone(self) -> str: ...
    def uuid(self) -> str: ...
    def random(self) -> float: ...
    def read_file(self, path: str) -> bytes | None: ...
    def setting(self, key: str) -> Value: ...
    def set_setting(self, key: str, text: str) -> None: ...

    def decimal_places(self) -> int:
        """The most that a DECIMAL keeps in a node with no `precision`. Raises Problem for a bad setting."""

    def warn(self, code: str, site: Site, message: str, fix: str = "") -> None:
        """Tell the author of a quirk that this run hit. Repeats are dropped."""

    def missing(self, site: Site, source: str, state: State) -> None:
        """Tell the author that a source had no value."""

    def lone_match(self, site: Site, match: Value) -> None:
        """A query gave its one match bare. Tell the author, if the graph needs a list there."""


class Tree:
    """A map written by path, within the limits."""

    __slots__ = ("_ceiling", "_long_lists", "_offers_maps", "_weight", "limits", "open", "open_maps", "pool", "root")

    def __init__(self, root: dict[str, Value], limits: Limits) -> None:
        self.root = root.copy()
        self.limits = limits
        self.open: dict[str, Value] = {}
        # The open containers that compiled writers may assign into directly.
        self.open_maps: dict[str, dict[str, Value]] = {}
        self._offers_maps = True
        self.pool: Pool | None = None  # of the run, if this is one of many states in it
        self._weight = 0
        self._ceiling = limits.state_bytes
        self._long_lists: LongLists | None = None

    @property
    def written_bytes(self) -> int:
        """What writes have been charged so far."""
        return self._weight

    def held_bytes(self, exactly: bool) -> int:
        """What writes have added: at most their sum and, weighed `exactly`, at most the whole tree."""
        if exactly and self._weight > _WORTH_WEIGHING:
            with suppress(Problem):
                self._weight = min(self._weight, weigh(self.root, self.limits))
        return self._weight

    def release(self) -> None:
        """Let go of the data of a graph or flow that is over."""
        self.snapshot()
        self.root, self._weight, self._long_lists = {}, 0, None

    def read(self, path: Path) -> Value:
        if path.text in self.open:
            self.close(path.text)
        return path.find(self.root)

    def snapshot(self) -> dict[str, Value]:
        """Everything, safe to keep."""
        self.open.clear()
        self.open_maps.clear()
        return self.root.copy()

    def put(self, path: Path, value: Value) -> str:
        """Create parents, pad lists and replace. Returns the path written, each `[]` as its index."""
        steps = path.steps
        if type(value) is list and len(value) >= LONG:
            self._charge_long_list(path, value)
        else:
            self._charge(weigh(value, self.limits, len(steps)) + ITEM_BYTES * (len(steps) - 1))
        container: Value = self.root
        step: Step = steps[0]
        at = f"{step}"
        for following in steps[1:]:
            if type(following) is str:
                container = self._opened_map(container, step, at)
                step, at = following, f"{at}.{following}"
            elif self._long_lists and following is None and self._append_to_long(container, step, at, path, value):
                return f"{at}[{len(container[step]) - 1}]"
            else:
                container = self._opened_list(container, step, at)
                step = following if type(following) is int else len(container)
                at = f"{at}[{step}]"
                self._pad(container, step)
        if at in self.open:
            self.close(at)
        container[step] = value
        return at

    def reserve(self, items: list[Value]) -> None:
        """Charge for items that will be put in one slot in turn, without being weighed one by one."""
        if not set(map(type, items)) <= {int, float, bool}:
            self._charge(weigh(items, self.limits))

    def drop(self, path: Path) -> bool:
        """Remove a map key, creating no parents. Returns whether it was there."""
        *parents, key = path.steps
        parent = Path("", tuple(parents)).find(self.root)
        if type(parent) is not dict or key not in parent:
            return False
        self.put(path, None)  # opens the parents
        del Path("", tuple(parents)).find(self.root)[key]
        return True

    def close(self, at: str) -> None:
        """Give up the open container at this path, and those inside it."""
        container = self.open.pop(at)
        self.open_maps.pop(at, None)
        if type(container) is dict:
            inside = [f"{at}.{key}" for key, item in container.items() if type(item) in (dict, list)]
        else:
            inside = [f"{at}[{index}]" for index, item in enumerate(container) if type(item) in (dict, list)]
        for child in inside:
            if child in self.open:
                self.close(child)

    def _charge_long_list(self, path: Path, items: list[Value]) -> None:
        """One that replaces another is charged the difference, or copies in a loop would soon add up to the limit."""
        self._long_lists = known = self._long_lists or LongLists(self.limits)
        depth = len(path.steps)
        replaced = 0 if None in path.steps else known.known_weight(path.find(self.root))
        weight = (depth <= DEEPEST_PATH and known.remember(items)) or weigh(items, self.limits, depth)
        self._charge(max(weight - replaced, 0) + ITEM_BYTES * (depth - 1))

    def _append_to_long(self, parent: Value, step: Step, at: str, path: Path, item: Value) -> bool:
        """A remembered list is never opened, so that it stays remembered."""
        if at in self.open or self._long_lists is None or path.steps.index(None) != len(path.steps) - 1:
            return False
        return self._long_lists.append(parent, step, item)

    def _opened_map(self, parent: Value, step: Step, at: str) -> Value:
        if at in self.open:
            if type(container := self.open[at]) is dict:
                return container
            self.close(at)
        existing = parent.get(step) if type(step) is str else parent[step]
        container = parent[step] = self.open[at] = {**existing} if type(existing) is dict else {}
        if self._offers_maps:
            self.open_maps[at] = container
        return container

    def _opened_list(self, parent: Value, step: Step, at: str) -> Value:
        if at in self.open:
            if type(container := self.open[at]) is list:
                return container
            self.close(at)
        existing = parent.get(step) if type(step) is str else parent[step]
        container = parent[step] = self.open[at] = [*existing] if type(existing) is list else []
        return container

    def _pad(self, items: list[Value], index: int) -> None:
        gap = index - len(items)
        if gap > self.limits.list_padding:
            raise self.limits.exceeded("list_padding", f"Index {index} would pad a list of {len(items)} with nulls")
        if gap > 0:
            self._charge(gap * ITEM_BYTES)
        items.extend([None] * (gap + 1))

    def _charge(self, weight: int) -> None:
        """Overwrites are never refunded, so the sum is an upper bound; the tree is weighed when it gets too high."""
        self._weight += weight
        if self._weight > self._ceiling:
            self._weight = weigh(self.root, self.limits) + weight
            if self._weight > self.limits.state_bytes:
                raise self.limits.exceeded("state_bytes", "The data has grown too large")
            self._ceiling = max(self.limits.state_bytes, self._weight + self.limits.state_bytes // 4)
        if self.pool is not None:
            self.pool.charge(weight)


class State(Tree):
    """The tree of one run, with the host that evaluation needs and, when tracing, a watcher of its writes."""

    __slots__ = ("host", "notices", "watcher")

    def __init__(self, root: dict[str, Value], limits: Limits, host: Host, watcher: Watcher | None = None) -> None:
        super().__init__(root, limits)
        self.host = host
        self.watcher = watcher
        self._offers_maps = watcher is None  # so that every watched write comes through `write`
        self.notices: list[tuple[str, str, str]] = []

    def notice(self, code: str, message: str, fix: str) -> None:
        """A plugin's warning. A plugin does not know its line, so its caller passes this on to the host."""
        self.notices.append((code, message, fix))

    def write(self, path: Path, value: Value, site: Site) -> None:
        written = self.put(path, value)
        if self.watcher is not None:
            self.watcher(site, written, value)

    def write_small(self, maps: Maps, key: str, text: str, value: Value, site: Site) -> None:
        """As `write`, for a number or a short text, and for a path of keys that was taken apart beforehand."""
        self._charge(weigh(value, self.limits, len(maps) + 1) + ITEM_BYTES * len(maps))
        container = self.root
        for step, at in maps:
            container = self._opened_map(container, step, at)
        if text in self.open:
            self.close(text)
        container[key] = value
        if self.watcher is not None:
            self.watcher(site, text, value)

    def remove(self, path: Path, site: Site) -> None:
        if self.drop(path) and self.watcher is not None:
            self.watcher(site, path.text, None)

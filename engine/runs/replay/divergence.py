"""Finding and describing the first thing that a replay did differently."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from engine.base.errors import clip
from engine.base.masking import Masker
from engine.base.matching import Difference
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, kind_of
from engine.language.model import Graph
from engine.runs.replay.steps import Step

_ABSENT = object()


@dataclass(frozen=True, slots=True)
class Divergence:
    kind: str  # a step's kind, "wait" or "state"
    recorded: str
    now: str
    node: str = ""
    line: str = ""
    graph: str | None = None  # the sub-graph or flow that the node is in
    path: str = ""  # where two values differ
    target: str = ""  # of a request

    def to_json(self) -> dict[str, Any]:
        names = ("kind", "graph", "node", "line", "target", "path", "recorded", "now")
        return {name: getattr(self, name) for name in names if getattr(self, name)}


class Found(NamedTuple):
    divergence: Divergence
    after: int  # how many steps came before it


class Comparer:
    """Masks before it compares and quotes: a capture holds only masked values, and a cut secret would slip through."""

    def __init__(self, masker: Masker) -> None:
        self._mask = masker.mask

    def values(self, recorded: Value, now: Value, path: str = "", *, ordered: bool = True) -> Difference | None:
        return _differ(recorded, now, path, ordered) and _differ(self._mask(recorded), self._mask(now), path, ordered)

    def states(self, recorded: Value, now: Value, path: str = "", *, ordered: bool = True) -> Divergence | None:
        found = self.values(recorded, now, path, ordered=ordered)
        return Divergence("state", *_contrast(found), path=found.path) if found else None

    def steps(self, recorded: Sequence[Step], now: Sequence[Step]) -> Found | None:
        for index, (old, new) in enumerate(zip(recorded, now, strict=False)):
            if divergence := self.step(old, new):
                return Found(divergence, index)
        return None

    def step(self, old: Step, new: Step) -> Divergence | None:
        """The text of a line is not compared: only what it did."""
        if (old.kind, old.graph, old.site.node, old.subject) == (new.kind, new.graph, new.site.node, new.subject):
            found = self.values(old.value, new.value, new.subject if new.kind == "write" else "")
            if found is None:
                return None
            verb = {"write": "wrote", "outcome": "failed with"}.get(new.kind, "sent")
            recorded, now = (f"{verb} {text}" for text in _contrast(found))
            return _placed(new, recorded, now, found.path)
        # When one run has moved on, the cause is what only the other still did.
        moved_on = new.kind == "path" or (new.kind == "outcome" and not new.subject)
        return _placed(old if moved_on and old.kind != "path" else new, self.told(old), self.told(new))

    def told(self, step: Step) -> str:
        value = self._mask(step.value)
        match step.kind:
            case "path":
                return f"went to {step.site.node}"
            case "write":
                return f"cleared {step.subject}" if value is None else f"wrote {_shown(value)} to {step.subject}"
            case "decision":
                return f"chose {step.subject}"
            case "request":
                return f"called {step.subject} with {_shown(value)}"
            case "ask":
                return f"asked for {step.subject}({', '.join(map(_shown, value))})"
        return f"failed ({step.subject}): {clip(value, 300)}" if step.subject else "ended"


def with_edited_line(divergence: Divergence, before: Graph, after: Graph) -> Divergence:
    """A request or a wait is made by many lines. Name the first that was edited in the node or in those it uses."""
    node = after.find(divergence.node)
    if divergence.line or divergence.kind not in ("request", "wait") or node is None:
        return divergence
    for name in (node.alias, *node.lines("dictionary"), divergence.target):
        old, new = _lines(before, name), _lines(after, name)
        if edited := [line for line in new if line not in old] + [line for line in old if line not in new]:
            return replace(divergence, line=edited[0])
    return divergence


def _lines(graph: Graph, name: str) -> dict[str, None]:
    node, lines = graph.find(name), list[str]()
    for key, value in node.properties.items() if node else ():
        if key not in ("purpose", "description"):
            lines += map(text_form, value) if type(value) is list else [f"{key}={text_form(value)}"]
    return dict.fromkeys(lines)


def _placed(step: Step, recorded: str, now: str, path: str = "") -> Divergence:
    target = step.subject if step.kind == "request" else ""
    return Divergence(step.kind, recorded, now, *step.site, step.graph, path, target)


def _differ(old: Value, new: Value, path: str, ordered: bool) -> Difference | None:
    """Bit for bit: 1, 1.0 and true differ, as do 0.0 and -0.0, and NaN equals itself."""
    kind = type(old)
    if old is new:
        return None
    if kind is not type(new):
        return Difference(path, old, new)
    if kind is dict:
        for key in old | new:
            inner = f"{path}.{key}" if path else key
            if found := _differ(old.get(key, _ABSENT), new.get(key, _ABSENT), inner, ordered):
                return found
        return Difference(path, tuple(old), tuple(new)) if ordered and list(old) != list(new) else None
    if kind is list:
        for index in range(max(len(old), len(new))):
            items = (each[index] if index < len(each) else _ABSENT for each in (old, new))
            if found := _differ(next(items), next(items), f"{path}[{index}]", ordered):
                return found
        return None
    same = repr(old) == repr(new) if isinstance(old, float) else old == new
    return None if same else Difference(path, old, new)


def _contrast(found: Difference) -> tuple[str, str]:
    """Both values, shown so that their difference can be seen."""
    _, old, new = found
    if _shown(old) != _shown(new):
        return _shown(old), _shown(new)
    if type(old) is type(new) and type(old) in (str, bytes):
        start = next((i for i, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None)
        start = min(len(old), len(new)) if start is None else start
        return f"{_shown(old[start:])} from position {start}", f"{_shown(new[start:])} from position {start}"
    return f"{_shown(old)} ({_kind(old)})", f"{_shown(new)} ({_kind(new)})"


def _kind(value: Value) -> str:
    return "a 32-bit float" if isinstance(value, float) and type(value) is not float else kind_of(value)


def _shown(value: Value) -> str:
    if type(value) is tuple:
        return f"keys in the order {clip(', '.join(value), 200)}"
    return "nothing" if value is _ABSENT else quoted(value, 200)

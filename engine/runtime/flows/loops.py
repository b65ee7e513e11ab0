"""A pipeline's loop: its grammar, and the order in which it runs the steps."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.errors import Problem, Site, clip
from engine.language.numbers import parse_whole
from engine.language.paths import Path, parse_path
from engine.runtime.flows.state import FlowState, as_int, stored_at

_STATEMENT = re.compile(r"(for|while)\s*\((.*)\)", re.S)
_CONDITION = re.compile(r"if\s*\(([^()]*)\)\s*(break|continue)")
_COMPARISON = re.compile(r"(<=|>=|<|>)")
_KEY = re.compile(r"model\.[^\s<>=;()]+")
_COMPARE: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_STATEMENT_FORMS = (
    "Write for (model.n = 0; model.n < 3; model.n++), with or without the first part, or while (model.go)."
)


class Counting(NamedTuple):
    """A `for` statement."""

    start: tuple[Path, int] | None
    left: Path | int
    comparison: str
    right: Path | int
    counter: Path
    step: int


class Condition(NamedTuple):
    flag: Path
    breaks: bool


@dataclass(frozen=True, slots=True)
class Loop:
    statement: Counting | Path | None  # a path is the flag of a `while`
    conditions: tuple[Condition, ...]

    def run(self, steps: tuple[str, ...], state: FlowState, site: Site) -> Iterator[str]:
        """The steps to run. Each is chosen from the model as the step before left it."""
        for _ in self._passes(state, site):
            for number, step in enumerate(steps, 1):
                yield step
                if number == len(steps) > 1:
                    break
                raised = next((each for each in self.conditions if each.flag.find(state.root) is True), None)
                if raised is not None:
                    if raised.breaks:
                        return
                    state.write(raised.flag, False, site)
                    break

    def _passes(self, state: FlowState, site: Site) -> Iterator[None]:
        def number(operand: Path | int) -> int:
            return operand if isinstance(operand, int) else as_int(operand.find(state.root))

        statement = self.statement
        if statement is None:
            yield
        elif isinstance(statement, Path):
            while statement.find(state.root) is True:
                yield
        else:
            if statement.start:
                state.write(*statement.start, site)
            while _COMPARE[statement.comparison](number(statement.left), number(statement.right)):
                yield
                state.write(statement.counter, number(statement.counter) + statement.step, site)


def model_key(text: str) -> Path | None:
    """The path of `model.KEY` as written, or None if the text is anything else."""
    path = parse_path(text) if _KEY.fullmatch(text) else None
    return None if path is None or None in path.steps else path


def parse_statement(text: str) -> Counting | Path:
    match = _STATEMENT.fullmatch(text)
    if match is None:
        raise _malformed(f"'{clip(text)}' is neither a for nor a while")
    if match[1] == "while":
        return _key(match[2])
    parts = match[2].split(";")
    if len(parts) not in (2, 3):
        raise _malformed(f"a for has two or three parts, not {len(parts)}")
    left, comparison, right = _test(parts[-2])
    counter, step = _step(parts[-1].strip())
    if counter not in (left, right):
        raise _malformed(f"the loop counts {clip(counter.text)}, which is not in its test")
    return Counting(_start(parts[0]) if len(parts) == 3 else None, left, comparison, right, counter, step)


def parse_condition(text: str) -> Condition:
    match = _CONDITION.fullmatch(text)
    flag = model_key(match[1].strip()) if match else None
    if match is None or flag is None:
        fix = "Write if (model.KEY) break, or if (model.KEY) continue."
        raise Problem("bad-flow", f"'{clip(text)}' is not a loop condition", fix)
    return Condition(stored_at(flag), match[2] == "break")


def _start(text: str) -> tuple[Path, int]:
    key, _, number = text.partition("=")
    value = _integer(number)
    if value is None:
        raise _malformed(f"'{clip(text.strip())}' does not set a model key to an integer")
    return _key(key), value


def _test(text: str) -> tuple[Path | int, str, Path | int]:
    parts = _COMPARISON.split(text)
    if len(parts) != 3:
        raise _malformed(f"the test '{clip(text.strip())}' needs exactly one of < <= > >=")
    left, right = (_key(side) if (value := _integer(side)) is None else value for side in parts[::2])
    if left == right:
        raise _malformed(f"the test '{clip(text.strip())}' compares something with itself")
    return left, parts[1], right


def _step(text: str) -> tuple[Path, int]:
    for mark, step in (("++", 1), ("--", -1)):
        if text.startswith(mark):
            return _key(text[2:]), step
        if text.endswith(mark):
            return _key(text[:-2]), step
    raise _malformed(f"the step '{clip(text)}' needs ++ or --")


def _integer(text: str) -> int | None:
    return None if "." in text else parse_whole(text, 32)


def _key(text: str) -> Path:
    path = model_key(text.strip())
    if path is None:
        raise _malformed(f"'{clip(text.strip())}' is not a model key")
    return stored_at(path)


def _malformed(message: str) -> Problem:
    return Problem("bad-flow", message, _STATEMENT_FORMS)

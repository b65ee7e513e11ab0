"""The `input[]` and `output[]` lists of the calling skills and of Dictionaries."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from engine.base.budgets import Budget
from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.text_forms import plain_form
from engine.base.values import Value, kind_of
from engine.language.paths import parse_path, require_path
from engine.language.plan.answer_paths import call_source, dictionary_source
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import Source
from engine.language.state import State, Tree
from engine.runtime.compile.mappings import Action, compile_assignment, compile_target, failing_line
from engine.runtime.compile.sources import Rebase, compile_source, failing

_BODY = require_path("body")


class Request(Budget):
    """What an `input[]` list builds: a body, and for a task its headers. It is the budget of all but the body."""

    __slots__ = ("_tree", "headers")

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits, "The headers and parameters of a request")
        self._tree = Tree({"body": {}}, limits)
        self.headers: dict[str, str] = {}

    @property
    def body(self) -> Value:
        return self._tree.read(_BODY)

    def replace(self, body: Value) -> None:
        self._tree.put(_BODY, body)

    def put(self, target: str, value: Value) -> None:
        if type(body := self._tree.root["body"]) is not dict:
            raise Problem(
                "bad-target",
                f"'{clip(target)}' cannot be added, because the body is {kind_of(body)}",
                "Map a map to *, or leave out the fields that follow it.",
            )
        require_path(target)
        self._tree.put(require_path(f"body.{target}"), value)

    def clear(self, target: str) -> None:
        if target.endswith("]") and "[" in target:
            self.put(target, None)
        elif path := parse_path(f"body.{target}"):
            self._tree.drop(path)


class CompiledLine(NamedTuple):
    site: Site
    apply: Callable[..., object]


def compile_lines(
    entries: Iterable[Entry], build: Callable[[Entry, Source], Callable[..., object]]
) -> list[CompiledLine]:
    """Compile each mapping, given with its source. One that does not parse fails when it is reached."""
    return [
        CompiledLine(entry.site, build(entry, entry.source) if entry.source else failing_line(entry))
        for entry in entries
    ]


def compile_inputs(plan: NodePlan) -> list[CompiledLine]:
    """Lines to apply to (state, request)."""
    return compile_lines(plan.lines("input"), _input)


def compile_outputs(plan: NodePlan) -> list[CompiledLine]:
    """A calling node's lines, to apply to (state)."""
    rebase = partial(call_source, alias=plan.alias)
    return compile_lines(plan.lines("output"), lambda entry, source: _output(entry, source, rebase, entry.target))


def compile_dictionary_outputs(dictionary: NodePlan, fetcher: NodePlan) -> list[CompiledLine]:
    """A Dictionary's lines, to apply to (state) while the response is held under the fetcher."""
    rebase = partial(dictionary_source, fetcher=fetcher.alias)
    # Under for_each the host hears even of an optional field, whose absence shifts a column.
    optional = {entry.text for entry in dictionary.lines("optional")}

    def build(entry: Entry, source: Source) -> Action:
        target = dictionary_target(entry.target, fetcher)
        return _output(entry, source, rebase, target, optional=source.text in optional and not fetcher.iterates)

    return compile_lines(dictionary.lines("output"), build)


def dictionary_target(target: str, fetcher: NodePlan) -> str:
    """Where in the state a Dictionary's target is."""
    return f"{fetcher.alias}.{target}{'[]' if fetcher.iterates else ''}" if target.startswith("result.") else target


def _input(entry: Entry, source: Source) -> Callable[[State, Request], object]:
    site, name = entry.site, entry.field
    if entry.place == "state":
        assign = failing(entry.refusal) if entry.refusal else compile_assignment(entry, source)
        return lambda state, request: assign(state)
    read = compile_source(source, site)

    def whole_body(state: State, request: Request) -> None:
        request.replace(read(state))

    def header(state: State, request: Request) -> None:
        if (value := read(state)) is not None:
            request.headers[name] = request.keep(plain_form(value)).replace("\r", "").replace("\n", "")

    def dropped(state: State, request: Request) -> None:
        read(state)
        fix = "Use a plain name as the target, or build the map under model and pass that."
        state.host.warn("misplaced-input", site, f"Under for_each the nested target {name} is not sent", fix)

    def field(state: State, request: Request) -> None:
        if (value := read(state)) is None:
            request.clear(name)
        else:
            request.put(name, value)

    return {"body": whole_body, "header": header, "nowhere": dropped, "field": field}[entry.place]


def _output(entry: Entry, source: Source, rebase: Rebase, target: str, optional: bool = False) -> Action:
    """The target is judged only once there is a value for it."""
    if entry.when_absent != "keep" and not entry.refusal:
        return compile_assignment(entry, source, rebase)
    read = compile_source(source, entry.site, optional=optional, rebase=rebase)
    write = failing(entry.refusal) if entry.refusal else compile_target(target, entry.site)

    def copy(state: State) -> None:
        if (value := read(state)) is not None:
            write(state, value)

    return copy

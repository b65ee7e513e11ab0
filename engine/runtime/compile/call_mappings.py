"""The `input[]` and `output[]` lists of the calling skills and of Dictionaries."""

from collections.abc import Callable, Container
from dataclasses import dataclass

from engine.base.budgets import Budget
from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.text_forms import plain_form
from engine.base.values import Value, kind_of
from engine.language.mappings import Mapping, parse_mapping, target_problem
from engine.language.model import Node
from engine.language.paths import parse_path, require_path
from engine.language.state import State, Tree
from engine.runtime.compile.mappings import Action, compile_assignment, compile_target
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


@dataclass(frozen=True, slots=True)
class Line:
    site: Site
    apply: Callable[..., object]


def lines_of(node: Node, key: str, build: Callable[[Site], Callable[..., object]]) -> list[Line]:
    """Compile each entry of a list property. A faulty one fails when it is reached."""
    lines = []
    for text in node.lines(key):
        site = Site(node.alias, text)
        try:
            lines.append(Line(site, build(site)))
        except Problem as problem:
            lines.append(Line(site, failing(problem)))
    return lines


def compile_inputs(node: Node, *, for_task: bool) -> list[Line]:
    """Lines to apply to (state, request). Only a task knows the targets `*` and `header.NAME`."""
    drops_nested = not for_task and bool(node.lines("for_each"))
    return lines_of(node, "input", lambda site: _input(parse_mapping(site.line), site, for_task, drops_nested))


def compile_outputs(node: Node) -> list[Line]:
    """A calling node's lines, to apply to (state). `result` stands for the node's own."""
    return lines_of(node, "output", lambda site: _output(site, lambda text: call_source(text, node.alias), call_target))


def compile_dictionary_outputs(dictionary: Node, fetcher: Node) -> list[Line]:
    """A Dictionary's lines, to apply to (state) while the response is held under the fetcher."""
    alias, append = fetcher.alias, "[]" if fetcher.lines("for_each") else ""

    def target(text: str) -> str:
        return f"{alias}.{text}{append}" if dictionary_target(text).startswith("result.") else text

    optional = set(dictionary.lines("optional"))
    return lines_of(
        dictionary, "output", lambda site: _output(site, lambda text: dictionary_source(text, alias), target, optional)
    )


def call_source(text: str, alias: str) -> str:
    """The path or query in the state that a source in a calling node's `output[]` stands for."""
    if _is_under(text, "result", ".["):
        return f"{alias}.{text}"
    if text.startswith("$.result"):
        return f"$['{alias}']{text[1:]}"
    if text.startswith((f"{alias}.", "model.", "$.model.")):
        return text
    raise _unreadable(text, f"result, result.KEY, model.KEY or {alias}.KEY")


def call_target(text: str) -> str:
    if not text.startswith(("model.", "output.")):
        raise Problem("bad-target", f"output[] cannot write '{clip(text)}'", "Write to model.KEY or output.body.")
    return text


def dictionary_source(text: str, fetcher: str) -> str:
    if _is_under(text, "response", "."):
        return f"{fetcher}.{text}"
    if text.startswith("$.response"):
        return f"$['{fetcher}']{text[1:]}"
    if text.startswith(("model.", "$.model.")):
        return text
    raise _unreadable(text, "response, response.KEY or model.KEY")


def dictionary_target(text: str) -> str:
    if not text.startswith(("result.", "model.")):
        raise Problem("bad-target", f"A Dictionary cannot write '{clip(text)}'", "Write to result.KEY or model.KEY.")
    return text


def _input(mapping: Mapping, site: Site, for_task: bool, drops_nested: bool) -> Callable[[State, Request], object]:
    target = mapping.target
    if target.startswith("model."):
        if refusal := target_problem(target, ()):
            raise refusal
        assign = compile_assignment(mapping, site)
        return lambda state, request: assign(state)
    read = compile_source(mapping.source, site)

    def whole_body(state: State, request: Request) -> None:
        request.replace(read(state))

    def header(state: State, request: Request) -> None:
        if (value := read(state)) is not None:
            text = request.keep(plain_form(value))
            request.headers[target.removeprefix("header.")] = text.replace("\r", "").replace("\n", "")

    def dropped(state: State, request: Request) -> None:
        read(state)
        fix = "Use a plain name as the target, or build the map under model and pass that."
        state.host.warn("misplaced-input", site, f"Under for_each the nested target {target} is not sent", fix)

    def field(state: State, request: Request) -> None:
        if (value := read(state)) is None:
            request.clear(target)
        else:
            request.put(target, value)

    if for_task:
        return whole_body if target == "*" else header if target.startswith("header.") else field
    return dropped if drops_nested and "." in target else field


def _output(site: Site, rebase: Rebase, place: Callable[[str], str], optional: Container[str] = ()) -> Action:
    source, target = parse_mapping(site.line)
    read = compile_source(source, site, optional=source.text in optional, rebase=rebase)
    try:
        refusal = target_problem(target, ()) if target.startswith("model.") else None
        write = failing(refusal) if refusal else compile_target(place(target), site)
    except Problem as problem:
        write = failing(problem)  # a target is judged only once there is a value for it

    def copy(state: State) -> None:
        if (value := read(state)) is not None:
            write(state, value)

    return copy


def _is_under(text: str, name: str, separators: str) -> bool:
    return text.startswith(name) and text[len(name) : len(name) + 1] in ("", *separators)


def _unreadable(text: str, allowed: str) -> Problem:
    return Problem("bad-mapping", f"output[] cannot read '{clip(text)}'", f"Read {allowed}, a constant or a plugin.")

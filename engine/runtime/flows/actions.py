"""Rules as closures."""

from collections.abc import Callable
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from engine.base.budgets import Budget
from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.text_forms import text_form
from engine.base.values import Value, map_at
from engine.language.dialects import Dialect
from engine.language.jsonpath import find_all
from engine.language.paths import Path, parse_path
from engine.language.sources import PathRead, Query, Source, Suffixed, is_constant
from engine.language.state import Tree
from engine.language.templates import Template
from engine.runtime.compile.constants import split_file_mode
from engine.runtime.compile.sources import compile_source, compile_template, failing
from engine.runtime.flows.rules import EXTERNAL, Rule, check_model_target
from engine.runtime.flows.state import FlowState, as_int, stored_at

LARGEST_MODEL_INDEX = 1_000

_HEADERS = "input.header."
_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_MISSING = object()  # unlike graphs, flows tell this from a null that is present
_ACCEPTS: dict[str, Callable[[Value], bool]] = {
    "output.status": lambda value: 100 <= as_int(value) <= 599,
    "output.header": lambda value: type(value) is dict,
}


class Draft(Budget):
    """What one list of rules builds outside the state. It is the budget of all but the body."""

    __slots__ = ("body", "element", "external", "headers")

    def __init__(self, limits: Limits, element: dict[str, Value] | None = None) -> None:
        super().__init__(limits, "The headers and ext: values of a task")
        self.body = Tree({}, limits)
        self.headers: dict[str, str] = {}
        self.external: list[tuple[str, Value]] = []  # the key and value of each `ext:` target
        self.element = element or {}  # under a fork over a list: the values of its ITEM and INDEX sources

    def final_body(self) -> Value:
        body = self.body.snapshot()
        return body if body.get("*") is None else body["*"]


class Action(NamedTuple):
    site: Site
    apply: Callable[[FlowState, Draft], None]


Reader = Callable[[FlowState, Draft], Value]
Writer = Callable[[FlowState, Draft, Value], None]


def compile_input(rule: Rule, site: Site, *, dialect: Dialect, optional: bool) -> Action:
    """optional: the function has a default for every key, so a source with no value is not reported."""
    source, target = rule
    read = _reader(source, site, optional or source.text.startswith("error."), _lower_header)
    if dialect.flow_headers_in_any_case and isinstance(source, PathRead) and source.text.startswith(_HEADERS):
        read = _any_case_reader(source.path, site, read)
    if isinstance(source, PathRead) and source.text.endswith((".ITEM", ".INDEX")):
        read = _element_reader(source.text, read)
    if target.text.startswith("model."):
        write = _state_writer(target, site)
    elif target.text.startswith(EXTERNAL):
        write = _external_writer(target, site)
    elif target.text.startswith("header."):
        write = _header_writer(target, site)
    elif target.text == "header" and not is_constant(source):
        write = _write_headers
    else:
        write = _body_writer(target, site, is_constant(source))
    return _action(rule, site, read, write, skips_missing=False)


def compile_output(rule: Rule, site: Site) -> Action:
    source, target = rule
    if rule.writes_file:
        write = _file_writer(target, site)
    elif target.text.startswith(EXTERNAL):
        write = _external_writer(target, site)
    else:
        write = _state_writer(target, site)
    read = _reader(source, site, source.text == "datatype", str)
    return _action(rule, site, read, write, skips_missing=is_constant(source))


def _action(rule: Rule, site: Site, read: Reader, write: Writer, skips_missing: bool) -> Action:
    texts = [rule.source.text, *(variable.key for variable in rule.target.variables)]
    may_read_root = any(mark in text for text in texts for mark in ("root", "$", "{"))

    def apply(state: FlowState, draft: Draft) -> None:
        if may_read_root:
            state.show_root()
        value = read(state, draft)
        if value is not _MISSING or not skips_missing:
            write(state, draft, value)

    return Action(site, apply)


def _lower_header(path_text: str) -> str:
    return path_text.lower() if path_text.startswith(_HEADERS) else path_text


def _reader(source: Source, site: Site, optional: bool, rebase: Callable[[str], str]) -> Reader:
    evaluate = compile_source(source, site, optional=optional, rebase=rebase)
    is_present = _presence(source, site, rebase)

    def read(state: FlowState, draft: Draft) -> Value:
        value = evaluate(state)
        return _MISSING if value is None and not is_present(state) else value

    return read


def _any_case_reader(path: Template, site: Site, in_lower_case: Reader) -> Reader:
    fill = compile_template(path, site)

    def read(state: FlowState, draft: Draft) -> Value:
        name, headers = fill(state).removeprefix(_HEADERS), map_at(state.root["input"], "header")
        if name.lower() not in headers:
            wanted = name.translate(_ASCII_LOWER)
            for key, value in headers.items():
                if key.translate(_ASCII_LOWER) == wanted:
                    return value
        return in_lower_case(state, draft)

    return read


def _element_reader(text: str, otherwise: Reader) -> Reader:
    def read(state: FlowState, draft: Draft) -> Value:
        if text not in draft.element:
            return otherwise(state, draft)
        return _MISSING if draft.element[text] is None else draft.element[text]

    return read


def _presence(source: Source, site: Site, rebase: Callable[[str], str]) -> Callable[[FlowState], bool]:
    """For a source that gave null: whether a null is really there."""
    if isinstance(source, Query):
        query = compile_template(source.query, site, in_query=True)
        return lambda state: bool(find_all(query(state), state.root, state.limits))
    if isinstance(source, PathRead | Suffixed):
        fill = compile_template(source.path, site)
        return lambda state: (path := parse_path(rebase(fill(state)))) is not None and path.exists(state.root)
    return lambda state: False


def _locator(target: Template, site: Site, *, in_state: bool) -> Callable[[FlowState], Path]:
    """The path that a target names now. A bad one fails when its rule runs, whatever the source holds."""

    def checked(text: str) -> Path:
        path = parse_path(text)
        if path is None:
            fix = "Join keys with dots. An index is a whole number from 0, [model.KEY] that holds one, or [] to append."
            raise Problem("bad-target", f"'{clip(text)}' is not a valid path to write", fix)
        if in_state:
            check_model_target(text)
        return stored_at(path) if in_state else path

    if target.is_fixed:
        try:
            fixed = checked(target.text)
        except Problem as problem:
            return failing(problem)
        return lambda state: fixed
    fill = compile_template(target, site)
    indexes = [compile_template(Template("", (each,)), site) for each in target.variables if each.form == "index"]

    def locate(state: FlowState) -> Path:
        for index in indexes:
            if (number := int(index(state))) > LARGEST_MODEL_INDEX:
                message = f"The index {number} in {clip(target.text)} is above {LARGEST_MODEL_INDEX}"
                raise Problem("bad-target", message, "Append with [] instead.")
        return checked(fill(state))

    return locate


def _state_writer(target: Template, site: Site) -> Writer:
    locate = _locator(target, site, in_state=True)

    def write(state: FlowState, draft: Draft, value: Value) -> None:
        path = locate(state)
        if value is not _MISSING:
            accepts = _ACCEPTS.get(path.text)
            if accepts is None or value is None or accepts(value):
                state.write(path, value, site)
            else:
                fix = "output.status takes a number from 100 to 599, and output.header a map."
                state.host.warn("bad-target", site, f"The value for {path.text} was ignored", fix)
        elif type(path.steps[-1]) is str:
            state.remove(path, site)
        elif path.exists(state.root):
            state.write(path, None, site)  # lists never shift

    return write


def _body_writer(target: Template, site: Site, from_constant: bool) -> Writer:
    locate = _locator(target, site, in_state=False)
    spreads = target.text == "*" and not from_constant

    def write(state: FlowState, draft: Draft, value: Value) -> None:
        path = locate(state)
        if spreads and type(value) is dict:
            draft.body = Tree(value, state.limits)
        elif value is not _MISSING:
            draft.body.put(path, value)
        elif from_constant and path.exists(draft.body.root):
            draft.body.put(path, None)  # a null map entry never reaches the function

    return write


def _header_writer(target: Template, site: Site) -> Writer:
    fill = compile_template(target, site)

    def write(state: FlowState, draft: Draft, value: Value) -> None:
        if value is not _MISSING and value is not None:
            draft.headers[draft.keep(fill(state).removeprefix("header."))] = draft.keep(text_form(value))

    return write


def _write_headers(state: FlowState, draft: Draft, value: Value) -> None:
    draft.headers.update(draft.keep(as_headers(value)))


def as_headers(value: Value) -> dict[str, str]:
    return {name: text_form(item) for name, item in value.items() if item is not None} if type(value) is dict else {}


def _external_writer(target: Template, site: Site) -> Writer:
    fill = compile_template(target, site)

    def write(state: FlowState, draft: Draft, value: Value) -> None:
        key = draft.keep(fill(state).removeprefix(EXTERNAL).strip())
        draft.external.append((key, None if value is _MISSING else draft.keep(value)))

    return write


def split_file_target(text: str) -> tuple[str, str]:
    """`file(append:PATH)` as its mode and its path."""
    return split_file_mode(text[len("file(") : -1].strip())


def _file_writer(target: Template, site: Site) -> Writer:
    fill = compile_template(target, site)
    mode, written = split_file_target(target.text)
    path_start = len(target.text[:-1].rstrip()) - len(written)  # cut as written, so a variable cannot choose the mode

    def write(state: FlowState, draft: Draft, value: Value) -> None:
        path = fill(state)[path_start:-1].strip()
        if value is _MISSING or value is None:
            state.run.world.ask("write_file", path, None, False)
            return
        content = value if type(value) is bytes else text_form(value).encode("utf-8", "replace")
        if not state.run.world.ask("write_file", path, content, mode == "append"):
            fix = "Check that the folder can be written to, and that the path is not a folder."
            state.host.warn("file-not-written", site, f"{clip(path)} could not be written", fix)

    return write

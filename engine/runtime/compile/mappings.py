"""Mappings as closures."""

from collections.abc import Callable, Container

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language.paths import Path, parse_path, require_path
from engine.language.plan.entry import Entry
from engine.language.plan.mapping_lines import refusal_of
from engine.language.sources import Query, Source
from engine.language.state import SHORT_TEXT, State
from engine.runtime.compile.sources import compile_source, compile_template, failing

Action = Callable[[State], object]
Writer = Callable[[State, Value], None]

_NUMBERS = frozenset({int, float, bool})


def compile_mapping(entry: Entry, aliases: Container[str]) -> Action:
    """One entry of a mapper, or a MAPPING statement. `aliases` are the graph's node names in lower case."""
    if entry.source is None:
        return failing_line(entry)
    if refusal := refusal_of(entry, aliases):
        return failing(refusal)
    return compile_assignment(entry.source, entry.target, entry.site)


def failing_line(entry: Entry) -> Callable[..., Value]:
    """For a line that did not parse."""
    assert entry.problem is not None
    return failing(entry.problem)


def compile_assignment(source: Source, target: str, site: Site) -> Action:
    """Write the source to a target already found allowed; a source with no value clears it."""
    read = compile_source(source, site)
    write = compile_target(target, site)
    clear = compile_clear(target, site)
    matched_null = _null_match(source, site) if isinstance(source, Query) else None

    def assign(state: State) -> None:
        value = read(state)
        if value is not None or (matched_null and matched_null(state)):
            write(state, value)
        else:
            clear(state)

    path = parse_path(target)
    if path is None or (slot := map_slot(path)) is None:
        return assign
    text, parent_text, key = slot

    def assign_small(state: State) -> None:
        # The shortcut of `compile_writer`, in line: most mappings take it, and a call is a third of their cost.
        value = read(state)
        kind = type(value)
        if kind in _NUMBERS or (kind is str and len(value) <= SHORT_TEXT):
            parent = state.open_maps.get(parent_text)
            if parent is not None and text not in state.open:
                parent[key] = value
                return
        if value is None:
            clear(state)
        else:
            state.write(path, value, site)

    return assign if matched_null else assign_small


def compile_target(target: str, site: Site) -> Writer:
    """A writer for the target; a malformed one fails when it is written."""
    try:
        return compile_writer(require_path(target), site)
    except Problem as problem:
        return failing(problem)


def compile_clear(target: str, site: Site) -> Action:
    """What a source with no value does to its target: a list slot is nulled, a map key removed."""
    if target.endswith("]") and "[" in target:
        write = compile_target(target, site)
        return lambda state: write(state, None)
    path = parse_path(target)
    return lambda state: state.remove(path, site) if path else None


def compile_writer(path: Path, site: Site) -> Writer:
    slot = map_slot(path)
    if slot is None:
        return lambda state, value: state.write(path, value, site)
    text, parent_text, key = slot

    def write(state: State, value: Value) -> None:
        # A small value going into an open map needs no weighing and no copying.
        kind = type(value)
        if kind in _NUMBERS or (kind is str and len(value) <= SHORT_TEXT):
            parent = state.open_maps.get(parent_text)
            if parent is not None and text not in state.open:
                parent[key] = value
                return
        state.write(path, value, site)

    return write


def map_slot(path: Path) -> tuple[str, str, str] | None:
    """The path, its parent and its key, if it always names the same entry of a map."""
    key = path.steps[-1]
    return (path.text, path.text[: -len(key) - 1], key) if type(key) is str and None not in path.steps else None


def _null_match(source: Query, site: Site) -> Callable[[State], bool]:
    """A query that matches one null writes it, where one that matches nothing clears the target."""
    from engine.language.jsonpath import find_all, query_problem

    fill = compile_template(source.query, site, in_query=True)
    return lambda state: not query_problem(query := fill(state)) and bool(find_all(query, state.root, state.limits))

"""Mappings as closures."""

from collections.abc import Callable, Container
from itertools import accumulate

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language.paths import Path, parse_path, require_path
from engine.language.plan.entry import Entry
from engine.language.plan.mapping_lines import refusal_of
from engine.language.sources import PathRead, Query, Source
from engine.language.state import SHORT_TEXT, Maps, State
from engine.runtime.compile.sources import Rebase, compile_source, compile_template, failing

Action = Callable[[State], object]
Writer = Callable[[State, Value], None]

_NUMBERS = frozenset({int, float, bool})


def compile_mapping(entry: Entry, aliases: Container[str]) -> Action:
    """One entry of a mapper, or a MAPPING statement. `aliases` are the graph's node names in lower case."""
    if entry.source is None:
        return failing_line(entry)
    if refusal := refusal_of(entry, aliases):
        return failing(refusal)
    return compile_assignment(entry, entry.source)


def failing_line(entry: Entry) -> Callable[..., Value]:
    """For a line that did not parse."""
    assert entry.problem is not None
    return failing(entry.problem)


def compile_assignment(entry: Entry, source: Source, rebase: Rebase | None = None) -> Action:
    """Write the source to a target already found allowed."""
    target, site = entry.target, entry.site
    read = compile_source(source, site, rebase=rebase)
    write = compile_target(target, site)
    on_null = compile_on_null(entry, rebase)

    def assign(state: State) -> None:
        if (value := read(state)) is None:
            on_null(state)
        else:
            write(state, value)

    path = parse_path(target)
    if path is None or (slot := map_slot(path)) is None:
        return assign
    text, parent_text, key = slot

    def assign_small(state: State) -> None:
        # The shortcut of `compile_writer`, in line. Calling it adds 3 to 5% to a for_each sum, which is all the
        # room that `loop-10k` has under its target in 4.12.
        value = read(state)
        kind = type(value)
        if kind in _NUMBERS or (kind is str and len(value) <= SHORT_TEXT):
            parent = state.open_maps.get(parent_text)
            if parent is not None and text not in state.open:
                parent[key] = value
                return
        if value is None:
            on_null(state)
        else:
            state.write(path, value, site)

    return assign_small


def compile_target(target: str, site: Site) -> Writer:
    """A writer for the target; a malformed one fails when it is written."""
    try:
        return compile_writer(require_path(target), site)
    except Problem as problem:
        return failing(problem)


def compile_on_null(entry: Entry, rebase: Rebase | None = None) -> Action:
    """What the line does to its target when the source gives null."""

    def act(state: State) -> None:
        # Most lines never get here, so nothing is prepared for it.
        if entry.when_absent == "write null" or _is_present(entry, rebase or str, state):
            state.write(require_path(entry.target), None, entry.site)
        elif entry.when_absent == "remove" and (path := parse_path(entry.target)):
            state.remove(path, entry.site)

    return act


def compile_writer(path: Path, site: Site) -> Writer:
    slot = map_slot(path)
    if slot is None:
        return lambda state, value: state.write(path, value, site)
    text, parent_text, key = slot
    maps = _maps_above(path)

    def write(state: State, value: Value) -> None:
        # A small value going into an open map needs no weighing and no copying.
        # Without this, a for_each sum takes 1.8 times as long, and both loop benchmarks miss their targets.
        kind = type(value)
        if kind in _NUMBERS or (kind is str and len(value) <= SHORT_TEXT):
            parent = state.open_maps.get(parent_text)
            if parent is not None and text not in state.open:
                parent[key] = value
                return
            if maps:  # as for each math node's first result, which has its maps yet to open
                state.write_small(maps, key, text, value, site)
                return
        state.write(path, value, site)

    return write


def map_slot(path: Path) -> tuple[str, str, str] | None:
    """The path, its parent and its key, if it always names the same entry of a map."""
    key = path.steps[-1]
    return (path.text, path.text[: -len(key) - 1], key) if type(key) is str and None not in path.steps else None


def _maps_above(path: Path) -> Maps:
    """Empty if the path goes through a list."""
    keys = [step for step in path.steps[:-1] if type(step) is str]
    return tuple(zip(keys, accumulate(keys, "{}.{}".format), strict=True)) if len(keys) == len(path.steps) - 1 else ()


def _is_present(entry: Entry, rebase: Rebase, state: State) -> bool:
    source = entry.source
    if entry.present_null == "stored" and isinstance(source, PathRead):
        path = parse_path(rebase(compile_template(source.path, entry.site)(state)))
        return path is not None and path.exists(state.root)
    if entry.present_null == "matched" and isinstance(source, Query):
        from engine.language.jsonpath import find_all, query_problem

        query = compile_template(source.query, entry.site, in_query=True)(state)
        return not query_problem(query) and bool(find_all(query, state.root, state.limits))
    return False

"""`for_each[]=source -> model.key`, for graph.math and the calling skills alike."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language.paths import Path, require_path
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.state import State
from engine.runtime.compile.mappings import Action, Writer, compile_on_null, compile_writer
from engine.runtime.compile.sources import Reader, compile_source, failing


class _Column(NamedTuple):
    site: Site
    read: Reader
    target: Path
    write: Writer
    on_null: Action


Lists = list[tuple[_Column, list[Value]]]
Columns = dict[str, list[Value]]  # the lists, by their targets


def compile_for_each(plan: NodePlan) -> Callable[..., Iterator[None]]:
    """A function that stores the entries that are not lists, and gives the passes: each puts its items in place.

    If it is given `Columns` after the state, it adds the lists to them.
    """
    try:
        entries = list(map(_column, plan.lines("for_each")))
    except Problem as problem:
        return failing(problem)

    def resolve(state: State, columns: Columns | None = None) -> Iterator[None]:
        lists: Lists = []
        for entry in entries:
            try:
                value = entry.read(state)
                if type(value) is list:
                    lists.append((entry, value))
                elif value is None:
                    entry.on_null(state)
                else:
                    entry.write(state, value)
            except Problem as problem:
                raise problem.at(entry.site) from None
        if not lists:
            fix = "Map a list to the model key; one value alone must be put in a list first."
            raise Problem("for-each-needs-list", "No for_each source is a list", fix).at(entries[0].site)
        if columns is not None:
            columns.update((entry.target.text, values) for entry, values in lists)
        return _passes(state, lists, _common_length(lists, state))

    return resolve


def _passes(state: State, lists: Lists, count: int) -> Iterator[None]:
    # Each list is weighed once, so that an item whose target is a plain model.KEY can be put straight into its slot.
    # Calling the writer for each item adds about 15% to a for_each sum, which is more room than `loop-10k` has.
    for _, values in lists:
        state.reserve(values)
    columns = [(_plain_key(entry.target), entry.target.text, entry.write, values) for entry, values in lists]
    opened, open_maps = state.open, state.open_maps
    for index in range(count):
        model = open_maps.get("model")
        for key, text, write, values in columns:
            if key and model is not None and text not in opened:
                model[key] = values[index]
            else:
                write(state, values[index])
        yield


def _plain_key(target: Path) -> str | None:
    key = target.steps[-1]
    return key if len(target.steps) == 2 and type(key) is str else None


def _column(entry: Entry) -> _Column:
    try:
        if problem := entry.problem or entry.refusal:
            raise problem.again()
        path = require_path(entry.target)
    except Problem as problem:
        raise problem.at(entry.site) from None
    assert entry.source is not None
    read = compile_source(entry.source, entry.site)
    return _Column(entry.site, read, path, compile_writer(path, entry.site), compile_on_null(entry))


def _common_length(lists: Lists, state: State) -> int:
    first, count = lists[0][0], len(lists[0][1])
    for entry, values in lists:
        if len(values) != count:
            raise Problem(
                "for-each-lengths",
                f"The for_each lists differ in length: {count} for {first.target.text}, "
                f"{len(values)} for {entry.target.text}",
                "Lists advance together, so give them the same length.",
            ).at(entry.site)
    if count > state.limits.loop_items:
        raise state.limits.exceeded("loop_items", f"for_each was given {count:,} items").at(first.site)
    return count

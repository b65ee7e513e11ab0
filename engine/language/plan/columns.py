"""Lists that a node fills side by side, one cell for each item. A cell with no value is left out, not kept empty."""

from engine.base.errors import clip
from engine.language.plan.keys import Keys
from engine.language.plan.uses import Line, Use, Uses
from engine.language.sources import PathRead, Query


def skips_cells(line: Line) -> bool:
    entry = line.entry
    is_read = isinstance(entry.source, PathRead | Query)
    return line.runner.iterates and line.appends and entry.when_absent == "keep" and is_read


def pairing_of(uses: Uses, column: Line) -> Use | None:
    """A line that matches the column's cells with those of another list, by position."""
    for use in uses.of(column):
        entry, read = use.line.entry, use.read
        if len(read.keys) < len(use.path):
            has_partner = bool(_beside(column)) or len(entry.reads) > 1 or _has_sibling(uses, use.path)
            if use.plugin in ("listOfMap", "updateListOfMap") and has_partner:
                return use
        elif f"{use.path[-1]}[{{" in read.path or (entry.key == "for_each" and use.line.runner.lines("for_each")[1:]):
            return use
    return None


def goes_out_with_others(uses: Uses, column: Line) -> bool:
    """Whether the caller or a callee gets it along with another column, and so may pair them."""
    return any(_goes_out(uses, other) for other in _beside(column)) and _goes_out(uses, column)


def consequence(column: Line) -> str:
    return f"{clip('.'.join(column.written))} gets no cell for that item, and every later row gets the next row's"


def filled_source(column: Line) -> str | None:
    """The column's source with a stand-in for no value. A plugin's arguments name the fetcher in full."""
    source = column.entry.source
    if not isinstance(source, PathRead):
        return None
    is_answer = column.entry.node != column.runner.alias and source.text.startswith("response")
    return f"f:defaultValue({column.runner.alias + '.' if is_answer else ''}{source.text}, text())"


def fix_for(column: Line) -> str:
    filled = filled_source(column) or "f:defaultValue(PATH, text())"
    fix = f"Give every item a cell: {clip(filled, 200)} -> {clip(column.entry.target)}."
    if column.entry.node != column.runner.alias:
        fix += " Or keep each answer whole, with output[]=response -> result.rows."
    return fix


def _beside(column: Line) -> list[Line]:
    lines = (Line(column.runner, position, entry) for position, entry in enumerate(column.runner.steps))
    return [line for line in lines if line.appends and line.written and line.written != column.written]


def _has_sibling(uses: Uses, path: Keys) -> bool:
    return any(line.written[:-1] == path[:-1] and line.written != path for line in uses.lines)


def _goes_out(uses: Uses, column: Line) -> bool:
    targets = (use.line.entry for use in uses.of(column) if use.read.use == "source")
    return any(entry.place != "state" or entry.target.startswith("output.") for entry in (column.entry, *targets))

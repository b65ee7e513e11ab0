"""Whether a graph provides for a source having no value, so that a run need not mention it."""

from engine.language.plan.keys import Keys
from engine.language.plan.reads import Read
from engine.language.plan.uses import Line, Uses
from engine.language.python_code import syntax_tree
from engine.language.sources import PluginCall, is_constant

NULL_IDIOM = "model.none"


def is_provided_for(uses: Uses, line: Line, read: Read) -> bool:
    if _tests(line, read) or _is_left_out_on_purpose(uses, read.keys):
        return True
    if any(_branches_on(*reader) for depth in range(2, len(read.keys) + 1) for reader in _tests_of(uses, read, depth)):
        return True
    if not _passes_on(line, read):
        return False
    if line.entry.place == "field":
        return _callee_has_default(line)
    if not line.written:
        return False
    return _keeps_a_default(uses, line) or any(
        use.read.keys[: len(use.path)] == use.path and _tests(use.line, use.read) for use in uses.of(line)
    )


def _tests_of(uses: Uses, read: Read, depth: int) -> list[tuple[Line, Read]]:
    """Of the path, or of a map that holds it. That there is a body at all says nothing of its fields."""
    path = read.keys[:depth]
    return [] if path == ("input", "body") and path != read.keys else uses.readers(path)


def _passes_on(line: Line, read: Read) -> bool:
    source = line.entry.source
    return read.source is source or bool(isinstance(source, PluginCall) and source.plugin and source.plugin.returns)


def _tests(line: Line, read: Read) -> bool:
    source = line.entry.source
    is_validated = isinstance(source, PluginCall) and source.name == "validate" and source.arguments[0] is read.source
    return read.optional or is_validated or _branches_on(line, read)


def _branches_on(line: Line, read: Read) -> bool:
    """Whether the line asks if there is a value. A default, by contrast, serves only its own target."""
    source = line.entry.source
    if isinstance(source, PluginCall):
        compares_with_null = source.name in ("eq", "ne") and NULL_IDIOM in (each.text for each in source.arguments)
        return compares_with_null or source.name in ("isNull", "notNull")
    return f'"{{{read.path}}}"' in line.entry.formula and "null" in line.entry.formula


def _is_left_out_on_purpose(uses: Uses, path: Keys) -> bool:
    """Whether it is cleared with model.none, or comes from a field that a Dictionary lists as optional."""
    return any(is_optional(each) or _source_text(each) == NULL_IDIOM for each in uses.writers(path))


def is_optional(line: Line) -> bool:
    dictionaries = (fetch.dictionary for fetch in line.runner.fetches)
    holder = next((each for each in dictionaries if each and each.alias == line.entry.node), None)
    return holder is not None and _source_text(line) in (entry.text for entry in holder.lines("optional"))


def _source_text(line: Line) -> str:
    return line.entry.source.text if line.entry.source else ""


def _keeps_a_default(uses: Uses, line: Line) -> bool:
    sources = (each.entry.source for each in uses.writers(line.written))
    is_skipped = line.entry.when_absent == "keep" and not line.appends
    return is_skipped and any(source is not None and is_constant(source) for source in sources)


def _callee_has_default(line: Line) -> bool:
    runner, name = line.runner, line.entry.field
    if line.entry.node != runner.alias:
        return False
    if runner.python is not None:
        from engine.language.python_outline import keys_read

        tree = syntax_tree(runner.python.code) if runner.python.signature else None
        required = [read.required for read in keys_read(tree) if read.key == name] if tree else []
        return not all(required)
    declared = [fetch.dictionary.parameters.get(name) for fetch in runner.fetches if fetch.dictionary]
    return not runner.iterates and True in declared and False not in declared  # under for_each no default is used

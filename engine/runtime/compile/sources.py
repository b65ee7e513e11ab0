"""Sources and templates as closures."""

import re
from collections.abc import Callable
from functools import lru_cache

from engine.base.budgets import Budget
from engine.base.errors import Problem, Site, clip
from engine.base.text_forms import text_form, variable_form
from engine.base.values import Value
from engine.language.null_filters import null_test
from engine.language.numbers import read_whole
from engine.language.paths import Path, parse_path
from engine.language.plan.absences import NULL_IDIOM
from engine.language.plugins import unknown_plugin
from engine.language.query_variables import query_text
from engine.language.sources import (
    Constant,
    MapConstant,
    PathRead,
    PluginCall,
    Query,
    Source,
    Suffixed,
    parse_key,
    parse_source,
)
from engine.language.state import State
from engine.language.templates import Template, Variable
from engine.runtime.compile.constants import CONSTANTS, NEEDS_HOST
from engine.runtime.compile.plugin_calls import compile_application, validating_request
from engine.runtime.compile.suffixes import apply_suffix

Reader = Callable[[State], Value]
Filler = Callable[[State], str]
Rebase = Callable[[str], str]

_SEVERAL = re.compile(r"\.\.|\*|\[\s*\?|\[[-\d\s]*[:,]|['\"]\s*,")  # a query with none of these has at most one match
_QUERY_START = re.compile(r"[{(,]\s*\$[.\[]")  # of an argument or a variable


def compile_source(
    source: Source, site: Site, *, optional: bool = False, borrowed: bool = False, rebase: Rebase | None = None
) -> Reader:
    """A function that evaluates the source. Mistakes in it are raised when it is called, not here.

    optional: having no value is expected, and is not reported to the author.
    borrowed: the caller is done with the value before the next write, so it need not be protected.
    rebase: turns the text of the source's own path or query into the one to read, or refuses it.
    """
    match source:
        case Constant():
            return _constant(source, site)
        case MapConstant():
            return _map_constant(source, site)
        case PluginCall():
            return _plugin_call(source, site)
        case Query():
            return _query(source, site, optional, rebase or str)
        case PathRead():
            return _path_read(source.path, site, optional, borrowed, rebase or str)
        case Suffixed():
            return _suffixed(source, site, rebase or str)


def compile_template(template: Template, site: Site, *, in_query: bool = False) -> Filler:
    if template.is_fixed:
        fixed = "".join(map(str, template.parts))
        return lambda state: fixed
    return join_pieces([part if isinstance(part, str) else _variable(part, site, in_query) for part in template.parts])


def join_pieces(pieces: list[str | Filler]) -> Filler:
    def fill(state: State) -> str:
        texts, length = [], 0
        for piece in pieces:
            texts.append(piece if isinstance(piece, str) else piece(state))
            length += len(texts[-1])
            if length > state.limits.state_bytes:
                raise state.limits.exceeded("state_bytes", "The text has grown too large")
        return "".join(texts)

    return fill


def failing(problem: Problem) -> Callable[..., Value]:
    """A stand-in for something that does not compile: the language fails a line only when it is reached."""

    def fail(*_: object) -> Value:
        raise problem.again()

    return fail


def _variable(variable: Variable, site: Site, in_query: bool) -> Filler:
    parse = parse_source if variable.form == "index" else parse_key  # a flow fills `[model.{model.k}]` inside out
    read = compile_source(parse(variable.key), site, borrowed=True)
    if variable.form == "index":
        return lambda state: str(read_whole(text_form(read(state)), 32))
    if variable.place:
        return lambda state: query_text(variable, read(state))
    if variable.form == "scalar":
        return lambda state: variable_form(_scalar_or_none(read(state)))
    if not variable.wrapped:
        return lambda state: variable_form(read(state))

    def wrapped(state: State) -> str:
        value = read(state)
        text = variable_form(value)
        if type(value) not in (str, bytes):
            return text
        if in_query or variable.doubles_backslashes:
            text = text.replace("\\", "\\\\")
        if not in_query:
            state.host.warn(
                "quoted-variable",
                site,
                f"{{{variable.key}}} was put in quotes, because the text around it has one of ! < > == && ||",
                "Join the pieces with f:concat instead.",
            )
        return "'" + text.replace("'", "\\'") + "'"

    return wrapped


def _scalar_or_none(value: Value) -> Value:
    return None if type(value) in (bool, bytes, list, dict) else value


def _constant(source: Constant, site: Site) -> Reader:
    convert = CONSTANTS.get(source.kind)
    if convert and source.body.is_fixed:
        value = convert(source.body.text)
        return lambda state: value
    fill = compile_template(source.body, site)
    if convert:
        return lambda state: convert(fill(state))
    load = NEEDS_HOST[source.kind]

    def read(state: State) -> Value:
        body = fill(state).strip()
        loaded = load(state, body)
        if loaded is None:
            state.host.missing(site, f"{source.kind}({body})", state)
        elif type(loaded) is str and source.kind != "map" and body.startswith("json:"):
            message = f"{source.kind}({clip(body)}) was read as text, because it is not a JSON object or array"
            fix = "Save it as UTF-8 with no byte order mark, comments or trailing commas."
            state.host.warn("not-json", site, message, fix)
        return loaded

    return read


def _map_constant(source: MapConstant, site: Site) -> Reader:
    entries = [(compile_template(key, site), compile_template(value, site)) for key, value in source.entries]

    def read(state: State) -> Value:
        keep = Budget(state.limits, "The entries of a map").keep
        return {name: keep(value(state).strip()) for key, value in entries if (name := keep(key(state).strip()))}

    return read


def _plugin_call(call: PluginCall, site: Site) -> Reader:
    if call.nested:

        def nested(state: State) -> None:
            fix = "Map the inner call to a model key first, then pass that key."
            state.host.warn("nested-plugin", site, f"The nested call {call.text} is null", fix)

        return nested
    plugin = call.plugin
    if plugin is None or not call.well_formed:
        return failing(unknown_plugin(call.name, call.well_formed, call.dialect))
    if refusal := plugin.count_problem(len(call.arguments)):
        return failing(refusal)
    among = plugin.returns if len(plugin.returns) > 1 else ()
    quiet = [plugin.argument(index).tested or index in among for index in range(len(call.arguments))]
    readers = [
        compile_source(argument, site, optional=optional, borrowed=not plugin.keeps)
        for argument, optional in zip(call.arguments, quiet, strict=True)
    ]
    choices = [
        compile_source(argument, site, borrowed=True)
        for index, argument in enumerate(call.arguments)
        if index in among and not plugin.argument(index).tested
    ]
    apply = compile_application(plugin, readers, choices, site)
    is_of_request = call.name == "validate" and call.arguments[0].text.startswith(("input.", "$.input."))
    return validating_request(apply) if is_of_request else apply


def _query(source: Query, site: Site, optional: bool, rebase: Rebase) -> Reader:
    from engine.language.jsonpath import find_all, found_as_list, query_problem  # most graphs have no query

    template, dialect = source.query, source.dialect
    fill = compile_template(template, site, in_query=True)
    with_zeros = "".join(part if isinstance(part, str) else "0" for part in template.parts)
    among = _queries_in(site.line)
    may_be_several = bool(_SEVERAL.search(with_zeros))
    checks_filled = dialect.placed_query_variables and not template.is_fixed

    def read_list(state: State) -> Value:
        query = fill(state)
        if checks_filled and (problem := query_problem(query, state.limits, standard_only=True)):
            raise problem
        found = found_as_list(rebase(query), state.root, state.limits, among)
        if found is None and not optional:
            state.host.missing(site, query, state)
        return found

    def read(state: State) -> Value:
        query = fill(state)
        try:
            matches = find_all(rebase(query), state.root, state.limits, among)
        except Problem as problem:
            # The author's own mistake fails the node. A query that only a value has broken matches nothing.
            if problem.code != "bad-mapping" or not query_problem(query) or query_problem(with_zeros):
                raise
            state.host.warn("no-value", site, problem.message, problem.fix)
            return None
        if not matches and not optional:
            state.host.missing(site, query, state)
        elif len(matches) == 1 and may_be_several:
            state.host.lone_match(site, matches[0])
        return matches if len(matches) > 1 else matches[0] if matches else None

    reader = read_list if dialect.indefinite_queries_give_lists else read
    test = null_test(with_zeros)
    if test is None or not test.is_from_outside:
        return reader

    def warn_first(state: State) -> Value:
        state.host.warn("null-in-filter", site, test.message, test.fix)
        return reader(state)

    return warn_first


@lru_cache(maxsize=1)  # asked once for each query in the line
def _queries_in(line: str) -> int:
    return max(1, len(_QUERY_START.findall(line)))


def _path_read(template: Template, site: Site, optional: bool, borrowed: bool, rebase: Rebase) -> Reader:
    if template.is_fixed:
        try:
            path = parse_path(rebase(template.text))
        except Problem as problem:
            return failing(problem)
        if path is not None:
            return _fixed_path(path, site, optional or path.text == NULL_IDIOM, borrowed)
    fill = compile_template(template, site)

    def read(state: State) -> Value:
        text = rebase(fill(state))
        filled = parse_path(text)
        value = None if filled is None else state.read(filled)
        if value is None and not optional:
            state.host.missing(site, text, state)
        return value

    return read


def _fixed_path(path: Path, site: Site, optional: bool, borrowed: bool) -> Reader:
    text = path.text

    def read(state: State) -> Value:
        value = path.find(state.root) if borrowed else state.read(path)
        if value is None and not optional:
            state.host.missing(site, text, state)
        return value

    # Most paths are two or three map keys that lead to a scalar. Anything else falls back on `read`.
    keys: Value = path.steps
    if not all(type(key) is str for key in keys) or len(keys) not in (2, 3, 4):
        return read
    a, b, c, d = (*keys, "", "")[:4]

    def read_two(state: State) -> Value:
        try:
            value = state.root[a][b]
        except (KeyError, TypeError):
            return read(state)
        return read(state) if value is None or text in state.open else value

    def read_three(state: State) -> Value:
        try:
            value = state.root[a][b][c]
        except (KeyError, TypeError):
            return read(state)
        return read(state) if value is None or text in state.open else value

    def read_four(state: State) -> Value:
        try:
            value = state.root[a][b][c][d]
        except (KeyError, TypeError):
            return read(state)
        return read(state) if value is None or text in state.open else value

    return (read_two, read_three, read_four)[len(keys) - 2]


def _suffixed(source: Suffixed, site: Site, rebase: Rebase) -> Reader:
    read = _path_read(source.path, site, source.name in ("boolean", "uuid"), False, rebase)
    fill = compile_template(source.argument, site) if source.argument else None
    pieces = [(piece.text, compile_source(piece, site, optional=True)) for piece in source.pieces]
    return lambda state: apply_suffix(state, read(state), source.name, fill(state) if fill else None, pieces)

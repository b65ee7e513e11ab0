"""Lowering the lines of the form SOURCE -> TARGET, for each list that holds them."""

from collections.abc import Container

from engine.base.errors import Problem, clip
from engine.language.dialects import Dialect
from engine.language.mappings import engine_key_problem, parse_mapping_source, split_mapping, target_problem
from engine.language.plan.entry import Entry, Parameter, Place
from engine.language.plan.keys import NAMESPACES, keys_of
from engine.language.plan.node_plan import Form, NodePlan
from engine.language.plan.reads import Read, source_reads
from engine.language.sources import Query, Source, parse_key, parse_source
from engine.language.suffixes import rewrite_suffix
from engine.language.templates import no_variables, query_variable_problem

_NAMED_PLACES: dict[str, Place] = {"header": "header", "query": "query", "path_parameter": "path_parameter"}


def refusal_of(entry: Entry, aliases: Container[str]) -> Problem | None:
    """Why the line may not write to its target. `aliases` are the graph's node names in lower case."""
    if entry.refusal is None and entry.key in ("mapping", "statement"):
        return target_problem(entry.target, aliases)
    return entry.refusal


def take_mapping(entry: Entry, text: str, plan: NodePlan) -> None:
    """Raises Problem if the text is no mapping."""
    dialect = plan.dialect
    source_text, target = split_mapping(text)
    source = parse_mapping_source(source_text, dialect)
    if dialect.no_query_variables and (problem := query_variable_problem(source.text)):
        raise problem
    entry.source, entry.target = source, target
    entry.refusal = engine_key_problem(target, dialect)
    entry.reads, entry.writes = source_reads(source), keys_of(target)
    entry.present_null = "stored" if dialect.absent_source_keeps_target else "matched"
    if target.startswith("model.") or not dialect.absent_source_keeps_target:
        entry.when_absent = "write null" if target.endswith("]") and "[" in target else "remove"


def split_parameter(text: str) -> tuple[str, str | None]:
    """A Dictionary's `name` or `name:default`."""
    name, colon, default = text.partition(":")
    return name.strip(), default.strip() if colon else None


def _as_deployed(entry: Entry, plan: NodePlan) -> str:
    text = entry.text
    has_suffix = ":" in text.removeprefix("f:")
    return rewritten if has_suffix and (rewritten := rewrite_suffix(text)) != text and plan.is_as_written() else text


def _to_state(entry: Entry, plan: NodePlan) -> None:
    try:
        take_mapping(entry, _as_deployed(entry, plan), plan)
    except Problem as problem:
        entry.problem = problem.again()


def _to_state_under(entry: Entry, plan: NodePlan, namespaces: tuple[str, ...], who: str, fix: str) -> None:
    _to_state(entry, plan)
    if entry.source is not None and not entry.target.startswith(("model.", *namespaces)):
        entry.refusal = Problem("bad-target", f"{who} cannot write '{clip(entry.target)}'", fix)


def _item(entry: Entry, plan: NodePlan) -> None:
    _to_state_under(entry, plan, (), "for_each", "Use a target such as model.item.")
    if not plan.dialect.absent_source_keeps_target:
        entry.when_absent, entry.present_null = "remove", "none"


def _call_output(entry: Entry, plan: NodePlan) -> None:
    """Here a source's `result` is the node's own."""
    _to_state_under(entry, plan, ("output.",), "output[]", "Write to model.KEY or output.body.")
    if not (plan.dialect.call_output_clears_model and entry.target.startswith("model.")):
        entry.when_absent, entry.present_null = "keep", "none"
    for position, read in enumerate(entry.reads):
        if read.use == "source" and read.keys[:1] == ("result",):
            in_full = Read((plan.alias, *read.keys), read.path, read.source, read.use, read.optional)
            entry.reads = (*entry.reads[:position], in_full, *entry.reads[position + 1 :])


def _dictionary_output(entry: Entry, plan: NodePlan) -> None:
    _to_state_under(entry, plan, ("result.",), "A Dictionary", "Write to result.KEY or model.KEY.")
    entry.when_absent, entry.present_null = "keep", "none"


def _call_input(entry: Entry, plan: NodePlan) -> None:
    _to_state(entry, plan)
    if not entry.target.startswith("model."):
        entry.writes, entry.field = (), entry.target
        entry.place = "nowhere" if plan.iterates and "." in entry.target else "field"


def _task_input(entry: Entry, plan: NodePlan) -> None:
    """Only a task knows the targets `*` and `header.NAME`, and takes nested ones under for_each."""
    _call_input(entry, plan)
    if entry.target.startswith("header."):
        entry.place, entry.field = "header", entry.target.removeprefix("header.")
    elif entry.place != "state":
        entry.place = "body" if entry.target == "*" else "field"


def _provider_input(entry: Entry, plan: NodePlan) -> None:
    """A Provider's sources have no variables."""
    try:
        source, entry.target = split_mapping(_as_deployed(entry, plan))
    except Problem as problem:
        entry.problem = problem.again()
        return
    entry.source = parse_source(source, no_variables, plan.dialect)
    entry.reads = source_reads(entry.source)
    place, dot, key = entry.target.partition(".")
    if dot and place in _NAMED_PLACES:
        entry.place, entry.field = _NAMED_PLACES[place], key
    elif entry.target == "body":
        entry.place = "body"
    else:
        entry.place, entry.field = "field", key if dot and place == "body" else entry.target


def _parameter(entry: Entry, plan: NodePlan) -> None:
    name, default = split_parameter(entry.text)
    source = None if default is None else _default_source(default, plan.dialect)
    entry.parameter = Parameter(name, default, source)
    # A default that finds nothing in the state is literal text, so only a clear path counts as a read.
    reads = source_reads(source) if source else ()
    entry.reads = tuple(read for read in reads if len(read.keys) > 1 and read.keys[0] in NAMESPACES)


def _default_source(default: str, dialect: Dialect) -> Source:
    """`$` and `$5` are a currency and a price: neither the whole state nor a faulty query."""
    source = parse_source(default, no_variables, dialect)
    if not isinstance(source, Query):
        return source
    from engine.language.jsonpath import query_problem  # most graphs have no query

    return parse_key(f"text({default})") if default == "$" or query_problem(default) else source


MAPPING = Form("mapping", _to_state)
ITEM = Form("mapping", _item)
CALL_OUTPUT = Form("mapping", _call_output)
DICTIONARY_OUTPUT = Form("mapping", _dictionary_output)
CALL_INPUT = Form("call input", _call_input)
TASK_INPUT = Form("call input", _task_input)
PROVIDER_INPUT = Form("provider input", _provider_input)
PARAMETER = Form("parameter", _parameter)

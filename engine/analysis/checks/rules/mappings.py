"""The form of a mapping: its arrow, braces, plugins and target."""

import re
from collections.abc import Iterator

from engine.analysis.checks.entries import Entry, Read
from engine.analysis.checks.facts import DICTIONARY, PROVIDER, Facts
from engine.analysis.checks.finding import Report
from engine.analysis.checks.keys import NAMESPACES, PathIndex
from engine.analysis.checks.review import Review
from engine.analysis.checks.rules.constants import CALL_SHAPED
from engine.base.errors import Problem, clip
from engine.language.jsonpath import query_problem
from engine.language.mappings import ENGINE_KEYS, first_key, target_problem
from engine.language.model import NAME, RESERVED_NAMES
from engine.language.paths import Step, parse_path, require_path
from engine.language.plugins import PLUGINS, unknown_plugin
from engine.language.sources import PluginCall, Query, Source
from engine.language.statements import If
from engine.runtime.compile.call_mappings import call_source, call_target, dictionary_source, dictionary_target
from engine.runtime.compile.sources import NULL_IDIOM

_OTHER_ARROW = re.compile(r"\s*(?:=>|→|—>|- >)\s*")
_PLAIN_MODEL_KEY = re.compile(r"model\.[\w-]+")
_WHOLE_VARIABLE = re.compile(r"\{([^{}:]*)\}")


def bad_mapping(facts: Facts) -> Iterator[Report]:
    for entry in facts.entries:
        if entry.problem and entry.key != "statement":
            mended, arrows = _OTHER_ARROW.subn(" -> ", entry.written[:1000])
            ready = entry.holding(mended) if arrows == 1 and len(entry.written) < 1000 else None
            yield entry.report("bad-mapping", entry.problem.message, entry.problem.fix, ready)
        for read in entry.reads:
            is_query = type(read.source) is Query and read.source.query.is_fixed
            if is_query and (problem := query_problem(read.path, facts.limits)):
                yield entry.report("bad-mapping", problem.message, problem.fix)
            if entry.key == "output" and read.use == "source":
                yield from _unreadable_output(facts, entry, read)


def _unreadable_output(facts: Facts, entry: Entry, read: Read) -> Iterator[Report]:
    path = read.path
    if (
        path == ("response" if facts.role == DICTIONARY else "result")
        or path.startswith("{")
        or CALL_SHAPED.fullmatch(path)
    ):
        return
    in_dictionary = facts.role == DICTIONARY
    try:
        (dictionary_source if in_dictionary else call_source)(path, facts.alias)
    except Problem as problem:
        own, other = ("response", "result") if in_dictionary else ("result", "response")
        fix, ready = problem.fix, None
        if first_key(path) == other and (in_dictionary or not facts.dictionaries):
            fix, ready = f"Here the answer is called {own}.", entry.with_source(path, own + path.removeprefix(other))
        elif first_key(path) == other:
            fix = "Only a Dictionary sees response. Map it to result.KEY there, and read result.KEY here."
        elif first_key(path) == "input":
            fix = "Copy it in a mapper node, or to a model key in input[] and read that key here."
        elif path in ("status", "header") and not in_dictionary:
            ready = entry.with_source(path, f"{facts.alias}.{path}")
        elif NAME.fullmatch(path) and path[0].isalpha() and path not in (*RESERVED_NAMES, "body", "true", "false"):
            ready = entry.with_source(path, f"{own}.{path}")
        yield entry.report("bad-mapping", f"{problem.message}, so the run fails after the call", fix, ready)


def braces(facts: Facts) -> Iterator[Report]:
    for entry in facts.mappings:
        if "{" not in entry.text or entry.source is None:
            continue
        whole = [match for part in parts_of(entry.source) if (match := _WHOLE_VARIABLE.fullmatch(part.text))]
        if whole:
            message = f"{clip(whole[0][0])} does not give that value: a path in a mapping is written without braces"
            line = entry.line
            for match in whole:
                line = line.replace(match[0], match[1].strip(), 1)
            yield entry.report("braces-in-mapping", message, f"Write {clip(whole[0][1].strip())}.", line)
        elif "{" in entry.target or "}" in entry.target:
            bare = _WHOLE_VARIABLE.fullmatch(entry.target)
            message = "A target is never filled in, so its braces are taken as part of the key"
            fix = "Remove the braces. To build a list use TARGET[]; a key cannot come from the data."
            meant = bare[1] if bare else None
            if facts.role == PROVIDER and entry.target.startswith("path_parameter."):
                meant = _WHOLE_VARIABLE.sub(r"\1", entry.target)
            yield entry.report("braces-in-mapping", message, fix, meant and entry.with_target(meant))


def parts_of(source: Source) -> tuple[Source, ...]:
    """The source and its arguments."""
    return (source, *source.arguments) if isinstance(source, PluginCall) else (source,)


def plugin_calls(facts: Facts) -> Iterator[Report]:
    for entry in facts.mappings:
        call = entry.source
        if not isinstance(call, PluginCall):
            continue
        plugin = PLUGINS.get(call.name)
        if plugin is None or not call.well_formed:
            problem = unknown_plugin(call.name, call.well_formed)
            meant = re.match(r"Did you mean (f:\w+)", problem.fix) if call.well_formed else None
            ready = entry.with_source(f"f:{call.name}", meant[1]) if meant else None
            yield entry.report("unknown-plugin", problem.message, problem.fix, ready)
        elif refusal := plugin.count_problem(len(call.arguments)):
            yield entry.report("plugin-arguments", f"{refusal.message}, so the run fails", f"Write {plugin.signature}.")
        for argument in call.arguments:
            if isinstance(argument, PluginCall):
                inner = clip(argument.text)
                fix = f"Stage it on the line before, {inner} -> model.staged, and pass model.staged."
                yield entry.report("nested-plugin", f"Plugins do not nest: the argument {inner} is null", fix)


def bad_target(review: Review, facts: Facts) -> Iterator[Report]:
    for entry in facts.mappings:
        target = entry.target
        if _PLAIN_MODEL_KEY.fullmatch(target) and target[len("model.") :] not in ENGINE_KEYS:
            continue  # every list may write there
        try:
            _judge_target(review, facts, entry)
        except Problem as problem:
            owner, dot, _ = target.partition(".")
            creatable = dot and NAME.fullmatch(owner) and owner.lower() not in {*RESERVED_NAMES, "body", "header"}
            awaits = (
                owner
                if creatable and entry.key in ("mapping", "statement") and owner.lower() not in review.facts
                else ""
            )
            meant = _meant_target(review, facts, entry)
            fix = problem.fix
            if facts.role == DICTIONARY and target.startswith("output."):
                fix = "Write to result.KEY here, and add output[]=result.KEY -> output.body.KEY to the fetcher."
            message = f"{problem.message}, so the run fails"
            yield entry.report("bad-target", message, fix, meant and entry.with_target(meant), awaits)


def _judge_target(review: Review, facts: Facts, entry: Entry) -> None:
    target = entry.target
    if entry.key == "output":
        dictionary_target(target) if facts.role == DICTIONARY else call_target(target)
    elif entry.key == "for_each" and not target.startswith("model."):
        raise Problem("bad-target", f"for_each cannot write '{clip(target)}'", "Use a target such as model.item.")
    if (entry.key in ("mapping", "statement") or target.startswith("model.")) and (
        problem := target_problem(target, review.facts)
    ):
        raise problem
    literal = entry.key == "input" and target.startswith(("header.", "query.") if facts.role == PROVIDER else "header.")
    if not literal:
        require_path(target)


def _meant_target(review: Review, facts: Facts, entry: Entry) -> str | None:
    target = entry.target
    if target == "output" and facts.role != DICTIONARY and entry.key != "for_each":
        return "output.body"
    if not NAME.fullmatch(target) or target in NAMESPACES or target in RESERVED_NAMES:
        return None
    meant = f"model.{target}" if entry.key == "for_each" else f"result.{target}" if facts.role == DICTIONARY else None
    if meant is None and review.data.reads.meeting(("model", target)):
        meant = f"model.{target}"
    meant = meant or ("output.body" if target == "body" else f"output.body.{target}")
    return None if target_problem(meant, ()) and facts.role != DICTIONARY else meant


def lost_output(facts: Facts) -> Iterator[Report]:
    if facts.role == DICTIONARY or not [entry for entry in facts.mappings if entry.target.startswith("output")]:
        return
    unread: dict[tuple[Step, ...], list[tuple[int, Entry]]] = {}  # earlier writes, under each of their parents
    reads = PathIndex()  # the owners are positions in the node
    for position, entry in enumerate(facts.entries):
        for read in entry.reads:
            if read.keys[:1] in ((), ("output",)):
                reads.add(read.keys or ("output",), 1 << position)
        if isinstance(entry.statement, If):  # the run may leave here with what it has
            unread.clear()
        if entry.writes[:1] != ("output",) or entry.source is None or not (path := parse_path(entry.target)):
            continue
        if len(entry.writes) > 1 and entry.writes[1] not in ("body", "header", "status"):
            yield _unsent(entry)
        lost = (e for at, e in unread.pop(path.steps, ()) if not reads.meeting(e.writes) >> at + 1)
        if entry.source.text != NULL_IDIOM and None not in path.steps and (earlier := next(lost, None)):
            message = f"This replaces all of {clip(entry.target)}, so {clip(earlier.target)} from above is lost"
            yield entry.report(
                "lost-output", message, f"Move this line above those that write into {clip(entry.target)}."
            )
        for depth in range(2, min(len(path.steps), len(entry.writes) + 2)):
            unread.setdefault(path.steps[:depth], []).append((position, entry))


def _unsent(entry: Entry) -> Report:
    key = entry.writes[1]
    rest = entry.target.removeprefix("output.")
    meant = "output.header" + rest.removeprefix(key) if key == "headers" else f"output.body.{rest}"
    if re.fullmatch(r"(?:http|response)[_-]?(?:status|code)|(?:http[_-]?)?status[_-]?code", rest, re.IGNORECASE):
        meant = "output.status"
    message = f"A caller gets only output.body, output.header and output.status, so {clip(entry.target)} is not sent"
    return entry.report("lost-output", message, f"Write {clip(meant)}.", entry.with_target(meant))

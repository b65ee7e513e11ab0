"""Constants that do not give what they seem to."""

import re
from collections.abc import Iterator

from engine.analysis.checks.clues import CALL_SHAPED
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.dialects import Dialect
from engine.language.numbers import parse_double, parse_whole
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.plugins import plugins_of
from engine.language.sources import CONSTANT_KINDS, Constant, PathRead, PluginCall, Source
from engine.language.statements import Delay

_STATE_PATH = re.compile(
    r"(?:(?:input|output)\.(?:body|header|query)|model\.\w|[\w-]+\.result\b|error\.(?:code|message|source))[\w.\[\]-]*"
)
_SMALL_INT = re.compile(r"int\([0-9]{1,9}\)")
_DURATION = re.compile(r"([0-9]{1,9})\s*(ms|s)")
_SETTING_AS_PATH = re.compile(rf"\$\{{({_STATE_PATH.pattern})\}}")
_TRUTHS = {
    "yes": "true",
    "y": "true",
    "1": "true",
    "on": "true",
    "no": "false",
    "n": "false",
    "0": "false",
    "off": "false",
}
_OTHER_KINDS = {"string": "text", "str": "text", "bool": "boolean", "integer": "int", "decimal": "double"}


@node_rule("bad-constant", when=lambda node: node.mappings or Delay in node.kinds)
def bad_constant(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.entries:
        if entry.source is None:
            if type(entry.statement) is Delay and "{" not in entry.written:
                yield from _bad_delay(entry, entry.statement.milliseconds.text)
            continue
        if "${" in entry.written and (dollar := _SETTING_AS_PATH.search(entry.written)):
            if plan.settings.get(dollar[1]) is None:
                message = f"{clip(dollar[0])} reads the configuration, not the state, so it becomes nothing"
                mended = entry.holding(_SETTING_AS_PATH.sub(r"{\1}", entry.written))
                yield report_line(entry, "bad-constant", message, f"Write {{{clip(dollar[1])}}}, with no $.", mended)
            continue
        for part in entry.source.arguments if type(entry.source) is PluginCall else (entry.source,):
            if (
                "(" in part.text
                and "{" not in part.text
                and not _SMALL_INT.fullmatch(part.text)
                and part.text in entry.written
                and (fault := _fault(part, part is not entry.source, plan.dialect))
            ):
                message, fix, meant = fault
                ready = entry.with_source(part.text, meant) if meant else None
                yield report_line(entry, "bad-constant", message, f"Write {clip(meant)}." if meant else fix, ready)


def _bad_delay(entry: Entry, text: str) -> Iterator[Report]:
    milliseconds = parse_whole(text)
    if milliseconds is None or milliseconds < 0:
        unit = _DURATION.fullmatch(text)
        ready = entry.swap(text, unit[1] + ("000" if unit[2] == "s" else "")) if unit else None
        if _STATE_PATH.fullmatch(text):
            ready = entry.swap(text, f"{{{text}}}")
        fix = "Write whole milliseconds with no unit, or a variable in braces."
        yield report_line(
            entry, "bad-constant", f"'{clip(text)}' is not a number of milliseconds, so there is no pause", fix, ready
        )


def _fault(source: Source, nested: bool, dialect: Dialect) -> tuple[str, str, str | None] | None:
    """What is wrong, what to do, and the source that was meant if that is clear."""
    if isinstance(source, PathRead):
        call = CALL_SHAPED.fullmatch(source.text)
        return _unknown_kind(call[1], call[2], nested, dialect) if call else None
    if not isinstance(source, Constant) or source.kind in ("map", "file", "classpath"):
        return None
    kind, body, shown = source.kind, source.body.text.strip(), clip(source.text)
    if _STATE_PATH.fullmatch(body):
        read = body if nested or kind == "text" else f"f:{kind}({body})"
        return f"{shown} is a constant: it does not read {clip(body)}", "", read
    if kind == "boolean" and body.lower() not in ("true", "false"):
        word = _TRUTHS.get(body.lower())
        return f"{shown} is false: only boolean(true) is true", "Write true or false.", word and f"boolean({word})"
    number = parse_double(body)
    if kind in ("double", "float") and number is None:
        return f"{shown} is not a number, so it gives -1.0", "Write digits, as in double(2.5).", None
    if kind in ("int", "long"):
        whole = parse_whole(body, 32 if kind == "int" else 64)
        if whole is None or ("." in body and whole != number):
            wider = "long" if "." not in body and parse_whole(body) else "double"
            meant = None if number is None else f"{wider}({body})"
            return f"{shown} gives {-1 if whole is None else whole}", "Write digits, as in int(7).", meant
    return None


def _unknown_kind(name: str, body: str, nested: bool, dialect: Dialect) -> tuple[str, str, str | None]:
    kind = name.lower() if name.lower() in CONSTANT_KINDS else _OTHER_KINDS.get(name.lower())
    if name.lower() in ("number", "num") and parse_double(body) is not None:
        kind = "int" if "." not in body and parse_whole(body, 32) is not None else "double"
    meant = f"f:{name}({body})" if name in plugins_of(dialect) and not (kind or nested) else None
    if kind and not _STATE_PATH.fullmatch(body.strip()):
        meant = f"{kind}({body})"
    message = f"There is no constant {clip(name)}(…), so this is read as a path and has no value"
    return message, f"The constants are {', '.join(CONSTANT_KINDS)}. A plugin starts with f:.", meant

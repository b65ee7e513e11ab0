"""A Dictionary's `response_status` and `response_header[]`."""

from collections.abc import Callable

from engine.base.values import Value, map_at
from engine.language.plan.entry import Entry
from engine.language.plan.http_lines import EVERY_HEADER, answer_head_lines
from engine.language.plan.node_plan import NodePlan
from engine.language.state import State
from engine.runtime.compile.call_mappings import CompiledLine, dictionary_target
from engine.runtime.compile.mappings import compile_target
from engine.runtime.ports import Answer

Head = dict[str, Value]  # `status` and `headers`, as the cache keeps them too


def compile_answer_head(dictionary: NodePlan, fetcher: NodePlan) -> list[CompiledLine]:
    """Lines to apply to (state, head), after a failed call too."""
    return [
        CompiledLine(entry.site, _copy(entry, dictionary_target(entry.target, fetcher)))
        for entry in answer_head_lines(dictionary)
    ]


def head_of(answer: Answer) -> Head:
    """Repeats are joined by commas, which HTTP says means the same. Cookies hold commas, so they are always a list."""
    lines = {name: answer.header_lines(name) for name in sorted(answer.headers)}
    headers = {name: texts if name == "set-cookie" else ", ".join(texts) for name, texts in lines.items()}
    return {"status": answer.status, "headers": headers}


def _copy(entry: Entry, target: str) -> Callable[[State, Head], None]:
    write, name, site = compile_target(target, entry.site), entry.field, entry.site

    def copy(state: State, head: Head) -> None:
        headers = map_at(head, "headers")
        if "status" not in head:
            message = "The answer of an earlier call was reused, and its status and headers were not kept"
            state.host.warn("no-value", site, message, "Read them in the Dictionary that makes the first call.")
        elif (value := headers if name == EVERY_HEADER else headers.get(name) if name else head["status"]) is not None:
            write(state, value)

    return copy

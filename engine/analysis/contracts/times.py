"""What a new version of a graph changes in its deadline, its wake-ups and when it answers."""

from collections.abc import Iterator

from engine.language.model import Graph
from engine.language.preference import RESPOND_ASYNC, responds_async
from engine.language.timing import DEADLINE, WAKE_AFTER, duration_ms, duration_text, waking_nodes
from engine.runtime.deadlines import DEFAULT_TTL_MS


def time_changes(before: Graph, after: Graph) -> Iterator[dict[str, str]]:
    """In the form of changes to its effects. The nodes of `before` have their new names."""
    if (old := _deadline(before)) != (new := _deadline(after)):
        yield _change("changed", "deadline", new, f"A run had {old}, and now has {new}")
    if responds_async(after) and not responds_async(before):
        text = "HTTP callers now get 202 and a run_id in place of its answer, and it runs in the background"
        yield _change("added", "background", RESPOND_ASYNC, text)
    elif responds_async(before) and not responds_async(after):
        text = "HTTP callers now wait for its answer, and a crash loses the run"
        yield _change("removed", "background", RESPOND_ASYNC, text)
    was, now = ({alias: each.node(alias).text(WAKE_AFTER) for alias in waking_nodes(each)} for each in (before, after))
    for alias in sorted(was.keys() | now.keys()):
        if alias not in now:
            yield _change("removed", "wake-up", alias, f"It no longer wakes at {alias}, not even those that wait there")
        elif alias not in was:
            text = f"It now wakes itself after {now[alias]} at {alias}, from the next pause there"
            yield _change("added", "wake-up", alias, text)
        elif was[alias] != now[alias]:
            text = f"It woke after {was[alias]} at {alias}, and from the next pause there wakes after {now[alias]}"
            yield _change("changed", "wake-up", alias, text)


def _deadline(graph: Graph) -> str:
    """A setting is left as it is written."""
    written = graph.root_text(DEADLINE)
    return written if "${" in written else duration_text(duration_ms(written) or DEFAULT_TTL_MS)


def _change(change: str, kind: str, name: str, text: str) -> dict[str, str]:
    return {"change": change, "kind": kind, "name": name, "text": text}

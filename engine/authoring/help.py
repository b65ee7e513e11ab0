"""The catalog's pages, with its example graphs shown as scripts."""

from pathlib import Path

import catalog
from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.language.graph.file_format import read_graph
from engine.language.graph.script_format import to_script


def help_text(topic: str) -> str:
    """With no topic, the authoring guide."""
    if not topic.strip():
        return catalog.guide()
    text = catalog.topic_text(topic, _as_script)
    if text is None:
        near = catalog.nearest_topics(topic)
        fix = f"The nearest topics are {', '.join(near)}." if near else "`help topics` lists them all."
        raise Problem("unknown-topic", f"There is no help topic '{clip(topic)}'", fix, nearest=near)
    return text


def _as_script(path: Path) -> str:
    return to_script(read_graph(path.read_bytes(), path.name, Limits()))[0]

"""The catalog's files, each read once, when first asked for. Callers share the results and must not change them."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal

HOME = Path(__file__).parent
EXAMPLES = HOME / "examples"

Entry = dict[str, Any]
DataName = Literal["commands", "skills", "plugins", "checks", "examples"]


@cache
def data(name: DataName) -> dict[str, Any]:
    """A whole JSON file: `{"version": 1, name: [entry, ...]}`."""
    document: dict[str, Any] = json.loads(_read(HOME / f"{name}.json"))
    return document


def entries(name: DataName) -> list[Entry]:
    found: list[Entry] = data(name)[name]
    return found


def guide() -> str:
    """The authoring guide: what `help` gives with no topic."""
    return _read(HOME / "guide.md")


@cache
def articles() -> dict[str, str]:
    """The Markdown topics by name."""
    return {path.stem: _read(path) for path in sorted((HOME / "topics").glob("*.md"))}


def walkthrough(example_id: str) -> str:
    return _read(EXAMPLES / "walkthroughs" / f"{example_id}.md")


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")

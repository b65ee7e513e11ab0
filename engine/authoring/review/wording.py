"""A review in words: for a terminal, and as Markdown for a pull request. Both are made from its masked JSON."""

import re
from collections.abc import Iterator
from typing import Any

from engine.authoring.pictures import to_mermaid
from engine.authoring.review.comparison import Review
from engine.base.errors import clip
from engine.language.graph.differences import as_patch

_MOST_ROWS = 2_000
_MOST_ROWS_IN_MARKDOWN = 300  # a comment on a pull request holds 65,536 characters
_MOST_ITEMS_IN_MARKDOWN = 30
_MOST_NODES_DRAWN = 100


def as_text(review: Review) -> str:
    data = review.to_json()
    lines = [f"{data['graph_id']}: {' '.join(data['summary'])}", *(f"  {row}" for row in as_patch(data, _MOST_ROWS))]
    for title, items in _sections(data):
        lines += [f"{title}:", *(f"  {item}" for item in items)]
    return "\n".join(lines)


def as_markdown(review: Review) -> str:
    """Whatever a graph or a caller wrote stands in a fenced block, where it can be no link, mention or markup."""
    data = review.to_json()
    parts = [f"## `{data['graph_id']}`", re.sub(r"[\\`*_\[\]<>@#&~|]", r"\\\g<0>", " ".join(data["summary"]))]
    if not data["changed"]:
        return "\n\n".join(parts)
    overlay, workspace = review.overlay(), review.workspace
    if len(overlay.nodes) <= _MOST_NODES_DRAWN:
        changes: dict[str | tuple[str, str], str] = {
            each.alias.lower(): each.change for each in review.differences.nodes
        }
        changes |= {each.keys: each.to_json()["change"] for each in review.differences.connections}
        chart = to_mermaid(overlay, workspace.masker.text, workspace.config.dialect, changes)
        parts.append(_fenced("mermaid", chart.splitlines()))
    parts.append(_fenced("diff", as_patch(data, _MOST_ROWS_IN_MARKDOWN)))
    for title, items in _sections(data):
        more = len(items) - _MOST_ITEMS_IN_MARKDOWN
        shown = items[:_MOST_ITEMS_IN_MARKDOWN] + ([f"… and {more} more"] if more > 0 else [])
        parts += [f"### {title}", _fenced("text", shown)]
    return "\n\n".join(parts)


def _sections(data: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    answers, cases = data["answers"], data.get("tests", {}).get("cases", ())
    sections = {
        "Contract": [each["text"] for each in data["contract"]],
        "Effects": [each["text"] for each in data["effects"]],
        "Answers that change": [f"{each['text']} ({each['kind']} {each['name']})" for each in answers["changed"]],
        "Could not be played": [f"{each['kind']} {each['name']}: {each['reason']}" for each in answers["not_played"]],
        "Changed lines that no play reached": [
            f"{each['node']}: {clip(each['line'], 300)}" for each in answers["unreached"]
        ],
        "Saved tests that fail": [f"{each['name']}: {each['reasons'][0]}" for each in cases if not each["passed"]],
        "Callers that break": [
            f"{each['graph_id']}: {text}" for each in data["broken_callers"] for text in each["reasons"]
        ],
        "Deploying": [data["deploying"]] if "deploying" in data else [],
    }
    return ((title, items) for title, items in sections.items() if items)


def _fenced(language: str, lines: list[str]) -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"

"""Reviewing a change, and the versions of a deployed graph."""

from engine.authoring.review.comparison import Review, Side, compare
from engine.authoring.review.drafts import review_draft
from engine.authoring.review.wording import as_markdown, as_text
from engine.runs.comparing.callers import problems_as_caller
from engine.workspace.graphs import undeployed_program
from engine.workspace.versions import versions_of

__all__ = [
    "Review",
    "Side",
    "as_markdown",
    "as_text",
    "compare",
    "problems_as_caller",
    "review_draft",
    "undeployed_program",
    "versions_of",
]

"""Answering Mercury's calls to our functions."""

from engine.runs.events import answer_event
from engine.workspace.adapters.envelope import CONTENT_TYPE

__all__ = ["CONTENT_TYPE", "answer_event"]

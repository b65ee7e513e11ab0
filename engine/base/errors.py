"""What goes wrong through no fault of ours. Any other exception that escapes the engine is a bug."""

from __future__ import annotations

from typing import Any, NamedTuple, Self


class Site(NamedTuple):
    """Where in a graph something is written: the node, and the line as its author typed it."""

    node: str
    line: str = ""


class Problem(Exception):
    """A refusal or a failure, with what an author needs to mend it.

    `code` is a checker code wherever one fits. `details` holds JSON that replies show beside the message.
    """

    def __init__(
        self,
        code: str,
        message: str,
        fix: str = "",
        *,
        node: str | None = None,
        line: str | None = None,
        status: int = 400,
        **details: Any,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.fix = fix
        self.node = node
        self.line = line
        self.status = status
        self.details = details

    def at(self, site: Site) -> Self:
        """Give the problem a node and a line, unless code closer to the cause already has."""
        if self.node is None:
            self.node = site.node
        if self.line is None and site.line:
            self.line = site.line
        return self

    def again(self) -> Problem:
        """A copy to raise later: a stored exception would gather one traceback for each run."""
        return Problem(
            self.code, self.message, self.fix, node=self.node, line=self.line, status=self.status, **self.details
        )

    def to_json(self) -> dict[str, Any]:
        fields = {"code": self.code, "error": self.message, "node": self.node, "line": self.line, "fix": self.fix}
        return {key: value for key, value in fields.items() if value} | self.details

    def __str__(self) -> str:
        place = f"Node {self.node}: " if self.node else ""
        line = f" (in: {clip(self.line, 300)})" if self.line else ""
        fix = f" Fix: {self.fix}" if self.fix else ""
        if ":\n" in self.message and not line:  # it ends in quoted lines, which a full stop would falsify
            return f"{place}{self.message}\n{fix.lstrip()}".rstrip("\n")
        sentence = self.message.rstrip(".") + line
        return f"{place}{sentence}{'' if sentence.endswith('?') else '.'}{fix}"


def clip(text: str, length: int = 80) -> str:
    """Users' text, short enough to quote in a message."""
    return text if len(text) <= length else f"{text[:length]}… ({len(text)} characters)"

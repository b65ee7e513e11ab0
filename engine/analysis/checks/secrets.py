"""Recognising a credential written into a line. It goes by the text, so that a line that does not parse is covered."""

import re

MASK = "***"

_HEADER = re.compile(r"headers?\.[\w.-]{0,200}(?:authorization|key|token|secret|password|cookie)\s*\Z", re.IGNORECASE)
_OPENING = "text("


def secret_in(line: str) -> str:
    """The fixed text that the line sends in a credential header; empty if there is none."""
    start, end = _span(line)
    return line[start:end].strip()


def is_credential_header(name: str) -> bool:
    return _HEADER.search(f"header.{name}") is not None


def masked(line: str) -> str:
    start, end = _span(line)
    return line[:start] + MASK + line[end:] if start < end else line


def _span(line: str) -> tuple[int, int]:
    opening = line.find(_OPENING)
    if opening < 0:
        return 0, 0
    start, end = opening + len(_OPENING), line.rfind(")")
    if end < start or "{" in line[start:end] or "f:" in line[:opening] or not _HEADER.search(line, end):
        return 0, 0
    return start, end

"""Ranges as text, `low..high`, which hold low ≤ value < high."""

from decimal import Decimal
from typing import Literal, NamedTuple

from engine.base.errors import clip
from engine.language.decimals import canonical
from engine.language.memo import parsed_once

Kind = Literal["a number", "quoted text", "bare text"]

_QUOTES = ("'", '"')


class Bound(NamedTuple):
    kind: Kind
    text: str  # as written, without its quotes
    value: Decimal | str  # what is compared


class Range(NamedTuple):
    kind: Kind
    low: Bound | None
    high: Bound | None

    def holds(self, value: Decimal | str) -> bool:
        """The value must be of the range's kind."""
        return not (self.low and _below(value, self.low.value)) and (not self.high or _below(value, self.high.value))


@parsed_once
def parse_range(text: str) -> Range:
    """Raises ValueError with a clause that says what is wrong."""
    text = text.strip()
    if text.startswith(("[", "{")):
        raise ValueError("it starts with a bracket")
    low, rest = _first_bound(text)
    if not rest.startswith(".."):
        raise ValueError("it has text after a closing quote" if ".." in rest else "it has no ..")
    high, rest = _first_bound(rest[2:].lstrip())
    if rest:
        raise ValueError("it has a second .." if rest.startswith("..") else "it has text after a closing quote")
    if (low and low.kind == "bare text" and low.text.endswith((">", "="))) or (
        high and high.kind == "bare text" and high.text.startswith((".", "<", "="))
    ):
        raise ValueError("nothing but spaces may stand beside its ..")
    either = low or high
    if either is None:
        raise ValueError("it has no bound")
    if low and high and low.kind != high.kind:
        raise ValueError(f"{clip(low.text)} is {low.kind} and {clip(high.text)} is {high.kind}")
    if low and high and not _below(low.value, high.value):
        raise ValueError("its low bound is not below its high one")
    return Range(either.kind, low, high)


def _first_bound(text: str) -> tuple[Bound | None, str]:
    """The bound that the text starts with, and what follows it."""
    if text.startswith(_QUOTES):
        inside, closed, rest = text[1:].partition(text[0])
        if not (closed and inside):
            raise ValueError("a quoted bound is empty" if closed else "a quote is not closed")
        return Bound("quoted text", inside, inside), rest.lstrip()
    written, dots, rest = text.partition("..")
    written = written.rstrip()
    number = canonical(written)
    bound = Bound("bare text", written, written.lower()) if number is None else Bound("a number", written, number)
    return bound if written else None, dots + rest


def _below(left: Decimal | str, right: Decimal | str) -> bool:
    return left < right  # type: ignore[operator]  # both are of one kind

"""Saying why a query cannot be read, in an author's words and with the fix."""

from engine.base.errors import clip
from engine.language.jsonpath.lexemes import Lexeme

SYNTAX_FIX = "Write it as in $.input.body.items[?(@.price > 5 && @.sku != 'a')].sku."
FUNCTIONS_FIX = "A filter can use length, count, value, match and search, as in [?length(@.tags) > 1]."
_COMPUTE_FIX = "Select with the query, then work on the result with a plugin or a graph.math node."
_SYMBOLS = {
    "=": ("= is not a standard comparison", "Write ==."),
    "=~": ("matching a regular expression with =~ is not supported", "Write match(@.sku, 'a.*') or search(…)."),
    "`": ("operators in backquotes are not supported", _COMPUTE_FIX),
    "|": ("| is not supported", "Use || in a filter, or ['a','b'] to select several names."),
    "&": ("& is not supported", "Use && in a filter."),
    **dict.fromkeys("+-*/%\\", ("arithmetic and sorting are not supported", _COMPUTE_FIX)),
}


class Unreadable(Exception):
    def __init__(self, reason: str, fix: str = SYNTAX_FIX) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix


def syntax_mistake(lexemes: list[Lexeme], at: int) -> Unreadable:
    """`at` is the index of the lexeme at which the parser stopped, which is past the last if the text ran out."""
    before = lexemes[at - 1] if at else None
    if before and before[0] in ("'", '"'):
        return Unreadable("a quote is not closed", "Close it, and write a quote inside it as \\'.")
    if before and before[0] == ".":
        return Unreadable("a dot must be followed by a name or *", "Write .name, ..name or ['any name'].")
    if at == len(lexemes):
        return Unreadable("it ends too soon", "Close every bracket.")
    culprit = lexemes[at]
    text, place = culprit[0], f"is unexpected at character {culprit.start() + 1}"
    if text in _SYMBOLS:
        return Unreadable(*_SYMBOLS[text])
    if text == "(" and before and before.lastgroup == "member":
        return Unreadable(f"a function such as {clip(before[0].lstrip('.'))}() cannot follow a dot", FUNCTIONS_FIX)
    if culprit.lastgroup == "member":
        name = clip(text.lstrip("."))
        index = f", or [{name}] for an index" if name.isdigit() else ""
        return Unreadable(f"the name {name} cannot follow a dot here", f"Write ['{name}'] for a key{index}.")
    if culprit.lastgroup == "string" and "\\" in text:
        return Unreadable(f"{clip(text)} has an unknown escape, or {place}", "Write a backslash as \\\\.")
    if culprit.lastgroup in ("string", "word"):
        fix = f"{SYNTAX_FIX} A {{variable}} in a filter gets its quotes by itself."
        return Unreadable(f"{clip(text)} {place}", fix)
    return Unreadable(f"'{clip(text)}' {place}")

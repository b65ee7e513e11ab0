"""A query's text as tokens for jsonpath-ng's grammar.

Its own lexer cannot read `.größe`, `.where` or `1e3`, reads `\\n` as `n`, and admits operators that the RFC lacks.
This one hands over every name in bracket form and every literal as a `Literal`, and refuses the extensions by name.
"""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.errors import clip
from engine.base.values import Value, scrub
from engine.language.jsonpath.query import Literal

_NAME_CHARACTER = r"[A-Za-z0-9_\-\x80-\U0010ffff]"
_LEXEME = re.compile(
    rf"""
      (?P<space>[ \t\r\n]+)
    | (?P<member>\.\.?(?:\*|{_NAME_CHARACTER}+))
    | (?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
    | (?P<number>-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)
    | (?P<word>(?!-){_NAME_CHARACTER}+)
    | (?P<symbol>\.\.(?=\[)|=~|[=!<>]=|&&|\|\||.)
    """,
    re.VERBOSE | re.DOTALL,
)
_INDEX = re.compile(r"0|-?[1-9][0-9]{0,15}")
_WHOLE = re.compile(r"-?[0-9]{1,19}")
_QUOTE_OR_ESCAPE = re.compile(r'\\.|"', re.DOTALL)
_AS_JSON = {"\\'": "'", '"': '\\"'}
_KEYWORDS = {"true": True, "false": False, "null": None}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "=")
_TOKEN_TYPES = {"..": "DOUBLEDOT", "&&": "AND", "||": "OR"} | dict.fromkeys(_COMPARISONS, "FILTER_OP")
_BEFORE_OPERAND = ("?", "(", "!", "AND", "OR", "FILTER_OP")
_AFTER_PATH = ("$", "@", "]", "DOUBLEDOT")

SYNTAX_FIX = "Write it as in $.input.body.items[?(@.price > 5 && @.sku != 'a')].sku."
_COMPUTE_FIX = "Select with the query, then work on the result with a plugin or a graph.math node."
MIXED_UNION = ("a union that is not all names or all indexes is not supported", "Use one query for each part.")
_EXTENSIONS = {
    "=~": ("matching a regular expression with =~ is not supported", _COMPUTE_FIX),
    "`": ("operators in backquotes are not supported", _COMPUTE_FIX),
    "|": ("| is not supported", "Use || in a filter, or ['a','b'] to select several names."),
    "&": ("& is not supported", "Use && in a filter."),
    ".": ("a dot must be followed by a name or *", "Write .name, ..name or ['any name']."),
    **dict.fromkeys("'\"", ("a quote is not closed", "Close it, and write a quote inside it as \\'.")),
    **dict.fromkeys("+-*/%\\", ("arithmetic and sorting are not supported", _COMPUTE_FIX)),
}


class Unreadable(Exception):
    def __init__(self, reason: str, fix: str = SYNTAX_FIX) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix


@dataclass
class Token:
    """What the grammar's parser reads. It adds attributes of its own, so there are no slots."""

    type: str
    value: Value
    text: str
    col: int
    quoted: bool = True  # or jsonpath-ng would warn of an unquoted word


class Scanned(NamedTuple):
    tokens: list[Token]
    depth: int
    leniency: str | None  # the first thing that Mercury would not accept


def tokenize(query: str) -> Scanned:
    if not query.startswith("$"):
        raise Unreadable("it must start with $")
    return _Scanner().scan(query)


def unexpected(text: str, column: int) -> Unreadable:
    if text[0] in "'\"" or text[0].isalpha():
        fix = f"{SYNTAX_FIX} A {{variable}} in a filter gets its quotes by itself."
        return Unreadable(f"{clip(text)} is unexpected at character {column}", fix)
    return Unreadable(f"'{clip(text)}' is unexpected at character {column}")


class _Scanner:
    def __init__(self) -> None:
        self.tokens: list[Token] = []
        self.inside: list[str] = []  # `[` for each open selection, `?` for a filter, `(` for a group
        self.leniency: str | None = None
        self.text = ""
        self.column = 0

    def scan(self, query: str) -> Scanned:
        depth = 0
        for lexeme in _LEXEME.finditer(query):
            self.text, self.column = lexeme[0], lexeme.start() + 1
            if lexeme.lastgroup in ("member", "word") and query.startswith("(", lexeme.end()):
                raise Unreadable(f"functions such as {clip(self.text.lstrip('.'))}() are not supported", _COMPUTE_FIX)
            match lexeme.lastgroup:
                case "member":
                    self.member()
                case "string":
                    self.name_or_literal(_unquote(self.text))
                case "number":
                    self.number()
                case "word":
                    self.word()
                case "symbol":
                    self.symbol()
            depth = max(depth, len(self.inside))
        return Scanned(self.tokens, depth, self.leniency)

    @property
    def previous(self) -> str:
        return self.tokens[-1].type if self.tokens else ""

    @property
    def place(self) -> str:
        return self.inside[-1] if self.inside else ""

    def emit(self, kind: str, value: Value = None) -> None:
        self.tokens.append(Token(kind, kind if value is None else value, self.text, self.column))

    def require(self, fits: bool) -> None:
        if not fits:
            raise unexpected(self.text, self.column)

    def member(self) -> None:
        self.require(self.previous in _AFTER_PATH)
        name = self.text.lstrip(".")
        if ("-" in name and self.inside) or ("-" not in name and name[0] in "0123456789"):
            fix = f"Write ['{clip(name)}'] for a key" + (
                f", or [{clip(name)}] for an index." if name.isdigit() else "."
            )
            raise Unreadable(f"the name {clip(name)} cannot follow a dot here", fix)
        if self.text.startswith(".."):
            self.emit("DOUBLEDOT", "..")
        self.select(name if name != "*" else None)

    def select(self, name: str | None) -> None:
        self.emit("[")
        self.emit("*" if name is None else "ID", name)
        self.emit("]")

    def name_or_literal(self, value: Value) -> None:
        self.require(self.place == "[" or self.previous in _BEFORE_OPERAND)
        self.emit("ID", value if self.place == "[" else Literal(value))

    def number(self) -> None:
        if self.place == "[":
            self.require(_INDEX.fullmatch(self.text) is not None)
            self.emit("NUMBER", int(self.text))
        else:
            self.name_or_literal(int(self.text) if _WHOLE.fullmatch(self.text) else float(self.text))

    def word(self) -> None:
        word, portable = self.text, f"'{clip(self.text)}'"
        if self.place != "[" and word in _KEYWORDS:
            self.name_or_literal(_KEYWORDS[word])
            return
        if self.place == "[" or self.previous == "FILTER_OP":
            self.name_or_literal(word)
        else:
            self.require(self.previous in _BEFORE_OPERAND)
            self.emit("@")
            self.select(word)
            portable = f"@[{portable}]"
        self.tolerate(f"Mercury does not accept the unquoted word {clip(word)}: write {portable}.")

    def symbol(self) -> None:
        symbol = self.text
        if symbol in _EXTENSIONS and not (symbol == "*" and self.place == "[" and self.previous in ("[", ",")):
            raise Unreadable(*_EXTENSIONS[symbol])
        if symbol == "," and self.place == "?":
            raise Unreadable(*MIXED_UNION)
        self.require(self.fits(symbol))
        if symbol in ("[", "("):
            self.inside.append(symbol)
        elif symbol in ("]", ")"):
            self.inside.pop()
        elif symbol == "?":
            self.inside[-1] = "?"
        elif symbol == "=":
            self.tolerate("Mercury does not accept = in a filter: write ==.")
        self.emit(_TOKEN_TYPES.get(symbol, symbol), "==" if symbol == "=" else symbol)

    def fits(self, symbol: str) -> bool:
        """Rules out only what the grammar would wrongly accept; it finds the other mistakes itself."""
        if symbol in ("[", ".."):
            return self.previous in _AFTER_PATH
        if symbol in ("$", "@", "(", "!"):
            return not self.tokens or self.previous in _BEFORE_OPERAND
        if symbol in _COMPARISONS:
            return self.previous != ")"
        if symbol == "]":
            return self.place in ("[", "?")
        if symbol in (",", ":", "?"):
            return self.place == "["
        return self.place == "(" if symbol == ")" else symbol in ("*", "&&", "||")

    def tolerate(self, sentence: str) -> None:
        self.leniency = self.leniency or sentence


def _unquote(string: str) -> str:
    body = _QUOTE_OR_ESCAPE.sub(lambda mark: _AS_JSON.get(mark[0], mark[0]), string[1:-1])
    try:
        return scrub(json.loads(f'"{body}"', strict=False))
    except ValueError:
        raise Unreadable(f"{clip(string)} has an unknown escape", "Write a backslash as \\\\.") from None

"""Python code without three single quotes in a row, which would end its value in a script."""

import ast
import io
import tokenize
import warnings
from itertools import accumulate

from engine.language.python_code import syntax_tree

_SINGLE, _DOUBLE = "'" * 3, '"' * 3


def with_other_quotes(code: str) -> str | None:
    """The same program, spelt another way. None if no such spelling is found."""
    if (meaning := _meaning(code)) is None:
        return None
    line_starts = [0, *accumulate(len(line) + 1 for line in code.split("\n"))]
    pieces, done = list[str](), 0
    try:
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if _SINGLE in token.string:
                start, end = (line_starts[row - 1] + column for row, column in (token.start, token.end))
                pieces += code[done:start], _respelt(token)
                done = end
    except (tokenize.TokenError, SyntaxError):
        return None
    respelt = "".join([*pieces, code[done:]])
    return respelt if _SINGLE not in respelt and _meaning(respelt) == meaning else None


def _respelt(token: tokenize.TokenInfo) -> str:
    swapped = token.string.replace(_SINGLE, _DOUBLE)
    if token.type != tokenize.STRING or _meaning(swapped) == _meaning(token.string):
        return swapped
    try:
        with warnings.catch_warnings(action="ignore"):
            return repr(ast.literal_eval(token.string)).replace(_SINGLE, r"\'\'\'")
    except (ValueError, SyntaxError):  # an f-string
        return token.string


def _meaning(code: str) -> str | None:
    try:
        return ast.dump(tree) if (tree := syntax_tree(code)) else None
    except RecursionError:
        return None

"""The code of a Python step: telling it from plain data, and reading how its function is called.

Nothing here runs the code. The sandbox speaks a newer Python than this process may, so only the sandbox can say that
code has a syntax error. Code that we cannot parse is just code that we know less about.
"""

from __future__ import annotations

import ast
import re
import warnings
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.values import Value
from engine.language.model import TASK

CODE_PROPERTY = "python"
FUNCTION = "run"
# The sandbox can call these, but cannot pass one as a value.
BUILT_IN_METHODS = frozenset({*dir(dict), *dir(list), *dir(set), *dir(str)})

Function = ast.FunctionDef | ast.AsyncFunctionDef

_DEFINES_RUN = re.compile(r"^[ \t]*(?:async[ \t]+)?def[ \t]+run\b", re.M)
_LOOKS_LIKE_CODE = re.compile(r"\b(?:def|return|lambda|import|body)\b")
_RUN_HEADER = re.compile(r"^(?:async[ \t]+)?def[ \t]+run\b(?s:.){0,2000}?\)[^():\n]*:", re.M)
_ONE_LINE_F_STRING = re.compile(
    r"""
    \b(?:rf|fr?)(?P<quote>["'])(?!(?P=quote))
    (?P<content>(?: \\. | \{\{ | \{(?:[^{}\n]|\{[^{}\n]*+\})*+\} | (?!(?P=quote))[^\\{\n] )*+)
    (?P=quote)
    """,
    re.I | re.X,
)


class Signature(NamedTuple):
    """How `run` is called. As for a workspace task, both parameters are optional and the body's may have any name."""

    body: str | None = None
    body_by_name: bool = False
    takes_headers: bool = False
    is_async: bool = False


class PythonStep(NamedTuple):
    name: str
    code: str
    signature: Signature | None  # None if the code has no `run` at its top level


class Objection(NamedTuple):
    """An exception that the sandbox raised when the checker asked it about some code."""

    kind: str
    message: str
    line: int


def step_code(properties: dict[str, Value]) -> str | None:
    """The code, if these are the properties of a Python step.

    Graphs may hold a property named `python` as data, such as a version. It is code only on a graph.task node, and
    only if it defines `run`.
    """
    text = properties.get(CODE_PROPERTY)
    is_code = type(text) is str and properties.get("skill") == TASK and _DEFINES_RUN.search(text)
    return text if is_code else None


def without_code(properties: dict[str, Value]) -> dict[str, Value]:
    """The properties that are data: those that have `${…}` filled in, and that a run can read."""
    if step_code(properties) is None:
        return properties
    return {key: value for key, value in properties.items() if key != CODE_PROPERTY}


def is_code_without_run(properties: dict[str, Value]) -> bool:
    """For a graph.task node that is no Python step: whether its author seems to have meant it as one."""
    text = properties.get(CODE_PROPERTY)
    return type(text) is str and _LOOKS_LIKE_CODE.search(text) is not None


def no_run() -> Problem:
    fix = "Define it at the left margin, as def run(body):"
    return Problem("python-no-run", "The Python code has no function named run", fix)


def name_taken(name: str, status: int = 400) -> Problem:
    message = f"The node has Python code, but '{clip(name)}' is already a task, so neither is run"
    fix = "Give the step a task name of its own. To call the task instead, remove or rename the property python."
    return Problem("python-name-taken", message, fix, line=f"task={name}", status=status)


def line_of(code: str, number: int) -> str:
    """The line with this number, counted from 1, without its indentation."""
    return "".join(code.split("\n")[number - 1 : number]).strip()


def syntax_tree(code: str) -> ast.Module | None:
    """None if this process cannot parse the code."""
    return _parsed(code) or _parsed(_ONE_LINE_F_STRING.sub(_older_f_string, code))


def run_function(tree: ast.Module) -> Function | None:
    return next((each for each in reversed(tree.body) if isinstance(each, Function) and each.name == FUNCTION), None)


def signature_of(code: str) -> Signature | None:
    """None if the code defines no `run` at its top level."""
    tree = syntax_tree(code)
    if tree is None and (header := _RUN_HEADER.search(code)):
        tree = _parsed(f"{header[0]} pass")
    function = run_function(tree) if tree else None
    return None if function is None else signature(function)


def signature(function: Function) -> Signature:
    given = function.args
    nameable = [each.arg for each in (*given.args, *given.kwonlyargs)]
    names = [each.arg for each in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs) if each]
    body = "body" if "body" in names else next((name for name in names if name != "headers"), None)
    return Signature(body, body in nameable, "headers" in nameable, isinstance(function, ast.AsyncFunctionDef))


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as "\d" in a string that is not raw
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _older_f_string(match: re.Match[str]) -> str:
    """Before Python 3.12, the braces of an f-string could hold neither its own quote nor a backslash."""
    content = re.sub(r"\\.", " ", match["content"])
    return f"f{match['quote'] * 3} {content} {match['quote'] * 3}"

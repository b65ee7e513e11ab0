"""One expression evaluated by itself, with no graph around it."""

import re
from types import SimpleNamespace

from engine.base.errors import Site
from engine.base.limits import Limits
from engine.language.dialects import MERCURY_4_12
from engine.language.expressions import parse_expression
from engine.language.state import State
from engine.runtime.compile.expressions import compile_expression


def evaluate(statement, values=None, dialect=MERCURY_4_12, places=6):
    """The value of `keyword: expression`, and the codes of its warnings. `{a}` stands for `{model.a}`."""
    keyword, _, text = statement.partition(": ")
    expression = parse_expression(re.sub(r"\{(\w+)\}", r"{model.\1}", text), Limits(), dialect, keyword)
    warnings = []
    host = SimpleNamespace(warn=lambda code, *_: warnings.append(code), missing=lambda *_: None)
    state = State({"model": values or {}}, Limits(), host)
    return compile_expression(expression, Site("node"), keyword, places)(state), warnings

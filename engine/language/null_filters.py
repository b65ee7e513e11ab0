"""A filter that compares a field with null. A request or an answer has lost its null entries by then."""

import re
from typing import NamedTuple

from engine.base.errors import clip

_FIELD = r"""@(?:\.[\w-]+|\[\d+\])*(?:\.[\w-]+|\['[^']*'\]|\["[^"]*"\])"""
_STRING_OR_TEST = re.compile(
    rf"""(?P<left>{_FIELD})\s*(?P<operator>[=!]=)\s*null\b|\bnull\s*(?P<reversed>[=!]=)\s*(?P<right>{_FIELD})"""
    r"""|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
)
_FROM_OUTSIDE = re.compile(r"\$\.(?:input|response|result)\b")


class NullTest(NamedTuple):
    written: str
    instead: str
    message: str
    is_from_outside: bool  # else the data may come from f:json, which keeps nulls

    @property
    def fix(self) -> str:
        return f"Test whether the field is there: write {clip(self.instead)}."


def null_test(query: str) -> NullTest | None:
    for match in _STRING_OR_TEST.finditer(query) if "null" in query else ():
        field = match["left"] or match["right"]
        if field and not _tests_presence(query, field):
            equals = (match["operator"] or match["reversed"]) == "=="
            message = (
                f"{clip(match[0])} is {'never' if equals else 'always'} true: null entries are dropped from "
                "requests and answers, and an absent field does not equal null"
            )
            return NullTest(match[0], f"!{field}" if equals else field, message, bool(_FROM_OUTSIDE.match(query)))
    return None


def _tests_presence(query: str, field: str) -> bool:
    return bool(re.search(rf"(?:[?(!]|&&|\|\|)\s*{re.escape(field)}\s*(?:[)\]]|&&|\|\|)", query))

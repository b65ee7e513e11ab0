"""Braces that belong to a regular expression in a query, as in `a{2}`, and that the language takes for a variable."""

import re

REASON = "braces in a source are a variable, even in a pattern"
FIX = "Keep the pattern in a property, such as pattern=… on root, and write $.root.pattern in place of the quoted text."

_PATTERN_ARGUMENT = re.compile(r"""(?:match|search)\([^'"()]*+('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_COUNT = re.compile(r"[0-9]+(?:,[0-9]*)?")


def is_part_of_pattern(key: str, line: str) -> bool:
    """Whether `{key}` is a count of repeats, or a Unicode class, in the pattern of a match() or search()."""
    spellings = [f"{{{key}}}"] if _COUNT.fullmatch(key) else [f"\\p{{{key}}}", f"\\P{{{key}}}"]
    if not any(spelling in line for spelling in spellings):
        return False
    return any(spelling in pattern for pattern in _PATTERN_ARGUMENT.findall(line) for spelling in spellings)

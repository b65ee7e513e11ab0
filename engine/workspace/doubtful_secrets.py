"""What to mask when minigraph.toml is too faulty to say which variables are secrets."""

import os
import re

from engine.base.values import scrub

_COMMENT_LINE = re.compile(r"^\s*#.*", re.M)
_WORD = re.compile(r"[A-Za-z_]\w+")
_NEVER_SECRET = frozenset({"HOME", "PATH", "PWD", "USER", "LANG", "SHELL", "TERM", "TMPDIR", "TEMP", "TMP"})
_SHORTEST = 4  # masking the 1 of DEBUG=1 would garble every reply


def variables_named_in(text: str) -> dict[str, str]:
    """The environment variables that the text mentions, with their values."""
    names = sorted(set(_WORD.findall(_COMMENT_LINE.sub("", text))) - _NEVER_SECRET)
    return {name: scrub(value) for name in names if len(value := os.environ.get(name, "")) >= _SHORTEST}

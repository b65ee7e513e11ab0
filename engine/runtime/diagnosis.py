"""Looking into the state to say why something had no value, or what a failing line saw."""

import json
import re
from itertools import islice
from typing import Any

from engine.base.errors import clip
from engine.base.previews import preview
from engine.base.suggest import nearest
from engine.base.values import Value, kind_of
from engine.language.paths import Step, find, parse_path, path_of

_KEYS_COMPARED = 500
_KEYS_SHOWN = 12
_VALUES_SHOWN = 12
_PATH_IN_TEXT = re.compile(r"(?<![\w.\]-])[\w-]+(?:\.(?:\w|-(?!>))+|\[[0-9]+\])+")
_DIGITS = re.compile(r"[0-9]+")
_LONGEST_SCANNED = 4_000


def explain_absence(root: dict[str, Value], text: str) -> tuple[str, list[str]]:
    """Why `text` reads as null, and the existing paths nearest to it, best first."""
    if text.startswith("$"):
        return "the query matches nothing", []
    if text.startswith(("map(", "file(", "classpath(")):
        return ("no such key is configured" if text.startswith("map(") else "the workspace has no such file"), []
    path = parse_path(text)
    if path is None or None in path.steps:
        return "it is not a valid path; use dots and [0], or [{model.i}] for a variable index", []
    here: Value = root
    depth = 0
    while depth < len(path.steps) and (inside := path_of(path.steps[depth]).find(here)) is not None:
        here, depth = inside, depth + 1
    if depth == len(path.steps):
        return "it has one now", []
    above, step = path_of(*path.steps[:depth]).text, path.steps[depth]
    if type(here) is list:
        return f"{above} is a list of {len(here)}", _in_list(here, above, path.steps[depth:])
    if type(here) is not dict:
        return f"{above} is {kind_of(here)}", [above]
    if dotted := _dotted_key(here, path.steps[depth:]):
        query = "$." + f"{above}[{json.dumps(dotted, ensure_ascii=False)}]".removeprefix(".")
        rest = path_of(*path.steps[depth:]).text.removeprefix(dotted)
        return f"a dot in a path goes one level down, so only a query reaches the key {clip(dotted)}", [query + rest]
    keys = [key for key, value in islice(here.items(), _KEYS_COMPARED) if value is not None]
    # person1 is a sibling of person2, not a misspelling of it.
    others = [key for key in keys if _DIGITS.sub("0", key) != _DIGITS.sub("0", str(step))]
    candidates = [path_of(*path.steps[:depth], key, *path.steps[depth + 1 :]) for key in nearest(str(step), others, 3)]
    near = [(each if each.find(root) is not None else path_of(*each.steps[: depth + 1])).text for each in candidates]
    near = [each for each in near if each != path.text and find(root, each) is not None]
    near += _moved(here, above, path_of(*path.steps[depth:]).text, keys)
    shown = ", ".join(map(clip, keys[:_KEYS_SHOWN])) + (", …" if len(keys) > _KEYS_SHOWN else "")
    return f"{above or 'the state'} {f'has {shown}' if keys else 'is empty'}", near


def values_named_in(line: str, root: dict[str, Value]) -> dict[str, Any]:
    """The state paths that a line reads, with what they hold now."""
    line = line[:_LONGEST_SCANNED]
    calculates = line.lstrip().upper().startswith(("COMPUTE:", "CONDITION:", "DECIMAL:"))
    read = line if calculates or "->" not in line else line.rpartition("->")[0]
    paths = dict.fromkeys(path for path in _PATH_IN_TEXT.findall(read) if re.split(r"[.\[]", path)[0] in root)
    return {path: preview(find(root, path)) for path in islice(paths, _VALUES_SHOWN)}


def _dotted_key(here: dict[str, Value], steps: tuple[Step, ...]) -> str | None:
    """The key that the next few steps spell together, as in ann@example.com."""
    spelt = (path_of(*steps[:count]).text for count in range(2, min(len(steps), _KEYS_SHOWN) + 1))
    return next((key for key in spelt if here.get(key) is not None), None)


def _in_list(items: list[Value], above: str, steps: tuple[Step, ...]) -> list[str]:
    """For a key that is read from a list. An index past the end is no misspelling."""
    if type(steps[0]) is not str or not items:
        return []
    index, rest = (int(steps[0]), steps[1:]) if _DIGITS.fullmatch(steps[0][:9]) and len(steps[0]) < 9 else (0, steps)
    inside = path_of(index, *rest)
    return [above + (inside.text if inside.find(items) is not None else "[0]")]


def _moved(here: dict[str, Value], above: str, rest: str, keys: list[str]) -> list[str]:
    """The same path one level further down: `input.name` for `input.body.name`."""
    found = [key for key in keys if type(here[key]) is dict and find(here[key], rest) is not None]
    return [f"{above}.{key}.{rest}".removeprefix(".") for key in found[:2]]

"""What each kind of constant makes of the text between its brackets."""

from collections.abc import Callable

from engine.base.values import Float32, Value, parse_structure
from engine.language.numbers import read_double, read_whole
from engine.language.state import State

CONSTANTS: dict[str, Callable[[str], Value]] = {
    "text": str,
    "int": lambda body: read_whole(body, 32),
    "long": read_whole,
    "double": read_double,
    "float": lambda body: Float32.nearest(read_double(body)),
    "boolean": lambda body: body.strip().lower() == "true",
}


def split_file_mode(body: str) -> tuple[str, str]:
    """`json:data/a.json` as its mode and its path."""
    mode, colon, path = body.partition(":")
    return (mode, path.strip()) if colon and mode in ("text", "json", "binary", "append") else ("binary", body)


def _file(state: State, body: str, from_root: bool = False) -> Value:
    mode, path = split_file_mode(body)
    raw = state.host.read_file(path.lstrip("/") if from_root else path)
    if raw is None or mode not in ("text", "json"):
        return raw
    text = raw.decode("utf-8", "replace")
    structure = parse_structure(text, state.limits) if mode == "json" else None
    return text if structure is None else structure


NEEDS_HOST: dict[str, Callable[[State, str], Value]] = {
    "map": lambda state, key: state.host.setting(key),
    "file": _file,
    "classpath": lambda state, body: _file(state, body, from_root=True),
}

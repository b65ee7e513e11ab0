"""Values in minigraph.toml that are the owner's alone, such as keys. They may name any environment variable."""

import os
import re
from collections.abc import Iterator, Mapping

from engine.base.errors import Problem
from engine.base.values import Value, scrub
from engine.language.settings import Lookup, fill_settings, setting_keys

_CREDENTIAL_NAME = re.compile(
    r"key|token|secret|passw|auth(?!or\b)|credential|cookie|(?<![a-z])(?:pat|pin|pass)\b", re.I
)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")
_SCHEME = re.compile(r"(?:bearer|basic|token) +(\S+)", re.I)
_WITHOUT_DEFAULT = re.compile(r"\$\{([^}:]*)\}")
UNSET = 503  # the status of the Problem for a variable that has no value
_SHORTEST_MASKED = 6  # masking a setting such as "1" or "debug" would garble every result


def required_names(text: str) -> list[str]:
    """Each `${NAME}` that has no default."""
    return [name.strip() for name in _WITHOUT_DEFAULT.findall(text)]


def filled(text: str, setting: Lookup, place: str) -> str:
    """Raises Problem (503) for a `${NAME}` with no value and no default. `place` is the key in minigraph.toml."""
    lookup = _or_environment(setting)
    for name in required_names(text):
        if lookup(name) is None:
            fix = f"Set the environment variable {name} for the process that runs minigraph-mcp, and restart it."
            raise Problem(
                "bad-config", f"{place} in minigraph.toml needs ${{{name}}}, which is not set", fix, status=UNSET
            )
    return fill_settings(text, lookup)


def filled_table(table: Mapping[str, str], setting: Lookup, place: str) -> dict[str, str]:
    return {name: filled(text, setting, f"{place}.{name}") for name, text in table.items()}


def is_credential(name: str, value: str) -> bool:
    """Whether an environment variable looks like one, by its name or by a password in its URL."""
    return len(value) >= _SHORTEST_MASKED and bool(_CREDENTIAL_NAME.search(name) or _PASSWORD_IN_URL.search(value))


def values_to_mask(written: Mapping[str, str], setting: Lookup, *, only_credentials: bool = False) -> dict[str, str]:
    """By label: each value, and each part of it that is a secret by itself. `written` is keyed by place."""
    lookup, found = _or_environment(setting), {}
    for place, text in written.items():
        value = fill_settings(text, lookup)
        names = [place.rpartition(".")[2], *setting_keys(text)]
        is_named_so = any(map(_CREDENTIAL_NAME.search, names)) or _SCHEME.fullmatch(value)
        if is_named_so or not only_credentials:
            found[place] = value
        for number, part in enumerate(_secret_parts(text, value, lookup), 1):
            found[f"{place}.{number}"] = part
    return {label: value for label, value in found.items() if len(value) >= _SHORTEST_MASKED}


def _secret_parts(text: str, value: str, lookup: Lookup) -> Iterator[str]:
    yield from _PASSWORD_IN_URL.findall(value)
    if after_scheme := _SCHEME.fullmatch(value):
        yield after_scheme[1]
    named = (lookup(name) for name in setting_keys(text) if _CREDENTIAL_NAME.search(name))
    yield from (part for part in named if type(part) is str)


def _or_environment(setting: Lookup) -> Lookup:
    def lookup(key: str) -> Value:
        value = setting(key)
        return (scrub(os.environ.get(key, "")) or None) if value is None else value

    return lookup

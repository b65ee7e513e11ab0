"""The entries of minigraph.toml that make a service elsewhere into tasks: remote functions, servers and a model."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.language.graph.effect_classes import EFFECTS
from engine.runtime.urls import split_url

T = TypeVar("T")

TOOL_PREFIX = "mcp."
MODEL_TASK = "llm.chat"
MODEL_URLS = {"anthropic": "https://api.anthropic.com/v1", "openai": "https://api.openai.com/v1"}
_SERVER_NAME = re.compile(r"[A-Za-z0-9_-]+")


class _BadEntry(Exception):
    """The entry is left out whole: half of one could call the wrong place, or offer more than was meant."""

    def __init__(self, key: str, message: str, fix: str) -> None:
        self.key, self.message, self.fix = key, message, fix


class RemoteEntry(NamedTuple):
    """A function under `[tasks]` that another engine runs."""

    url: str
    headers: dict[str, str]
    effect: str | None


class ServerEntry(NamedTuple):
    """`[mcp.NAME]`. It has a command or a url."""

    command: tuple[str, ...]
    env: dict[str, str]
    url: str
    headers: dict[str, str]
    tools: tuple[str, ...]  # patterns of those that authors may call
    effects: dict[str, str]  # by pattern

    @property
    def address(self) -> object:
        """What a running server cannot follow a change of."""
        return self.command, self.env, self.url, self.headers

    def offers(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in self.tools)

    def effect_of(self, tool: str) -> str | None:
        """What the owner says: of this very tool, else the strongest of the patterns that fit it."""
        fitting = (effect for pattern, effect in self.effects.items() if fnmatchcase(tool, pattern))
        return self.effects.get(tool) or max(fitting, key=EFFECTS.index, default=None)


class ModelEntry(NamedTuple):
    """`[llm]`"""

    api: str
    url: str
    model: str
    other_models: tuple[str, ...]
    key: str


class Services(NamedTuple):
    remotes: Mapping[str, RemoteEntry] = MappingProxyType({})
    servers: Mapping[str, ServerEntry] = MappingProxyType({})
    model: ModelEntry | None = None

    def offers_tool(self, task: str) -> bool:
        """Whether the task names a server, and a tool that authors may call if the server has it."""
        if not self.servers or not task.startswith(TOOL_PREFIX):
            return False
        name, tool = split_tool_task(task)
        return bool(tool) and name in self.servers and self.servers[name].offers(tool)

    def owner_values(self) -> dict[str, str]:
        """What authors may not see, as it is written, by its place in the file."""
        tables = {f"tasks.{name}.headers": entry.headers for name, entry in self.remotes.items()}
        for name, server in self.servers.items():
            tables |= {f"mcp.{name}.env": server.env, f"mcp.{name}.headers": server.headers}
        written = {f"{place}.{name}": text for place, table in tables.items() for name, text in table.items()}
        return written | ({"llm.key": self.model.key} if self.model and self.model.key else {})


def split_tool_task(task: str) -> tuple[str, str]:
    """The server and the tool that `mcp.SERVER.TOOL` names."""
    server, _, tool = task.removeprefix(TOOL_PREFIX).partition(".")
    return server, tool


def read_services(
    remotes: dict[str, Any], servers: dict[str, Any], model: Any, refuse: Callable[[str, str, str], None]
) -> Services:
    """From the tables as written. `refuse` is told the key, the fault and the fix of each entry that is left out."""

    def read_each(entries: dict[str, Any], read: Callable[[str, Any], T]) -> dict[str, T]:
        good = {}
        for name, written in entries.items():
            try:
                good[name] = read(name, written)
            except _BadEntry as bad:
                refuse(bad.key, bad.message, bad.fix)
        return good

    models = read_each({} if model is None else {"llm": model}, _read_model)
    return Services(read_each(remotes, _read_remote), read_each(servers, _read_server), models.get("llm"))


def _read_remote(name: str, written: Any) -> RemoteEntry:
    table = _Table(f"tasks.{name}", written, ("url", "headers", "effect"))
    return RemoteEntry(table.url(), table.text_table("headers"), table.effect("effect", table.get("effect")))


def _read_server(name: str, written: Any) -> ServerEntry:
    place = f"mcp.{name}"
    if not _SERVER_NAME.fullmatch(name):
        raise _BadEntry(place, f"{clip(name)} is not a server's name", "Use letters, digits, - and _.")
    table = _Table(place, written, ("command", "env", "url", "headers", "tools", "effects"))
    command = table.texts("command", '["npx", "-y", "a-server"]') or ()
    if bool(command) == ("url" in written):
        fix = 'Write command = ["PROGRAM", "ARGUMENT"] for a program, or url = "https://HOST/mcp".'
        raise _BadEntry(place, f"[{place}] needs either command or url", fix)
    stray, meant = ("headers", "env") if command else ("env", "headers")
    if stray in written:
        raise table.bad(stray, f"does not go with {'command' if command else 'url'}", f"Use {meant}.")
    tools = table.texts("tools", '["search", "get_*"]')
    effects = table.text_table("effects", '{ search = "read" }')
    for effect in effects.values():
        table.effect("effects", effect)
    url = "" if command else table.url()
    env, headers = table.text_table("env"), table.text_table("headers")
    return ServerEntry(command, env, url, headers, ("*",) if tools is None else tools, effects)


def _read_model(place: str, written: Any) -> ModelEntry:
    table = _Table(place, written, ("api", "url", "model", "other_models", "key"))
    api = table.get("api")
    if not isinstance(api, str) or api not in MODEL_URLS:
        raise table.bad("api", "must name an API", 'Write api = "anthropic", or "openai" for any compatible one.')
    url = table.url() if "url" in written else MODEL_URLS[api]
    # A model on the owner's own machine often needs no key.
    key = table.text("key", '"${API_KEY}"') if "key" in written or "url" not in written else ""
    others = table.texts("other_models", '["a-model"]') or ()
    return ModelEntry(api, url, table.text("model", '"NAME-OF-A-MODEL"'), others, key)


class _Table:
    """No value is quoted in a message, since any may hold a credential."""

    def __init__(self, place: str, written: Any, known: Collection[str]) -> None:
        if not isinstance(written, dict):
            raise _BadEntry(place, f"{place} is not a table", f"Write [{place}] on a line of its own, above its keys.")
        self._place = place
        self.get = written.get
        for key in written:
            if key not in known:
                fix = did_you_mean(key, known, f"Use one of: {', '.join(known)}.")
                raise _BadEntry(f"{place}.{key}", f"[{place}] has no key {clip(key)}", fix)

    def bad(self, key: str, fault: str, fix: str) -> _BadEntry:
        return _BadEntry(f"{self._place}.{key}", f"{self._place}.{key} {fault}", fix)

    def text(self, key: str, example: str) -> str:
        text = self.get(key, "")
        if not _is_text(text) or not text.strip():
            raise self.bad(key, "must be text that is not blank", f"Write {key} = {example}.")
        return str(text.strip())

    def texts(self, key: str, example: str) -> tuple[str, ...] | None:
        items = self.get(key)
        if items is not None and not (isinstance(items, list) and all(map(_is_text, items))):
            raise self.bad(key, "must be a list of texts", f"Write {key} = {example}.")
        return None if items is None else tuple(items)

    def text_table(self, key: str, example: str = '{ NAME = "${VARIABLE}" }') -> dict[str, str]:
        table = self.get(key, {})
        entries = dict(_dotted(table)) if isinstance(table, dict) else None
        if entries is None or not all(map(_is_text, (*entries, *entries.values()))):
            raise self.bad(key, "must be a table of texts", f"Write {key} = {example}, with each value in quotes.")
        return entries

    def url(self) -> str:
        url = self.text("url", '"https://HOST/PATH"')
        try:
            if "${" not in url:
                split_url(url)
        except Problem:
            fix = "Write http(s)://HOST[:PORT]/PATH, with no user name or password."
            raise self.bad("url", "is not an HTTP address", fix) from None
        return url

    def effect(self, key: str, effect: Any) -> str | None:
        if effect is None or effect in EFFECTS:
            return None if effect is None else str(effect)
        fix = did_you_mean(str(effect), EFFECTS, f"Use one of: {', '.join(EFFECTS)}.")
        raise self.bad(key, f"has the unknown effect {clip(str(effect))}", fix)


def _is_text(item: Any) -> bool:
    return isinstance(item, str) and "\0" not in item


def _dotted(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Entries by dotted key, so that a name with dots needs no quotes."""
    for key, item in table.items():
        if isinstance(item, dict):
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in _dotted(item))
        else:
            yield key, item

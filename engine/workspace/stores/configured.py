"""The store that minigraph.toml names just now."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from engine.workspace.config import Config, StoreKind
from engine.workspace.storage.database import Database
from engine.workspace.stores.sqlite import SqliteStore
from engine.workspace.stores.store import Store, store_failure

if TYPE_CHECKING:
    from engine.workspace.stores.postgres import PostgresStore
    from engine.workspace.stores.redis import RedisStore

_EXTRAS = {"Redis": "redis", "PostgreSQL": "server"}


class ConfiguredStore:
    def __init__(self, config: Callable[[], Config], database: Database) -> None:
        self._config = config
        self._sqlite = SqliteStore(database)
        self._shared: RedisStore | PostgresStore | None = None

    def current(self) -> Store:
        config = self._config()
        if config.store_in_doubt:
            reasons = "; ".join(problem.message for problem in config.problems)
            raise store_failure(f"It is unclear where workflows are stored. {reasons}", "Mend minigraph.toml.")
        if config.store_url is None:
            return self._sqlite
        if self._shared is None or self._shared.url != config.store_url:
            self._shared = self._open(config.store_kind, config.store_url)
        return self._shared

    def close(self) -> None:
        if self._shared:
            self._shared.disconnect()

    def _open(self, kind: StoreKind, url: str) -> RedisStore | PostgresStore:
        try:
            if kind == "PostgreSQL":
                from engine.workspace.stores.postgres import PostgresStore

                return PostgresStore(url)
            from engine.workspace.stores.redis import RedisStore

            return RedisStore(url, lambda: self._config().limits)
        except ImportError as error:
            # psycopg names no package when it finds no libpq.
            message = f"[store] url names {kind}, but the package {error.name or 'psycopg-binary'} is not installed"
            raise store_failure(message, f"Reinstall with the extra: minigraph-mcp[{_EXTRAS[kind]}].") from None

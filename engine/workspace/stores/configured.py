"""The store that minigraph.toml names just now."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from engine.workspace.config import Config
from engine.workspace.storage.database import Database
from engine.workspace.stores.sqlite import SqliteStore
from engine.workspace.stores.store import Store, store_failure

if TYPE_CHECKING:
    from engine.workspace.stores.redis import RedisStore


class ConfiguredStore:
    def __init__(self, config: Callable[[], Config], database: Database) -> None:
        self._config = config
        self._sqlite = SqliteStore(database)
        self._redis: RedisStore | None = None

    def current(self) -> Store:
        config = self._config()
        if config.store_in_doubt:
            reasons = "; ".join(problem.message for problem in config.problems)
            raise store_failure(f"It is unclear where workflows are stored. {reasons}", "Mend minigraph.toml.")
        if config.store_url is None:
            return self._sqlite
        if self._redis is None or self._redis.url != config.store_url:
            self._redis = self._open_redis(config.store_url)
        return self._redis

    def close(self) -> None:
        if self._redis:
            self._redis.disconnect()

    def _open_redis(self, url: str) -> RedisStore:
        try:
            from engine.workspace.stores.redis import RedisStore
        except ImportError as error:
            message = f"[store] url names Redis, but the package {error.name} is not installed"
            raise store_failure(message, "Reinstall with the extra: minigraph-mcp[redis].") from None
        return RedisStore(url, lambda: self._config().limits)

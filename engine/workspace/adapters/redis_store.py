"""Suspended workflows in Redis, with Mercury's key and encoding, so that either engine can resume the other's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import parse_qs, unquote, urlsplit

import msgpack
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value
from engine.workspace.adapters.python_values import from_python
from engine.workspace.adapters.store import store_failure, undecodable

_TIMEOUT_S = 5


class RedisStore:
    """Connects on first use, and again on the next use after a failure."""

    def __init__(self, url: str, limits: Callable[[], Limits]) -> None:
        self.url = url
        self._limits = limits
        try:
            parts = urlsplit(url)
            if parts.scheme != "unix" and "@" in parts.path + parts.fragment + parts.query:
                raise ValueError  # an unescaped password, part of which would pass for the host
            self._place = parts.netloc.rpartition("@")[2] or parts.path
            self._passwords = [unquote(parts.password or ""), *parse_qs(parts.query).get("password", [])]
            # No retry: a second GET after a lost answer would find nothing and restart the workflow.
            self._client = redis.Redis.from_url(
                url,
                protocol=2,
                retry=Retry(NoBackoff(), 0),
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
            )
        except ValueError:
            fix = "Write redis://[:PASSWORD@]HOST[:PORT][/DATABASE], with symbols in the password percent-encoded."
            raise store_failure("[store] url in minigraph.toml is malformed", fix) from None

    def put(self, key: str, record: dict[str, Value], ttl_s: int) -> None:
        with self._explaining():
            self._client.set(key, msgpack.packb(record), ex=ttl_s)

    def take(self, key: str) -> dict[str, Value] | None:
        with self._explaining():  # a transaction, because GETDEL needs Redis 6.2
            transaction = self._client.pipeline(transaction=True)
            transaction.get(key)
            transaction.delete(key)
            encoded = transaction.execute()[0]
        if encoded is None:
            return None
        try:
            record = from_python(msgpack.unpackb(encoded, ext_hook=_refuse_extension), self._limits())
        except (ValueError, TypeError, Problem, msgpack.UnpackException):
            raise undecodable(key) from None
        if type(record) is not dict:
            raise undecodable(key)
        return record

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError, TypeError, ValueError) as error:  # the last two: a bad option in the URL
            reason = str(error)
            for password in filter(None, self._passwords):
                reason = reason.replace(password, "***")
            fix = "Check that it is running, and [store] url in minigraph.toml."
            raise store_failure(f"Redis at {self._place} failed: {reason}", fix) from None


def _refuse_extension(code: int, content: bytes) -> None:
    raise ValueError("a record has no extension types")

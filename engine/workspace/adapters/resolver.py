"""Names to addresses, off the event loop."""

import socket
import time
from functools import lru_cache
from ipaddress import ip_address

from engine.base.threads import DaemonThreads, ThreadsExhausted

_KEPT_S = 10.0
_MOST_KEPT = 1_000


class Resolver:
    """Not asyncio's own, whose threads make the process wait at exit for a slow name server."""

    def __init__(self) -> None:
        self._threads = DaemonThreads()
        self._known: dict[str, tuple[float, list[str]]] = {}

    async def __call__(self, host: str) -> list[str]:
        """The host's addresses, best first. Raises OSError."""
        if is_address(host):
            return [host]
        expiry, addresses = self._known.get(host, (0.0, []))
        if time.monotonic() < expiry:
            return addresses
        try:
            found = await self._threads.run(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        except ThreadsExhausted:
            raise OSError("the name server has stopped answering") from None
        if len(self._known) >= _MOST_KEPT:
            self._known.clear()
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        self._known[host] = time.monotonic() + _KEPT_S, addresses
        return addresses


@lru_cache(maxsize=_MOST_KEPT)
def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True

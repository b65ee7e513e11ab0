"""Taking a port. It needs none of the web libraries, so it costs start-up nothing."""

import errno
import os
import socket
import sys
from contextlib import suppress

from engine.authoring.surface.values import Problem, clip

BACKLOG = 2048
_DESCRIPTORS = (65_536, 10_240)  # macOS may refuse the first


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            fix = "Stop what is using it, or choose another with --port (0 takes a free one)."
            raise Problem("port-busy", f"Port {port} of {host} is in use", fix) from None
        reason = os.strerror(number) if number > 0 else "the name is unknown"
        fix = "Give an address of this machine, and a port above 1023."
        raise Problem("cannot-listen", f"Port {port} of '{clip(host)}' cannot be opened: {reason}", fix) from None
    # Connections inherit this. asyncio sets it only on sockets that it made, and without it a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allow_many_connections() -> None:
    """The usual limit of 1,024 open files, or 256 on macOS, would be met before `[limits] calls_at_once` is."""
    if sys.platform == "win32":
        return
    import resource

    present, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _DESCRIPTORS:
        with suppress(ValueError, OSError):
            allowed = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
            if present != resource.RLIM_INFINITY and present < allowed:
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
            return


def url_of(listener: socket.socket) -> str:
    """An address at which this machine's browser finds the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"

"""Real server processes without the wait for imports: each is forked from one that has already made them."""

import multiprocessing
import os
import sys
import threading
from multiprocessing.reduction import DupFd

from tests.support.server import ServerProcess

_IMPORTS = ["pytest", "mcp.server.stdio", "mcp_server.launch", "mcp_server.server", "engine.analysis.checks"]
_ONE_AT_A_TIME = threading.Lock()  # starting a process polls the others, and multiprocessing's polls can race


class ForkedServer(ServerProcess):
    def _start(self, arguments, env):
        return _Fork(arguments, env, self._stderr)


QuickServer = ServerProcess if sys.platform != "linux" else ForkedServer


class _Fork:
    """As much of Popen as ServerProcess uses."""

    def __init__(self, arguments, env, stderr):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_IMPORTS)
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")
        streams = [_Passed(fd) for fd in (their_input, their_output, stderr.fileno())]
        self._child = context.Process(target=_serve, args=(arguments, env, streams), daemon=True)
        with _ONE_AT_A_TIME:
            self._child.start()
        os.close(their_input)
        os.close(their_output)

    def kill(self):
        self._child.kill()

    def wait(self, timeout=None):
        with _ONE_AT_A_TIME:
            self._child.join(timeout)


class _Passed:
    """A file descriptor that arrives in the child as a number."""

    def __init__(self, fd):
        self.fd = fd

    def __reduce__(self):
        return _received, (DupFd(self.fd),)


def _received(duplicate):
    return duplicate.detach()


def _serve(arguments, env, streams):
    from mcp_server.launch import main

    for standard, fd in enumerate(streams):
        os.dup2(fd, standard)
    os.environ.update(env)
    main(arguments)

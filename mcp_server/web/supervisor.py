"""`--workers N`: the process that holds the port, keeps N workers alive and stops them. It serves nothing itself."""

import multiprocessing
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from socket import socket

from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace
from mcp_server import lasting_imports
from mcp_server.logs import log_as_a_server, logger
from mcp_server.web.access import Access
from mcp_server.web.board import Board

_POLL_S = 0.05
_BETWEEN_STARTS_S = 1.0  # a worker that dies at once is not restarted in a tight loop
_KILLS_AFTER_S = 10.0  # from the second signal


class Supervisor:
    def __init__(self, workspace: Workspace, listener: socket, access: Access, count: int) -> None:
        self._workspace = workspace
        self._listener = listener
        self._access = access
        self._board = Board(count)
        self._workers: dict[int, BaseProcess] = {}
        self._started_at = [0.0] * count

    def run(self, announce: Callable[[], None]) -> None:
        """Until a signal has come and every worker has ended. `announce` is called once all of them serve."""
        log_as_a_server()
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, self._ask_to_stop)
        try:
            self._start_all()
            if not self._board.stops_asked.value:
                announce()
            while not self._board.stops_asked.value:
                self._workspace.refresh()  # to log a mistake once, and to have the last good file for a new worker
                self._replace_the_dead()
        finally:
            self._stop_all()

    def _ask_to_stop(self, *_: object) -> None:
        """Workers read this on the board. Windows has no signal that could tell them."""
        self._board.stops_asked.value += 1

    def _start_all(self) -> None:
        for number in range(len(self._started_at)):
            self._start(number)
        while not (all(self._board.is_accepting) or self._board.stops_asked.value):
            if self._ended() and not self._board.stops_asked.value:
                raise Problem("worker-failed", "A worker ended while it was starting", "See its messages above.")

    def _start(self, number: int) -> None:
        # Not a fork, which Windows lacks, and which is unsafe with threads or on macOS.
        workspace = self._workspace
        arguments = workspace.root, workspace.config.source, self._listener, self._access, self._board, number
        worker = multiprocessing.get_context("spawn").Process(target=_work, args=arguments, name=f"worker-{number}")
        self._started_at[number] = time.monotonic()
        worker.start()
        self._workers[number] = worker

    def _replace_the_dead(self) -> None:
        log = logger(self._workspace.masker.text)
        for worker in self._ended():
            log.warning("A worker ended", pid=worker.pid, exit_code=worker.exitcode)
        for number, started_at in enumerate(self._started_at):
            is_due = number not in self._workers and time.monotonic() - started_at >= _BETWEEN_STARTS_S
            if is_due and not self._board.stops_asked.value:
                try:
                    self._start(number)
                except OSError as error:  # no memory or processes just now: the others serve meanwhile
                    log.warning("A worker cannot be started", reason=str(error))

    def _stop_all(self) -> None:
        self._board.stops_asked.value = self._board.stops_asked.value or 1
        while self._workers and self._board.stops_asked.value == 1:
            self._ended()
        kills_at = time.monotonic() + _KILLS_AFTER_S
        while self._workers and time.monotonic() < kills_at:
            self._ended()
        for worker in self._workers.values():
            worker.kill()

    def _ended(self) -> list[BaseProcess]:
        """Waits a moment for any worker to end, and forgets those that have."""
        wait([worker.sentinel for worker in self._workers.values()], _POLL_S)
        ended = [number for number, worker in self._workers.items() if not worker.is_alive()]
        for number in ended:
            self._board.clear(number)
        return [self._workers.pop(number) for number in ended]


def _work(root: Path, config_source: bytes, listener: socket, access: Access, board: Board, number: int) -> None:
    # Ctrl-C reaches every process of a terminal. Only the supervisor counts it, or one press would seem like two.
    signal.signal(signal.SIGINT, lambda *_: None)
    with lasting_imports():
        from mcp_server.web.worker import work

    work(root, config_source, listener, access, board, number)

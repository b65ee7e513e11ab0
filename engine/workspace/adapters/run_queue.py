"""The queue of background runs, on DBOS. Importing this takes seconds, and a process can open only one queue.

DBOS keeps each run's request, gives it to one process at a time, and takes an id only once. A run is one DBOS workflow
with no steps: its calls are noted in the workflow store instead, where a write in doubt can be told from one that
was made. So DBOS may start a run again whenever it likes.
"""

from __future__ import annotations

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, suppress
from contextvars import Context
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

import sqlalchemy
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from dbos import error as dbos_errors

from engine.base.errors import Problem, clip
from engine.workspace.storage.opening import OWNER_ONLY

T = TypeVar("T")

InQueue = Literal["queued", "taken", "set-aside", "over", "cancelled"]
# Given a run's id and its request, says whether the run is over. If not, it is set aside until `bring_back`.
Perform = Callable[[str, str], Coroutine[Any, Any, bool]]

# DBOS would derive the version from our code, and give a run only to servers of the version that accepted it.
_APPLICATION, _VERSION = "minigraph", "1"
_POLL_S = 0.25
_PATIENCE_S = 20  # DBOS tries a database that is down for ever
_CONNECTIONS = 5
_STANDINGS: dict[str, InQueue] = {
    "ENQUEUED": "queued",
    "PENDING": "taken",
    "ERROR": "set-aside",
    "SUCCESS": "over",
    "CANCELLED": "cancelled",
}


class _SetAside(Exception):
    """Ends a DBOS workflow in a state that can be rewound."""


class _HandedBack(BaseException):
    """DBOS records no outcome for this, so the run stays with this process's id until another takes it over."""


class RunQueue:
    def __init__(self, database: str | Path, executor_id: str, perform: Perform, warn: Callable[[str], None]) -> None:
        """`database` is a PostgreSQL URL or an SQLite file."""
        self._database = database
        self._executor_id = executor_id
        self._perform = perform
        self._warn = warn
        self._listening: list[str] = []
        self._loop = asyncio.get_running_loop()
        self._threads = ThreadPoolExecutor(_CONNECTIONS, "run-queue")

    async def open(self, queues: Iterable[str], listening: Iterable[str], at_once: int) -> None:
        """This process takes runs from the queues that it is `listening` to, up to `at_once` from each."""
        self._listening = list(listening)

        def launch() -> None:
            logger = logging.getLogger("dbos")
            logger.handlers, logger.propagate = [_Warnings(self._warn)], False
            DBOS(config=self._config())
            try:
                self._workflow = DBOS.workflow(name="run")(self._in_thread())
                DBOS.listen_queues(self._listening)
                DBOS.launch()
                for name in queues:
                    DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=_POLL_S)
            except BaseException:
                DBOS.destroy(destroy_registry=True)
                raise

        await self._call(launch, patience_s=None)

    async def add(self, queue: str, run_id: str, request: str) -> None:
        """It is on the disk when this returns. An id that is known already is left as it is."""

        def enqueue() -> None:
            with SetWorkflowID(run_id):
                DBOS.enqueue_workflow(queue, self._workflow, run_id, request)
            if queue in self._listening:
                DBOS.wake_queue(queue)

        await self._call(enqueue, patience_s=None)  # a refusal must mean that it will not run

    async def standings(self, run_ids: list[str]) -> dict[str, InQueue]:
        """A run that has killed its process too often counts as set aside."""
        found = await self._list(workflow_ids=run_ids)
        return {each.workflow_id: _STANDINGS.get(each.status, "set-aside") for each in found}

    async def holds_at_least(self, queue: str, count: int) -> bool:
        return bool(await self._list(queue_name=queue, status="ENQUEUED", offset=count - 1, limit=1))

    async def latest(self, id_prefix: str) -> str | None:
        found = await self._list(workflow_id_prefix=id_prefix, sort_desc=True, limit=1)
        return found[0].workflow_id if found else None

    async def executors(self) -> set[str]:
        """The processes, dead or alive, that have taken runs."""
        return {each.executor_id for each in await self._list(status="PENDING") if each.executor_id}

    async def take_back(self, executor_ids: list[str]) -> list[str]:
        """Queue these processes' runs again. Gives their ids."""
        return [each.workflow_id for each in await self._call(lambda: DBOS.recover_workflows(executor_ids))]

    async def bring_back(self, queue: str, run_id: str) -> None:
        def rewind() -> None:
            with suppress(dbos_errors.DBOSException):  # another process has just done so
                DBOS.rewind_workflow(run_id, queue_name=queue)

        await self._call(rewind)

    async def cancel(self, run_id: str) -> None:
        await self._call(lambda: DBOS.cancel_workflow(run_id))

    async def forget(self, run_ids: list[str]) -> None:
        await self._call(lambda: DBOS.delete_workflows(run_ids))

    async def ended_before(self, timestamp: float, skipping: int) -> dict[str, InQueue]:
        """A page of them, oldest first."""
        moment = datetime.fromtimestamp(timestamp, UTC).isoformat()
        found = await self._list(status=["SUCCESS", "CANCELLED"], completed_before=moment, offset=skipping, limit=1_000)
        return {each.workflow_id: _STANDINGS[each.status] for each in found}

    async def aclose(self) -> None:
        with suppress(Problem):
            await self._call(lambda: DBOS.destroy(destroy_registry=True), patience_s=2)
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _in_thread(self) -> Callable[[str, str], None]:
        def run(run_id: str, request: str) -> None:
            # The empty context keeps DBOS from taking what the run asks of this queue for steps of its workflow.
            performing = Context().run(asyncio.run_coroutine_threadsafe, self._perform(run_id, request), self._loop)
            try:
                is_over = performing.result()
            except CancelledError:
                raise _HandedBack from None
            if not is_over:
                raise _SetAside

        return run

    def _config(self) -> DBOSConfig:
        if isinstance(self._database, Path):
            self._database.touch(OWNER_ONLY)
            connection = sqlite3.connect(self._database, timeout=_PATIENCE_S)
            with closing(connection), suppress(sqlite3.OperationalError):  # another process is making the same change
                connection.execute("PRAGMA journal_mode = WAL")
            url = sqlalchemy.URL.create("sqlite", database=str(self._database)).render_as_string()
        else:
            url = "postgresql://" + self._database.partition("://")[2]
        return {
            "name": _APPLICATION,
            "application_version": _VERSION,
            "executor_id": self._executor_id,
            "system_database_url": url,
            "sys_db_pool_size": _CONNECTIONS,
            "serializer": DBOSPortableJSONSerializer(),  # its default is pickle, which runs code as it is read
            "use_listen_notify": False,
            "log_level": "WARNING",
        }

    async def _list(self, **wanted: Any) -> list[Any]:
        return await self._call(lambda: DBOS.list_workflows(load_input=False, load_output=False, **wanted))

    async def _call(self, work: Callable[[], T], patience_s: float | None = _PATIENCE_S) -> T:
        """On threads of our own, since DBOS's async methods would replace the event loop's executor."""
        try:
            async with asyncio.timeout(patience_s):
                return await self._loop.run_in_executor(self._threads, work)
        except TimeoutError:
            reason = f"it did not answer within {patience_s} s"
        except (dbos_errors.DBOSException, sqlalchemy.exc.SQLAlchemyError, sqlite3.Error, OSError) as error:
            reason = clip(str(getattr(error, "orig", None) or error).strip().partition("\n")[0], 300)
        where = self._database.name if isinstance(self._database, Path) else "the PostgreSQL of [store] url"
        message = f"The queue of background runs failed: {reason}"
        raise Problem("queue-failed", message, f"Check {where}, and try again.", status=503)


def _cause_in(traceback: list[str]) -> str:
    return next((line for line in traceback if line[:1].isalpha() and ": " in line), "")


class _Warnings(logging.Handler):
    def __init__(self, warn: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._warn = warn

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        first, *traceback = record.getMessage().strip().splitlines() or [""]
        message = first.removesuffix("Traceback (most recent call last):") + _cause_in(traceback)
        is_expected = isinstance(error, _SetAside | _HandedBack | dbos_errors.DBOSAwaitedWorkflowCancelledError)
        if not is_expected and "no longer owned" not in message:  # a run that is cancelled or taken over as it ends
            self._warn(clip(f"{message} {error or ''}".strip().partition("\n")[0], 300))

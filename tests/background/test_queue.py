"""The queue at awkward moments: what a caller was told of its run must stay true."""

import asyncio
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from engine.base.errors import Problem
from tests.support.background import ASYNC, WAIT_S, Server, deploy, line, until
from tests.support.workflows import write

# As sitecustomize, this holds a server where it begins to open its queue.
SLOW_TO_LOAD = """
import pathlib, sys, time

def hold(event, arguments):
    if event == "import" and arguments[0] == "dbos":
        pathlib.Path(__file__).with_name("loading").touch()
        time.sleep(600)

sys.addaudithook(hold)
"""


def execute(root, file, sql, *parameters):
    with closing(sqlite3.connect(root / ".minigraph" / file, timeout=WAIT_S)) as database, database:
        return database.execute(sql, parameters).fetchall()


def test_a_cancel_outlasts_the_crash_of_its_server_and_the_purge_of_the_queue(root, shop):
    """Only the queue knows of the cancel, so it may forget the run only once the store knows too."""
    deploy(root, "job", line(write("pay"), write("ship")))
    with Server(root) as server, ThreadPoolExecutor() as threads:
        runs = []
        for cid in ("lapsed", "still claimed"):
            hold = shop.hold("pay")
            runs.append(server.start("job", cid))
            hold.wait()
            threads.submit(server.http.delete, f"/api/runs/{runs[-1]}")  # which waits for the write
            server.settled(runs[-1], "cancelling")
        server.kill()
    lapsed, still_claimed = runs
    execute(root, "queue.db", "UPDATE workflow_status SET completed_at = completed_at - 3600000")
    execute(root, "state.db", "UPDATE workflows SET lease_ms = (cid = ?) * (lease_ms + 3600000)", still_claimed)
    with Server(root) as server:
        # Following a run would finish its cancel, so nothing is asked until the purge has passed.
        until(lambda: (lapsed,) not in execute(root, "queue.db", "SELECT workflow_uuid FROM workflow_status"))
        assert [server.run(run_id)["state"] for run_id in runs] == ["cancelled", "cancelling"]
        execute(root, "state.db", "UPDATE workflows SET lease_ms = 0")
        assert server.run(still_claimed)["state"] == "cancelled"
    assert shop.names() == ["pay", "pay"]


def test_a_stop_while_the_queue_opens_tells_the_caller_to_send_its_request_again(root, shop, tmp_path_factory):
    deploy(root, "job", line(write("pay")))
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(SLOW_TO_LOAD, encoding="utf-8")
    with Server(root, env={"PYTHONPATH": str(site)}) as server, ThreadPoolExecutor() as threads:
        asking = threads.submit(server.http.post, "/api/graph/job", json={}, headers=ASYNC)
        until((site / "loading").exists)
        server.process.send_signal(signal.SIGTERM)
        refused = asking.result()
        assert (refused.status_code, "Send the request again" in refused.text) == (503, True)
        assert server.process.wait(WAIT_S) == 0
    assert not (root / ".minigraph/queue.db").exists()


@pytest.mark.anyio
async def test_a_locked_queue_does_not_refuse_a_run_that_it_will_take_after_all(tmp_path, monkeypatch):
    """DBOS goes on trying whatever we tell the caller, who would send a refused request again."""
    from engine.workspace.adapters.run_queue import RunQueue

    performed = asyncio.Queue()

    async def perform(run_id, request):
        performed.put_nowait(run_id)
        return True

    queue = RunQueue(tmp_path / "queue.db", "this process", perform, lambda warning: None)
    await queue.open(["asked"], ["asked"], 1)
    try:
        monkeypatch.setattr(RunQueue._call, "__defaults__", (0.1,))  # its patience, in seconds
        with closing(sqlite3.connect(tmp_path / "queue.db", timeout=WAIT_S, isolation_level=None)) as rival:
            rival.execute("BEGIN IMMEDIATE")
            adding = asyncio.create_task(queue.add("asked", "the run", "its request"))
            for _ in range(2):  # by now, any other work has been given up
                with pytest.raises(Problem, match="did not answer"):
                    await queue.forget(["another run"])
            assert not adding.done()
        await asyncio.wait_for(adding, WAIT_S)
        assert await asyncio.wait_for(performed.get(), WAIT_S) == "the run"
    finally:
        await queue.aclose()

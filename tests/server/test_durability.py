"""Drafts against what happens to real processes: rivals, kills, upgrades and read-only folders."""

import ctypes
import itertools
import os
import random
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest

from engine.base.limits import Limits
from engine.workspace.storage.database import Database
from engine.workspace.storage.drafts import Drafts
from tests.support.forked_server import QuickServer
from tests.support.server import ServerProcess

ECHO = """
create node root
purpose=Echoes
create node end
skill=graph.data.mapper
mapping[]=input.body -> output.body
connect root to end with then
"""
KILLS = 50
PR_CAPBSET_DROP = 24
CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 1, 2


def database_of(workspace):
    return workspace / ".minigraph" / "state.db"


def node_names(server):
    return {node["alias"] for node in server.ok("describe_graph", format="json")["graph"]["nodes"]}


def test_two_processes_editing_one_session_lose_nothing(tmp_path):
    both = threading.Barrier(2, timeout=60)

    def author(prefix):
        with QuickServer(tmp_path) as server:
            both.wait()
            revisions = [server.ok("create_node", name=f"{prefix}{number}")["revision"] for number in range(40)]
            both.wait()
            return revisions, node_names(server)

    with ThreadPoolExecutor(2) as pool:
        (first, first_sees), (second, second_sees) = pool.map(author, "ab")
    assert sorted(first + second) == list(range(1, 81))
    assert first_sees == second_sees == {f"{prefix}{number}" for prefix in "ab" for number in range(40)}


def edit_until_killed(workspace, life):
    """The edits that one server acknowledged. Each makes two nodes and their connection."""
    acknowledged = []
    with QuickServer(workspace) as server, suppress(OSError):
        for number in itertools.count():
            name = f"n{life}-{number}"
            script = f"create node {name}\ncreate node {name}-twin\nconnect {name} to {name}-twin with then"
            server.ok("build", script=script, replace=False, session=f"s{life % 5}")
            acknowledged.append(name)
            if number == 0:
                threading.Timer(random.Random(life).uniform(0, 0.04), server.process.kill).start()
    assert acknowledged
    return acknowledged


def test_kills_at_random_moments_lose_no_acknowledged_edit_and_leave_none_half_made(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        lives = list(pool.map(edit_until_killed, itertools.repeat(tmp_path), range(KILLS)))
    with closing(Database(database_of(tmp_path))) as database:
        assert database.read("PRAGMA integrity_check") == [("ok",)]
        drafts = Drafts(database, Limits)
        for life, acknowledged in enumerate(lives):
            graph, revision = drafts.load(f"s{life % 5}")
            assert graph.nodes.keys() >= set(acknowledged)
            assert (len(graph.nodes), len(graph.connections)) == (2 * revision, revision)
        assert len(drafts.undo("s0", 1).summary) == 3


def test_a_newer_schema_is_refused_untouched(tmp_path):
    path = database_of(tmp_path)
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE later (a); PRAGMA user_version = 99")
    content = path.read_bytes()
    with QuickServer(tmp_path) as server:
        refused = server.tool("create_node", name="a")
        assert (refused["code"], server.tool("help")["ok"]) == ("storage-newer", True)
        assert "Upgrade" in refused["fix"]
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


def start_bound_by_permissions(workspace):
    """Root ignores permission bits, unless the thread that starts the process gives up those capabilities."""
    for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH) if os.geteuid() == 0 else ():
        if sys.platform != "linux" or ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability):
            pytest.skip("root cannot give up its right to read and write here")
    return ServerProcess(workspace)


@contextmanager
def read_only_server(workspace):
    paths = [workspace, *workspace.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        with ThreadPoolExecutor(1) as thread, thread.submit(start_bound_by_permissions, workspace).result() as server:
            yield server
    finally:
        for path in paths:
            path.chmod(0o755)


def contents(workspace):
    return {path: path.read_bytes() for path in workspace.rglob("*") if path.is_file()}


@pytest.mark.skipif(sys.platform == "win32", reason="permission bits do not protect folders on Windows")
@pytest.mark.parametrize("earlier_server", ["none", "closed", "killed"])
def test_a_read_only_workspace_reads_and_runs_and_says_why_it_cannot_save(tmp_path, earlier_server):
    if earlier_server != "none":
        with QuickServer(tmp_path) as server:
            server.ok("build", script=ECHO)
            if earlier_server == "killed":  # the draft is then only in the write-ahead log
                server.process.kill()
    before = contents(tmp_path)
    with read_only_server(tmp_path) as server:
        if earlier_server == "none":
            server.ok("build", script=ECHO)
        assert server.ok("run", body={"n": 1})["output"]["body"] == {"n": 1}
        assert "cannot be written" in server.ok("create_node", name="extra")["unsaved"]
        assert node_names(server) == {"root", "end", "extra"}
        export = server.tool("export_graph", graph_id="echo")
        assert not export["ok"]
        assert "Permission denied" in export["error"]
        assert "cannot be written" in server.ok("delete_graph", graph_id="default", kind="session")["unsaved"]
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform == "win32", reason="permission bits do not protect files on Windows")
def test_a_database_that_may_not_be_read_is_not_taken_for_one_with_no_workflows(tmp_path):
    with QuickServer(tmp_path) as server:
        server.ok("build", script=ECHO)
    (tmp_path / ".minigraph/state.db").chmod(0)
    with ThreadPoolExecutor(1) as thread, thread.submit(start_bound_by_permissions, tmp_path).result() as server:
        assert "may not even read it" in server.ok("create_node", name="extra")["unsaved"]
        refused = server.tool("list_workflows")
        assert (refused["code"], "may not read" in refused["error"]) == ("store-failed", True)

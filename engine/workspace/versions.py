"""The numbered versions of each deployed graph. The file in graphs/ is what runs; these are what it has been."""

from __future__ import annotations

import hashlib
import sqlite3
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from engine.analysis.tool_marks import mark_of, with_mark
from engine.base.errors import Problem
from engine.language.graph.file_format import read_graph, write_graph
from engine.language.model import Graph
from engine.workspace.graphs import file_name_of, save_to
from engine.workspace.storage.authorship import Author
from engine.workspace.workspace import Workspace

FOUND = Author("", "an edit of the file")  # the author of a version that nobody deployed through this workspace

_COLUMNS = "version, deployed_ms, author_id, author, session, restores, digest"
_NEWEST_FIRST = f"SELECT {_COLUMNS} FROM versions WHERE graph_id = ? ORDER BY version DESC"


class Version(NamedTuple):
    number: int
    deployed_ms: int
    author_id: str
    author: str
    session: str
    restores: int | None  # the version that it went back to
    digest: str

    @property
    def time(self) -> str:
        return datetime.fromtimestamp(self.deployed_ms // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class DeployedFile(NamedTuple):
    content: bytes
    graph: Graph | None  # None if it does not read
    modified_ms: int

    @property
    def digest(self) -> str:
        return _hash(self.content) if self.graph is None else digest_of(self.graph)


def digest_of(graph: Graph) -> str:
    """Neither a file's layout nor the mark of a published tool counts, since deploying keeps that by itself."""
    return _hash(write_graph(unmarked(graph)))


def unmarked(graph: Graph) -> Graph:
    return with_mark(graph, None) if mark_of(graph) else graph


def deployed_file(workspace: Workspace, graph_id: str) -> DeployedFile | None:
    folder, name = workspace.graphs.deployments, file_name_of(graph_id)
    if not folder.has(name) or (stamp := folder.stamp(name)) is None:
        return None
    content, modified_ms = folder.read(name), stamp[0] // 1_000_000
    try:
        return DeployedFile(content, read_graph(content, name, workspace.limits, workspace.config.dialect), modified_ms)
    except Problem:
        return DeployedFile(content, None, modified_ms)


async def kept_versions(workspace: Workspace, graph_id: str) -> list[Version]:
    """The newest first."""
    return [Version(*row) for row in await workspace.database.query(_NEWEST_FIRST, (graph_id,))]


async def versions_of(workspace: Workspace, graph_id: str) -> list[dict[str, Any]]:
    """As listings show them. None is current if the file has been edited or deleted since the newest."""
    file, versions = deployed_file(workspace, graph_id), await kept_versions(workspace, graph_id)
    current = versions[0] if file and versions and versions[0].digest == file.digest else None
    return [
        {"version": each.number, "deployed_ms": each.deployed_ms, "time": each.time, "by": each.author}
        | {"current": each is current}
        | ({"restores": each.restores} if each.restores else {})
        for each in versions
    ]


async def graph_of_version(workspace: Workspace, graph_id: str, number: int) -> Graph:
    kept = [each.number for each in await kept_versions(workspace, graph_id)]
    query = "SELECT content FROM versions WHERE graph_id = ? AND version = ?"
    rows = await workspace.database.query(query, (graph_id, number)) if number in kept else []
    if not rows:
        fix = f"Versions {kept[-1]} to {kept[0]} are kept." if kept else "It gets its first when it is deployed."
        raise Problem("unknown-version", f"{graph_id} has no version {number}", fix, status=404)
    return read_graph(rows[0][0], f"Version {number} of {graph_id}", workspace.limits, workspace.config.dialect)


class Deployment(NamedTuple):
    graph_id: str
    graph: Graph
    author: Author
    session: str
    restores: int | None = None


async def save_version(
    workspace: Workspace, deployment: Deployment, permit: Callable[[DeployedFile | None, list[Version]], None]
) -> int:
    """Write the file and number it, while no other process can deploy. `permit` may still refuse.

    A file that no version holds becomes one first, so that nothing is ever overwritten for good. Deploying the very
    same content again keeps its number, lest a program that redeploys at each start push out the real versions.
    """
    graph_id, graph, author, session, restores = deployment
    content = write_graph(graph)

    def work(connection: sqlite3.Connection) -> int:
        file = deployed_file(workspace, graph_id)
        versions = [Version(*row) for row in connection.execute(_NEWEST_FIRST, (graph_id,))]
        permit(file, versions)
        number = versions[0].number if versions else 0

        def add(at_ms: int, by: Author, *others: object) -> int:
            row = (graph_id, number + 1, at_ms, *by, *others)
            connection.execute(f"INSERT INTO versions (graph_id, {_COLUMNS}, content) VALUES (?,?,?,?,?,?,?,?,?)", row)
            return number + 1

        if file and not (versions and versions[0].digest == file.digest):
            number = add(file.modified_ms, FOUND, "", None, file.digest, file.content)
        if file is None or file.graph is None or write_graph(file.graph) != content:
            number = add(time.time_ns() // 1_000_000, author, session, restores, digest_of(graph), content)
        oldest = number - max(workspace.limits.versions, 1)
        connection.execute("DELETE FROM versions WHERE graph_id = ? AND version <= ?", (graph_id, oldest))
        save_to(workspace.graphs.deployments, graph_id, graph)  # last, so that a failure leaves no version
        return number

    return await workspace.database.transact(work)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]

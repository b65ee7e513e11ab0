"""Whether deploying a draft would undo a change to the file that the draft knows nothing of."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from engine.base.errors import Problem
from engine.language.graph.differences import as_patch, differences_between
from engine.language.model import Graph
from engine.workspace.storage.authorship import Author, Origin, Origins
from engine.workspace.versions import DeployedFile, Version, deployed_file, digest_of, unmarked
from engine.workspace.workspace import Workspace

FILE_CHANGED = "file-changed"
_ROWS_SHOWN = 30
_BY_HAND = "it was written by hand, by git or by an earlier release"


def after_import(workspace: Workspace, graph: Graph, named: str = "") -> Callable[[Origins], Origins]:
    """A draft comes from a deployed file if it is the same graph, be it read from there, an export or an upload."""
    found = {}
    for graph_id in dict.fromkeys(filter(None, (named, graph.root_text("name")))):
        with suppress(Problem):
            if (file := deployed_file(workspace, graph_id)) and file.digest == (digest := digest_of(graph)):
                found[graph_id] = Origin(digest)
    own_name = graph.root_text("name")
    # An old export of the same graph is as stale as the draft that it replaces.
    return lambda known: {graph_id: each for graph_id, each in known.items() if graph_id == own_name} | found


def after_rebuild(author: Author, has_seen: bool) -> Callable[[Origins], Origins]:
    """An agent edits by sending its whole script again. A program that starts, builds and deploys begins anew."""
    return lambda known: {
        graph_id: Origin(each.digest, author.id, each.binds and has_seen) for graph_id, each in known.items()
    }


class Replacing(NamedTuple):
    """A graph that is about to take the place of a deployed file."""

    graph_id: str
    graph: Graph
    origin: Origin | None
    author: Author
    session: str
    is_rollback: bool = False
    is_given: bool = False  # it is no draft, so what it came from is not known

    def is_stale(self, file: DeployedFile | None, versions: list[Version]) -> bool:
        if file is None or file.digest == digest_of(self.graph):
            return False
        if self.is_rollback:
            return not _is_numbered(file, versions)
        return self.origin is not None and self.origin.binds and not self._knows(file, versions)

    def notice(self, file: DeployedFile | None, versions: list[Version]) -> str | None:
        """What goes, if it is anything but what the draft came from. It follows the word "replaces"."""
        if file is None or file.digest == digest_of(self.graph):
            return None
        if self.is_stale(file, versions):
            return f"a change to graphs/{self.graph_id}.json ({_source_of(file, versions)}) that this version lacks"
        if self.is_given:
            return None if _is_numbered(file, versions) else f"a file that was not deployed here ({_BY_HAND})"
        if self.is_rollback or (self.origin and self.origin.digest == file.digest):
            return None
        if self.origin and self.origin.rebuilt_by is None and self._knows(file, versions):
            return None
        return f"a graph that this draft did not come from ({_source_of(file, versions)})"

    def refusal(self, workspace: Workspace, file: DeployedFile, versions: list[Version]) -> Problem:
        path = f"graphs/{self.graph_id}.json"
        since = "it was last deployed" if self.is_rollback else "this draft read or wrote it"
        message = f"{self.graph_id} was not deployed: {path} has changed since {since} ({_source_of(file, versions)})"
        changes = {}
        if file.graph is not None:
            found = differences_between(unmarked(file.graph), unmarked(self.graph), workspace.limits)
            changes = workspace.masker.mask(found.to_json())
            message += ". Deploying would do this to it:\n" + "\n".join(as_patch(changes, _ROWS_SHOWN))
        fix = "To overwrite it, deploy with force=true; the file is then kept as a version."
        if not self.is_rollback:
            fix = f"Import {path} and make your change again. {fix}"
        return Problem(FILE_CHANGED, message, fix, status=409, **changes)

    def _knows(self, file: DeployedFile, versions: list[Version]) -> bool:
        """The file is as the draft left it, or has only had this client's own doing since."""
        origin = self.origin
        assert origin is not None
        if origin.digest == file.digest:
            return True
        later = list(takewhile(lambda each: each.digest != origin.digest, versions))
        return _is_numbered(file, versions) and all(
            (each.restores and (each.author, each.session) == (self.author.name, self.session))
            or (each.author_id and each.author_id == origin.rebuilt_by == self.author.id)
            for each in later
        )


def _is_numbered(file: DeployedFile, versions: list[Version]) -> bool:
    return bool(versions) and versions[0].digest == file.digest


def _source_of(file: DeployedFile, versions: list[Version]) -> str:
    if not _is_numbered(file, versions):
        return _BY_HAND
    return f"version {versions[0].number}, by {versions[0].author} at {versions[0].time}"

"""What each client has seen of a draft, so that none erases another's edit unawares.

This is held in memory only. To a server that has just started, every client is one that has never seen the draft.
"""

from __future__ import annotations

import json
import zlib
from typing import Any, NamedTuple

from engine.base.errors import Problem
from engine.language.graph.differences import Differences, as_patch, differences_between
from engine.language.graph.overlaps import erases, without_theirs
from engine.language.model import Graph
from engine.workspace.storage.authorship import Author
from engine.workspace.storage.draft_rows import changes_between, read_part, with_parts
from engine.workspace.storage.drafts import Draft, Drafts, Edit
from engine.workspace.workspace import Workspace

_CLIENTS_KEPT = 16
_ROWS_MENTIONED = 12
_ROWS_SHOWN = 60


class _Sighting(NamedTuple):
    known: Graph | bytes  # the draft as it last saw it, with its own edits since; packed if the session is idle
    revision: int  # the last that held nothing unknown to it

    @property
    def graph(self) -> Graph:
        if isinstance(self.known, Graph):
            return self.known
        return with_parts(Graph(), {key: read_part(each) for key, each in json.loads(zlib.decompress(self.known))})


class _Unseen(NamedTuple):
    known: Graph
    changes: Differences
    names: list[str]


class Sightings:
    def __init__(self, session: str, drafts: Drafts, workspace: Workspace) -> None:
        self._session = session
        self._drafts = drafts
        self._workspace = workspace
        self._by_client: dict[str, _Sighting] = {}

    @property
    def hold_graphs(self) -> bool:
        return any(isinstance(each.known, Graph) for each in list(self._by_client.values()))

    def has_seen(self, author: Author) -> bool:
        return author.id in self._by_client

    def saw(self, author: Author, draft: Draft) -> None:
        self._note(author, _Sighting(*draft))

    def mention(self, author: Author) -> str | None:
        """What others have changed that this client has not looked at. It is masked."""
        if not self.has_seen(author) or not (unseen := self._unseen(author, self._drafts.load(self._session).graph)):
            return None
        return self._told(unseen, _ROWS_MENTIONED)[0]

    def require_seen(self, author: Author, before: Graph, after: Graph) -> None:
        """Refuse an edit that would erase what the client has not seen. The refusal shows it, so it comes once."""
        unseen = self._unseen(author, before)
        if unseen and erases(unseen.changes, differences_between(before, after, self._workspace.limits)):
            draft = self._drafts.load(self._session)
            self.saw(author, draft)
            told, changes = self._told(unseen, _ROWS_SHOWN)
            fix = "Nothing was changed. Work their change into yours, or repeat the same call to erase it."
            details = {"changed_by": unseen.names, "revision": draft.revision, **changes}
            raise Problem(
                "unseen-edit", f"This would erase an edit of someone else's. {told}", fix, status=409, **details
            )

    def edited(self, author: Author, edit: Edit) -> None:
        """A client knows its own edit, and still not those of others that the edit left alone."""
        limits = self._workspace.limits
        if unseen := self._unseen(author, edit.before):
            mine = differences_between(edit.before, edit.after, limits)
            if not erases(unseen.changes, mine):  # if it does, the client named the revision, and so knew
                known = without_theirs(unseen.known, edit.before, edit.after, unseen.changes, mine, limits)
                self._note(author, _Sighting(known, self._by_client[author.id].revision))
                return
        self._note(author, _Sighting(edit.after, edit.revision))

    def pack(self) -> None:
        """Let go of the graphs, and so of all that was compiled from them."""
        for client, (known, revision) in list(self._by_client.items()):
            if isinstance(known, Graph):
                records = [(each.key, each.new_record) for each in changes_between(Graph(), known)]
                self._by_client[client] = _Sighting(zlib.compress(json.dumps(records).encode(), 1), revision)

    def clear(self) -> None:
        self._by_client = {}

    def _note(self, author: Author, sighting: _Sighting) -> None:
        if author.id:
            others = [each for each in list(self._by_client.items()) if each[0] != author.id]
            self._by_client = dict([*others, (author.id, sighting)][-_CLIENTS_KEPT:])

    def _unseen(self, author: Author, graph: Graph) -> _Unseen | None:
        sighting = self._by_client.get(author.id)
        if sighting is None or sighting.known is graph:
            return None
        others = [each for each in self._drafts.editors_since(self._session, sighting.revision) if each.id != author.id]
        if not others or not (changes := differences_between(known := sighting.graph, graph, self._workspace.limits)):
            return None
        return _Unseen(known, changes, list(dict.fromkeys(each.name for each in others)))

    def _told(self, unseen: _Unseen, most_rows: int) -> tuple[str, dict[str, Any]]:
        changes = self._workspace.masker.mask(unseen.changes.to_json())
        opening = f"Since you last saw the draft, {' and '.join(unseen.names)} changed it:"
        return "\n".join([opening, *as_patch(changes, most_rows)]), changes

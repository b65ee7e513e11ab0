"""What is stored with a draft about who has edited it, and which deployed files it came from."""

import json
from typing import NamedTuple

_EDITORS_KEPT = 8


class Author(NamedTuple):
    id: str  # tells one client from another
    name: str  # as a sentence names them


UNKNOWN = Author("", "someone at a console")


class Origin(NamedTuple):
    """A deployed file as the draft last read or wrote it."""

    digest: str
    rebuilt_by: str | None = None  # the id of the client that has since replaced the whole draft
    binds: bool = True  # false if that client had never seen the draft, and so began a new one


Origins = dict[str, Origin]  # by graph id


def read_origins(stored: str) -> Origins:
    return {graph_id: Origin(*fields) for graph_id, fields in json.loads(stored).items()}


def with_editor(stored: str, author: Author, revision: int) -> str:
    """The stored list of the last few editors, each with the latest revision that they made."""
    others = [each for each in json.loads(stored) if each[0] != author.id]
    return json.dumps([*others, [*author, revision]][-_EDITORS_KEPT:])


def editors_since(stored: str, revision: int) -> list[Author]:
    return [Author(author_id, name) for author_id, name, latest in json.loads(stored) if latest > revision]

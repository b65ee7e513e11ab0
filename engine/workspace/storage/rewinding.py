"""Which real workflows a restore has taken back in time."""

import sqlite3
from contextlib import closing
from pathlib import Path

from engine.workspace.storage import opening

_NOTES = "(SELECT name, note FROM {}.workflow_notes WHERE session = '' AND key = was.key)"
_REWOUND = f"""SELECT was.graph, was.cid, was.item, was.state, was.node, now.state, now.node
    FROM former.workflows AS was LEFT JOIN main.workflows AS now ON (now.session, now.key) = (was.session, was.key)
    WHERE was.session = '' AND (now.key IS NULL OR now.version != was.version AND was.since_ms >= now.since_ms AND (
        (was.state, was.since_ms, was.record) IS NOT (now.state, now.since_ms, now.record)
        OR EXISTS (SELECT * FROM {_NOTES.format("former")} EXCEPT SELECT * FROM {_NOTES.format("main")})))
    ORDER BY was.since_ms DESC, was.key"""


def rewound_workflows(database: Path, former: Path) -> list[dict[str, str]] | None:
    """Those that had moved on in `former`, the latest first. None if it is too damaged or too old to tell."""
    if Path(f"{former}-wal").exists():  # only a damaged file is kept with its log
        return None
    try:
        with closing(opening.connect(f"{database.absolute().as_uri()}?mode=ro")) as connection:
            connection.execute("ATTACH ? AS former", [f"{former.absolute().as_uri()}?immutable=1"])
            rows = connection.execute(_REWOUND).fetchall()
    except sqlite3.Error:
        return None
    return [
        {"graph_id": graph, "cid": cid, **({"index": item} if item else {})}
        | {"was": _standing(was, was_at), "now": _standing(now, now_at)}
        for graph, cid, item, was, was_at, now, now_at in rows
    ]


def _standing(state: str | None, node: str | None) -> str:
    return f"{state} at {node}" if node and state in ("waiting", "needs-decision") else state or "forgotten"

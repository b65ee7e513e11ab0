"""The tables of state.db. Its `user_version` is the number of migrations applied; a released one never changes.

To change the schema, append a migration. Its steps are SQL statements, or functions that take the connection. All that
a file lacks are applied in one transaction, by whichever process gets the write lock first.
"""

import sqlite3
from collections.abc import Callable

MIGRATIONS: tuple[tuple[str | Callable[[sqlite3.Connection], None], ...], ...] = (
    (
        """CREATE TABLE sessions (
            name TEXT PRIMARY KEY,
            revision INTEGER NOT NULL,
            stamp INTEGER NOT NULL,  -- random at each change: a revision can recur after a delete
            step INTEGER NOT NULL,  -- the history up to here can be undone, and the rest redone
            nodes INTEGER NOT NULL,
            purpose TEXT NOT NULL,
            updated_ms INTEGER NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE parts (
            session TEXT NOT NULL,
            key TEXT NOT NULL,  -- a node's, or "source target" for a connection
            record TEXT NOT NULL,  -- JSON, as in a graph file
            PRIMARY KEY (session, key)
        ) WITHOUT ROWID""",
        """CREATE TABLE history (
            session TEXT NOT NULL,
            step INTEGER NOT NULL,
            label TEXT NOT NULL,
            records TEXT NOT NULL,  -- JSON: the parts that the step touched, as they are on its other side
            PRIMARY KEY (session, step)
        )""",
        # count(*) reads the whole table, so the number of sessions is kept.
        "CREATE TABLE session_count (sessions INTEGER NOT NULL)",
        "INSERT INTO session_count VALUES (0)",
        """CREATE TRIGGER session_added AFTER INSERT ON sessions
            BEGIN UPDATE session_count SET sessions = sessions + 1; END""",
        """CREATE TRIGGER session_removed AFTER DELETE ON sessions
            BEGIN UPDATE session_count SET sessions = sessions - 1; END""",
        "CREATE TABLE suspended (key TEXT PRIMARY KEY, record BLOB NOT NULL, expires_ms INTEGER NOT NULL)",
        "CREATE INDEX suspended_by_expiry ON suspended (expires_ms)",
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, session TEXT NOT NULL, started_ms INTEGER NOT NULL, record BLOB NOT NULL
        )""",
        "CREATE INDEX runs_by_session ON runs (session, started_ms)",
    ),
    (
        # The runs of deployed graphs. Their `session` names the group that they are trimmed in, and starts with /.
        "ALTER TABLE runs ADD COLUMN graph_id TEXT",
        "ALTER TABLE runs ADD COLUMN cid TEXT",  # a digest, since a cid may be long or hold a secret
        "ALTER TABLE runs ADD COLUMN summary TEXT",  # JSON: what a listing shows
        "CREATE INDEX runs_by_cid ON runs (cid, started_ms) WHERE cid IS NOT NULL",
    ),
    (
        """CREATE TABLE workflows (
            session TEXT NOT NULL,  -- that of a dry run; empty for a real workflow
            key TEXT NOT NULL,  -- as in Redis
            graph TEXT NOT NULL,
            cid TEXT NOT NULL,
            item TEXT NOT NULL,
            version TEXT NOT NULL,  -- random at each claim and each change
            lease_ms INTEGER NOT NULL,  -- it is running until then
            state TEXT NOT NULL,
            since_ms INTEGER NOT NULL,
            node TEXT,
            expires_ms INTEGER,
            forget_ms INTEGER,
            details TEXT NOT NULL,  -- JSON
            record BLOB,
            PRIMARY KEY (session, key)
        )""",
        """CREATE TABLE workflow_notes (
            session TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL, note TEXT NOT NULL,
            PRIMARY KEY (session, key, name)
        )""",
        """CREATE TRIGGER workflow_removed AFTER DELETE ON workflows
            BEGIN DELETE FROM workflow_notes WHERE session = old.session AND key = old.key; END""",
        # A key is graph:GRAPH:CID. An expired record is remembered for 30 days. One that is not JSON is kept as well.
        """INSERT INTO workflows
            SELECT '', key, substr(name, 1, instr(name, ':') - 1), substr(name, instr(name, ':') + 1), '', '', 0,
                'waiting', max(expires_ms - 1000 * coalesce(json_extract(fields, '$.record.ttl'), 0), 0),
                json_extract(fields, '$.record.node'), expires_ms, expires_ms + 30 * 86400000, '{}', record
            FROM (SELECT *, substr(key, 7) AS name,
                CASE WHEN json_valid(CAST(record AS TEXT)) THEN CAST(record AS TEXT) END AS fields FROM suspended)""",
        "DROP TABLE suspended",
        # It holds all that a listing filters by, so that counting reads no records.
        """CREATE INDEX workflows_by_time
            ON workflows (session, since_ms, key, graph, state, lease_ms, expires_ms, forget_ms)""",
        "CREATE INDEX workflows_by_cid ON workflows (session, cid)",
        "CREATE INDEX workflows_to_expire ON workflows (expires_ms) WHERE record IS NOT NULL",
        "CREATE INDEX workflows_to_forget ON workflows (forget_ms)",
    ),
    (
        "ALTER TABLE sessions ADD COLUMN editors TEXT NOT NULL DEFAULT '[]'",  # JSON; authorship.py reads both
        "ALTER TABLE sessions ADD COLUMN origins TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE history ADD COLUMN author TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE history ADD COLUMN origins TEXT",  # as they are on the step's other side, if it changed them
        """CREATE TABLE versions (
            graph_id TEXT NOT NULL,
            version INTEGER NOT NULL,
            deployed_ms INTEGER NOT NULL,
            author_id TEXT NOT NULL,
            author TEXT NOT NULL,
            session TEXT NOT NULL,
            restores INTEGER,
            digest TEXT NOT NULL,
            content BLOB NOT NULL,  -- the graph file
            PRIMARY KEY (graph_id, version)
        )""",
    ),
    (
        "ALTER TABLE workflows ADD COLUMN wake_ms INTEGER",
        "CREATE INDEX workflows_to_wake ON workflows (session, wake_ms) WHERE wake_ms IS NOT NULL",
        """CREATE TABLE presence (
            process_id TEXT PRIMARY KEY, fires_timers INTEGER NOT NULL, until_ms INTEGER NOT NULL
        ) WITHOUT ROWID""",
    ),
)

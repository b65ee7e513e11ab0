"""Our tables in PostgreSQL. Their version is the number of migrations applied; a released one never changes.

To change them, append a migration. All that a database lacks are applied in one transaction, by one server.
"""

from typing import Any

import psycopg

# Not "minigraph": a role's own name leads its search path, so that role's other tables would land among ours.
SCHEMA = "minigraph_store"
NEWER = "MG001"  # the SQLSTATE with which `now_ms` refuses

_MIGRATION_LOCK = int.from_bytes(b"minigrap")

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        f"CREATE TABLE {SCHEMA}.version (version integer NOT NULL)",
        f"INSERT INTO {SCHEMA}.version VALUES (0)",
        # Every change asks for the time, so a server that was running during an upgrade changes nothing after it.
        f"""CREATE FUNCTION {SCHEMA}.now_ms(known_version integer) RETURNS bigint STABLE LANGUAGE plpgsql AS $$
        BEGIN
            IF (SELECT version FROM {SCHEMA}.version) > known_version THEN
                RAISE 'a newer version has changed the schema {SCHEMA}' USING ERRCODE = '{NEWER}';
            END IF;
            RETURN floor(extract(epoch FROM statement_timestamp()) * 1000);
        END $$""",
        # Text is kept in ASCII, with escapes: PostgreSQL refuses NUL, and a database's encoding may refuse more.
        f"""CREATE TABLE {SCHEMA}.workflows (
            id bytea PRIMARY KEY,  -- the SHA-256 of its key, which may be too long for an index
            graph text NOT NULL,
            cid text NOT NULL,
            item text NOT NULL,
            version text NOT NULL,  -- random at each claim and each change
            lease_ms bigint NOT NULL,  -- it is running until then; in no index, so that renewing it is cheap
            state text NOT NULL,
            since_ms bigint NOT NULL,
            node text,
            expires_ms bigint,
            forget_ms bigint,
            details text NOT NULL,  -- JSON; jsonb would refuse NUL
            wake_ms bigint,
            record bytea
        )""",
        f"CREATE INDEX workflows_by_time ON {SCHEMA}.workflows (since_ms, id)",
        f"CREATE INDEX workflows_by_state ON {SCHEMA}.workflows (state, since_ms)",
        f"CREATE INDEX workflows_by_graph ON {SCHEMA}.workflows (left(graph, 200), since_ms)",
        f"CREATE INDEX workflows_by_cid ON {SCHEMA}.workflows (left(cid, 200))",
        f"CREATE INDEX workflows_to_expire ON {SCHEMA}.workflows (expires_ms) WHERE record IS NOT NULL",
        f"CREATE INDEX workflows_to_forget ON {SCHEMA}.workflows (forget_ms)",
        f"CREATE INDEX workflows_to_wake ON {SCHEMA}.workflows (wake_ms) WHERE wake_ms IS NOT NULL",
        f"""CREATE TABLE {SCHEMA}.workflow_notes (
            id bytea NOT NULL REFERENCES {SCHEMA}.workflows ON DELETE CASCADE,
            name text NOT NULL,
            note bytea NOT NULL,  -- UTF-8
            PRIMARY KEY (id, name)
        )""",
        f"""CREATE TABLE {SCHEMA}.presence (
            process_id text PRIMARY KEY, fires_timers boolean NOT NULL, until_ms bigint NOT NULL
        )""",
    ),
)


def migrate(connection: psycopg.Connection[Any]) -> None:
    """Where there is nothing to do, it needs no right to create anything. A newer schema raises `NEWER`."""
    if _version(connection) < len(MIGRATIONS):
        with connection.transaction():
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
            # IF NOT EXISTS would ask for the right to create a schema, even where an administrator has made it.
            if not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [SCHEMA]).rowcount:
                connection.execute(f"CREATE SCHEMA {SCHEMA}")
            for migration in MIGRATIONS[_version(connection) :]:  # another server may have gone first
                for statement in migration:
                    connection.execute(statement)
                connection.execute(f"UPDATE {SCHEMA}.version SET version = version + 1")
    connection.execute(f"SELECT {SCHEMA}.now_ms({len(MIGRATIONS)})")


def _version(connection: psycopg.Connection[Any]) -> int:
    sql = "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = 'version'"
    if not connection.execute(sql, [SCHEMA]).rowcount:
        return 0
    [(version,)] = connection.execute(f"SELECT version FROM {SCHEMA}.version")
    return int(version)

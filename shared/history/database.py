"""The database's schema, its version, and how it is opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentinel.shared.errors import SentinelError

# The version is the number of these that were applied. Once released, a step never changes: add another.
MIGRATIONS = (
    """
    CREATE TABLE requests (
        id TEXT PRIMARY KEY,
        agent_key TEXT NOT NULL,
        identity TEXT NOT NULL,
        opened_at REAL NOT NULL,
        stage TEXT NOT NULL,
        outcome TEXT,
        seq INTEGER UNIQUE,  -- given with the outcome, and without gaps
        ts REAL,
        pane_id TEXT NOT NULL,
        session TEXT NOT NULL,
        agent TEXT NOT NULL,
        tool TEXT NOT NULL,
        command TEXT NOT NULL,
        verdict TEXT NOT NULL,
        category TEXT NOT NULL,
        rule TEXT NOT NULL,
        reason TEXT NOT NULL,
        heavy INTEGER NOT NULL,
        route TEXT NOT NULL,
        exact INTEGER NOT NULL,
        paths TEXT NOT NULL,  -- JSON
        cwd TEXT,
        project TEXT,
        answer TEXT,
        refused INTEGER NOT NULL
    );
    CREATE INDEX decided_at ON requests (ts) WHERE ts IS NOT NULL;
    CREATE INDEX open_requests ON requests (agent_key) WHERE stage != 'closed';

    -- Per living agent, and under the empty key for all time.
    CREATE TABLE tallies (
        agent_key TEXT NOT NULL,
        outcome TEXT NOT NULL,
        count INTEGER NOT NULL,
        last_at REAL NOT NULL,
        last_command TEXT NOT NULL,
        PRIMARY KEY (agent_key, outcome)
    );

    CREATE TABLE pauses (
        scope TEXT NOT NULL,
        name TEXT NOT NULL,
        paused INTEGER NOT NULL,
        PRIMARY KEY (scope, name)
    );

    CREATE TABLE jobs (
        request_id TEXT PRIMARY KEY,
        job TEXT NOT NULL  -- JSON
    );
    """,
)


def open_for_writing(path: Path) -> sqlite3.Connection:
    with explained(path):
        database = sqlite3.connect(path)
        database.row_factory = sqlite3.Row
        version = _version(database, path)
        # A commit survives any crash of a process, and no approval waits for the disk.
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        for number, step in enumerate(MIGRATIONS[version:], version + 1):
            database.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
    return database


def open_for_reading(path: Path) -> sqlite3.Connection | None:
    """None where nothing has been recorded yet."""
    if not path.exists():
        return None
    with explained(path):
        database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        database.row_factory = sqlite3.Row
        return database if _version(database, path) else None


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise SentinelError(f"{path}: {error}") from None


def _version(database: sqlite3.Connection, path: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise SentinelError(f"{path} was written by a newer Sentinel (format {version}); upgrade to open it")
    return version

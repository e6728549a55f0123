"""Reads the log."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from sentinel.shared.history.database import explained, open_for_reading
from sentinel.shared.protocol.requests import Decision

COLUMNS = ", ".join(Decision.__struct_fields__)


def from_row(row: sqlite3.Row) -> Decision:
    return msgspec.convert(dict(row), Decision, strict=False)


def read(path: Path, last: int | None = None) -> Iterator[Decision]:
    """All decisions or the last few, oldest first."""
    if not (database := open_for_reading(path)):
        return
    with closing(database), explained(path):
        newest = database.execute("SELECT max(seq) FROM requests").fetchone()[0] or 0
        after = 0 if last is None else max(newest - last, 0)
        yield from map(
            from_row, database.execute(f"SELECT {COLUMNS} FROM requests WHERE seq > ? ORDER BY seq", [after])
        )

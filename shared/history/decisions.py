"""Reads the log."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import msgspec

from sentinel.shared.history.database import explained, open_for_reading
from sentinel.shared.protocol.requests import Decision, Entry

COLUMNS = ", ".join(Decision.__struct_fields__)


Stored = TypeVar("Stored", bound=Entry)


def from_row(row: sqlite3.Row, kind: type[Stored]) -> Stored:
    return msgspec.convert({**row, "paths": msgspec.json.decode(row["paths"])}, kind, strict=False)


def to_row(entry: Entry) -> dict[str, object]:
    return msgspec.structs.asdict(entry) | {"paths": msgspec.json.encode(entry.paths).decode()}


def read(path: Path, last: int | None = None) -> Iterator[Decision]:
    """All decisions or the last few, oldest first."""
    if not (database := open_for_reading(path)):
        return
    with closing(database), explained(path):
        newest = database.execute("SELECT max(seq) FROM requests").fetchone()[0] or 0
        after = 0 if last is None else max(newest - last, 0)
        for row in database.execute(f"SELECT {COLUMNS} FROM requests WHERE seq > ? ORDER BY seq", [after]):
            yield from_row(row, Decision)

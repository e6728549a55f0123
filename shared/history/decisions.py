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


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    after_seq: int | None = None
    since: float | None = None
    until: float | None = None
    equal: dict[str, tuple[str, ...]] = {}
    """For some of a decision's fields, the values wanted. None listed means any."""
    id_prefix: str | None = None


def read(path: Path, last: int | None = None, only: Filter | None = None) -> Iterator[Decision]:
    """All matching decisions or the last few, oldest first."""
    if not (database := open_for_reading(path)):
        return
    with closing(database), explained(path):
        where, values = _conditions(only or Filter())
        query = f"SELECT {COLUMNS} FROM requests WHERE {where} ORDER BY seq"
        if last is not None:
            query = f"SELECT * FROM ({query} DESC LIMIT {min(last, 1 << 62):d}) ORDER BY seq"
        for row in database.execute(query, values):
            yield from_row(row, Decision)


def _conditions(only: Filter) -> tuple[str, list[object]]:
    # Times become a range of numbers, so that one index both finds the decisions and orders them.
    bounds = {
        "seq > ?": only.after_seq,
        "seq >= (SELECT seq FROM requests WHERE ts >= ? ORDER BY ts LIMIT 1)": only.since,
        "seq <= (SELECT seq FROM requests WHERE ts <= ? ORDER BY ts DESC LIMIT 1)": only.until,
        "id GLOB ?": only.id_prefix and f"{only.id_prefix}*",
    }
    conditions = ["+seq IS NOT NULL", *(condition for condition, value in bounds.items() if value is not None)]
    values: list[object] = [value for value in bounds.values() if value is not None]
    for field, wanted in only.equal.items():
        assert field in Decision.__struct_fields__
        conditions += [f"{field} IN ({', '.join('?' * len(wanted))})"] if wanted else []
        values += wanted
    return " AND ".join(conditions), values

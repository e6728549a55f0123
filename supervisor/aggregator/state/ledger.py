"""The table of requests, and the counts that follow from it. Each change is one transaction."""

import sqlite3
import time
from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.history import decisions
from sentinel.shared.protocol.requests import Answer, Decision, Outcome, Request, Stage
from sentinel.shared.protocol.supervision import Member

ALL_TIME = ""
PRUNED_AT_ONCE = 2000

_STORED = (*Request.__struct_fields__, "agent_key", "pane_id", "session", "agent", "opened_at")
_UPSERT = f"""
    INSERT INTO requests ({", ".join(_STORED)}) VALUES ({", ".join(f":{name}" for name in _STORED)})
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = :{name}" for name in Request.__struct_fields__[1:])}
"""
_NUMBER = "UPDATE requests SET ts = ?, seq = (SELECT coalesce(max(seq), 0) + 1 FROM requests) WHERE id = ?"
_COUNT = """
    INSERT INTO tallies VALUES (?, ?, 1, ?, ?) ON CONFLICT (agent_key, outcome)
    DO UPDATE SET count = count + 1, last_at = excluded.last_at, last_command = excluded.last_command
"""
# The newest decision stays, since the next one is numbered from it.
_PRUNE = f"""
    DELETE FROM requests WHERE id IN (
        SELECT id FROM requests
        WHERE ts < ? AND stage = 'closed' AND seq < (SELECT max(seq) FROM requests) LIMIT {PRUNED_AT_ONCE}
    )
"""


class Tally(Struct, frozen=True):
    count: int = 0
    last_at: float | None = None
    last_command: str | None = None


class Row(Struct, frozen=True, kw_only=True):
    request: Request
    agent_key: str
    pane_id: str
    session: str
    agent: str
    opened_at: float


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        rows = database.execute("SELECT * FROM requests WHERE stage != 'closed'")
        self.open = {row.request.id: row for row in sorted(map(_row, rows), key=lambda row: row.opened_at)}
        """Oldest first. That is the order of the queue, and of the inbox."""
        self._tallies: defaultdict[str, dict[Outcome, Tally]] = defaultdict(dict)
        for key, outcome, *tally in database.execute("SELECT * FROM tallies"):
            self._tallies[key][Outcome(outcome)] = Tally(*tally)

    def tally(self, agent_key: str, outcome: Outcome) -> Tally:
        return self._tallies.get(agent_key, {}).get(outcome, Tally())

    def agent_keys(self) -> set[str]:
        return ({row.agent_key for row in self.open.values()} | self._tallies.keys()) - {ALL_TIME}

    def open_for(self, agent_key: str) -> list[Request]:
        return [row.request for row in self.open.values() if row.agent_key == agent_key]

    def find(self, request_id: str) -> Row | None:
        if row := self.open.get(request_id):
            return row
        stored = self._database.execute("SELECT * FROM requests WHERE id = ?", [request_id]).fetchone()
        return _row(stored) if stored else None

    def is_news(self, request: Request) -> bool:
        """False for a repeated message that the record has already passed."""
        if not (row := self.find(request.id)):
            return True
        return row.request.stage is not Stage.CLOSED and (bool(request.outcome) or not row.request.outcome)

    def record(self, member: Member, request: Request) -> Decision | None:
        """Stores a request as it now is. Returns the decision if this gave it its outcome."""
        if row := self.open.get(request.id):
            return self._store(row, request)
        agent, fresh = member.agent, replace(request, outcome=None)
        origin = {"agent_key": agent.key, "pane_id": agent.pane_id, "session": member.session, "agent": agent.name}
        return self._store(Row(request=fresh, opened_at=time.time(), **origin), request)

    def grant(self, request_id: str) -> None:
        row = self.open[request_id]
        self._store(row, replace(row.request, stage=Stage.GRANTED))

    def close(self, request_id: str) -> Decision | None:
        """Ends a request on which no worker will report."""
        row = self.open[request_id]
        maybe_pressed = row.request.stage in (Stage.GRANTED, Stage.PRESSED)
        outcome = Outcome.UNCONFIRMED if maybe_pressed else Outcome.ABANDONED
        return self._store(row, replace(row.request, stage=Stage.CLOSED, outcome=outcome))

    def note_answer(self, row: Row, answer: Answer) -> None:
        self._store(row, replace(row.request, answer=answer))

    def forget(self, agent_key: str) -> None:
        """Drops the counts of an agent that has ended. Its decisions and the totals stay."""
        self._tallies.pop(agent_key, None)
        with self._database:
            self._database.execute("DELETE FROM tallies WHERE agent_key = ?", [agent_key])

    def prune(self, before: float) -> bool:
        """Deletes some old decisions, and returns whether more remain. The totals stay."""
        with self._database:
            return self._database.execute(_PRUNE, [before]).rowcount == PRUNED_AT_ONCE

    def _store(self, row: Row, request: Request) -> Decision | None:
        decided = request.outcome if not row.request.outcome else None
        row = replace(row, request=replace(request, outcome=row.request.outcome or request.outcome))
        if request.stage is Stage.CLOSED:
            self.open.pop(request.id, None)
        else:
            self.open[request.id] = row
        with self._database:
            if request.stage is Stage.CLOSED and not row.request.outcome:
                self._database.execute("DELETE FROM requests WHERE id = ?", [request.id])
                return None
            origin = {name: getattr(row, name) for name in Row.__struct_fields__[1:]}
            self._database.execute(_UPSERT, decisions.to_row(row.request) | origin)
            return self._decide(row, decided) if decided else None

    def _decide(self, row: Row, outcome: Outcome) -> Decision:
        now, request = time.time(), row.request
        self._database.execute(_NUMBER, [now, request.id])
        for key in (row.agent_key, ALL_TIME):
            # The all-time row outlives the history, so it keeps no command.
            command = request.command[:1000] if key else ""
            self._database.execute(_COUNT, [key, outcome, now, command])
            self._tallies[key][outcome] = Tally(self.tally(key, outcome).count + 1, now, command)
        query = f"SELECT {decisions.COLUMNS} FROM requests WHERE id = ?"
        return decisions.from_row(self._database.execute(query, [request.id]).fetchone(), Decision)


def _row(stored: sqlite3.Row) -> Row:
    origin = {name: stored[name] for name in Row.__struct_fields__[1:]}
    return Row(request=decisions.from_row(stored, Request), **origin)

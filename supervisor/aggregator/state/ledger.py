"""The table of requests, and the counts that follow from it. Each change is one transaction."""

import sqlite3
import time
from collections import defaultdict

import msgspec
from msgspec.structs import replace

from sentinel.shared.history import decisions
from sentinel.shared.protocol.requests import Decision, Outcome, Request, Stage
from sentinel.shared.protocol.supervision import Member

ALL_TIME = ""

_STORED = (*Request.__struct_fields__, "agent_key", "pane_id", "session", "agent", "opened_at")
_INSERT = f"INSERT INTO requests ({', '.join(_STORED)}) VALUES ({', '.join(f':{name}' for name in _STORED)})"
_UPDATE = f"UPDATE requests SET {', '.join(f'{name} = :{name}' for name in Request.__struct_fields__)} WHERE id = :id"
_NUMBER = "UPDATE requests SET ts = ?, seq = (SELECT coalesce(max(seq), 0) + 1 FROM requests) WHERE id = ?"
_COUNT = """
    INSERT INTO tallies VALUES (?, ?, 1, ?, ?) ON CONFLICT (agent_key, outcome)
    DO UPDATE SET count = count + 1, last_at = excluded.last_at, last_command = excluded.last_command
"""


class Tally(msgspec.Struct, frozen=True):
    count: int = 0
    last_at: float | None = None
    last_command: str | None = None


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        rows = database.execute("SELECT * FROM requests WHERE stage != 'closed' ORDER BY opened_at")
        self.open = {row["agent_key"]: decisions.from_row(row, Request) for row in rows}
        """Each agent's open request, oldest first. That is the order of the queue."""
        self._tallies: defaultdict[str, dict[Outcome, Tally]] = defaultdict(dict)
        for key, outcome, *tally in database.execute("SELECT * FROM tallies"):
            self._tallies[key][Outcome(outcome)] = Tally(*tally)

    def tally(self, agent_key: str, outcome: Outcome) -> Tally:
        return self._tallies.get(agent_key, {}).get(outcome, Tally())

    def agent_keys(self) -> set[str]:
        return (self.open.keys() | self._tallies.keys()) - {ALL_TIME}

    def is_news(self, request: Request) -> bool:
        """False for a repeated message that the record has already passed."""
        stored = self._stored(request.id)
        return not stored or (stored["stage"] != Stage.CLOSED and (bool(request.outcome) or not stored["outcome"]))

    def record(self, member: Member, request: Request) -> Decision | None:
        """Stores a request as it now is. Returns the decision if this gave it its outcome."""
        agent = member.agent
        with self._database:
            if not self._stored(request.id):
                origin = {"agent_key": agent.key, "pane_id": agent.pane.id, "session": member.session}
                row = (
                    decisions.to_row(request)
                    | origin
                    | {"agent": agent.name, "opened_at": time.time(), "outcome": None}
                )
                self._database.execute(_INSERT, row)
            return self._update(agent.key, request)

    def move(self, agent_key: str, stage: Stage) -> None:
        with self._database:
            self._update(agent_key, replace(self.open[agent_key], stage=stage))

    def close(self, agent_key: str) -> Decision | None:
        """Ends the open request of a worker that will not report on it."""
        if not (request := self.open.get(agent_key)):
            return None
        maybe_pressed = request.stage in (Stage.GRANTED, Stage.PRESSED)
        outcome = request.outcome or (Outcome.UNCONFIRMED if maybe_pressed else Outcome.ABANDONED)
        with self._database:
            return self._update(agent_key, replace(request, stage=Stage.CLOSED, outcome=outcome))

    def forget(self, agent_key: str) -> None:
        """Drops the counts of an agent that has ended. Its decisions and the totals stay."""
        self._tallies.pop(agent_key, None)
        with self._database:
            self._database.execute("DELETE FROM tallies WHERE agent_key = ?", [agent_key])

    def _stored(self, request_id: str) -> sqlite3.Row | None:
        query = "SELECT stage, outcome FROM requests WHERE id = ?"
        row: sqlite3.Row | None = self._database.execute(query, [request_id]).fetchone()
        return row

    def _update(self, agent_key: str, request: Request) -> Decision | None:
        stored = self._stored(request.id)
        assert stored
        if stored["outcome"]:
            request = replace(request, outcome=Outcome(stored["outcome"]))
        self._database.execute(_UPDATE, decisions.to_row(request))
        if request.stage is not Stage.CLOSED:
            self.open[agent_key] = request
        elif agent_key in self.open and self.open[agent_key].id == request.id:
            del self.open[agent_key]
        if stored["outcome"] or not request.outcome:
            return None
        now = time.time()
        self._database.execute(_NUMBER, [now, request.id])
        for key in (agent_key, ALL_TIME):
            self._database.execute(_COUNT, [key, request.outcome, now, request.command])
            self._tallies[key][request.outcome] = Tally(
                self.tally(key, request.outcome).count + 1, now, request.command
            )
        query = f"SELECT {decisions.COLUMNS} FROM requests WHERE id = ?"
        return decisions.from_row(self._database.execute(query, [request.id]).fetchone(), Decision)

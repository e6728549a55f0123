"""Who is paused. The narrowest switch that is set decides: the agent's, its session's, then the one for all."""

import sqlite3
from collections.abc import Iterable

from sentinel.shared.protocol.supervision import Member

Switch = tuple[str, str]
_ALL: Switch = ("all", "")


class Pauses:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        rows = database.execute("SELECT scope, name, paused FROM pauses")
        self._switches: dict[Switch, bool] = {(scope, name): bool(paused) for scope, name, paused in rows}

    @property
    def all(self) -> bool:
        return self._switches.get(_ALL, False)

    def holds(self, member: Member) -> bool:
        by_session = self._switches.get(("session", member.session), self.all)
        return self._switches.get(("agent", member.agent.key), by_session)

    def names_session(self, session: str) -> bool:
        return ("session", session) in self._switches

    def agent_keys(self) -> set[str]:
        return {name for scope, name in self._switches if scope == "agent"}

    def set_all(self, paused: bool) -> None:
        self._save({_ALL: paused})

    def set_session(self, session: str, members: Iterable[Member], paused: bool) -> None:
        """Its agents get switches of their own too, which outlast a new name for the session."""
        self._save(self._switches | {("session", session): paused} | _switches_of(members, paused))

    def set_agents(self, members: Iterable[Member], paused: bool) -> None:
        self._save(self._switches | _switches_of(members, paused))

    def forget(self, agent_key: str) -> None:
        if ("agent", agent_key) in self._switches:
            self._save({switch: on for switch, on in self._switches.items() if switch != ("agent", agent_key)})

    def _save(self, switches: dict[Switch, bool]) -> None:
        with self._database:
            self._database.execute("DELETE FROM pauses")
            rows = ((scope, name, paused) for (scope, name), paused in switches.items())
            self._database.executemany("INSERT INTO pauses VALUES (?, ?, ?)", rows)
        self._switches = switches


def _switches_of(members: Iterable[Member], paused: bool) -> dict[Switch, bool]:
    return {("agent", member.agent.key): paused for member in members}

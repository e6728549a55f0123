"""The shared state of all agents. It knows nothing of sockets."""

import sqlite3
import time

from msgspec.structs import asdict

from sentinel.shared import home
from sentinel.shared.errors import SentinelError
from sentinel.shared.host.discovery import is_shared_daemon
from sentinel.shared.host.processes import Process
from sentinel.shared.policy.place import locate
from sentinel.shared.protocol.messages import Instruct, NewRules, Seen, Welcome
from sentinel.shared.protocol.requests import Answer, Decision, Request, Route, Stage
from sentinel.shared.protocol.supervision import Roster
from sentinel.shared.settings.model import Settings
from sentinel.shared.settings.scopes import resolve
from sentinel.supervisor.aggregator.load import readings
from sentinel.supervisor.aggregator.permits import Permits
from sentinel.supervisor.aggregator.state.ledger import Ledger, Row
from sentinel.supervisor.aggregator.state.pauses import Pauses
from sentinel.supervisor.aggregator.state.slots import Slots
from sentinel.supervisor.aggregator.wards import Publish, Send, Ward


class Fleet:
    def __init__(self, database: sqlite3.Connection, settings: Settings, send: Send, publish: Publish) -> None:
        self.ledger = Ledger(database)
        self.pauses = Pauses(database)
        self.slots = Slots(database)
        self.permits = Permits(self.ledger, self.pauses, self.slots, publish)
        self.roster = Roster()
        self.wards: dict[str, Ward] = {}
        self.reading = readings.take(None)
        self.off = home.is_off()
        self._send = send
        self._publish = publish
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.written = settings
        """As the file had them."""
        self._resolved_at = time.time()
        self.settings = resolve(settings, now=self._resolved_at)
        """As they hold for the machine as a whole."""
        for ward in self.wards.values():
            self._resolve(ward)

    def _resolve(self, ward: Ward) -> None:
        agent, session = ward.member.agent, ward.member.session or None
        project, shared = locate(agent.folder).project, is_shared_daemon(agent.name, agent.process.pid)
        rules = resolve(self.written, project=project, session=session, any_session=shared, now=time.time()).rules
        if rules != ward.rules:
            ward.rules = rules
            ward.tell(NewRules(rules))

    def tick(self) -> None:
        self.reading = readings.take(self.reading)
        self.off = home.is_off()
        if (expiry := self.settings.expires_at) and self._resolved_at < expiry <= time.time():
            self.configure(self.written)
            self._publish("settings.expired", {})

    def enrol(self, roster: Roster) -> None:
        before, self.roster, self.wards = self.wards, roster, {}
        for member in roster.members:
            earlier = before.pop(member.agent.key, None)
            ward = self.wards[member.agent.key] = earlier or Ward(member, self._send)
            was, ward.member = ward.member, member
            ward.connected = ward.connected and member.worker_pid == was.worker_pid
            if not earlier:
                self._publish("agent.added", ward.fields())
            if not earlier or member.session != was.session:
                self._resolve(ward)
            if member.unwatched and not was.unwatched:
                self._publish("agent.unwatched", ward.fields())
        for ward in before.values():
            self._publish("agent.removed", ward.fields())
        # An agent that is only suspended, or manual for now, keeps its counts, its pause and its open requests.
        for key in (self.ledger.agent_keys() | self.pauses.agent_keys()) - self.wards.keys():
            if not Process.from_key(key).alive():
                for request in self.ledger.open_for(key):
                    self._announce(self.ledger.close(request.id))
                self.ledger.forget(key)
                self.pauses.forget(key)

    def welcome(self, ward: Ward) -> None:
        ward.connected = True
        ward.tell(Welcome(ward.rules, tuple(self.ledger.open_for(ward.key))))

    def note_seen(self, ward: Ward, seen: Seen) -> None:
        if seen.state is not ward.seen.state:
            ward.state_since = time.time()
            self._publish("agent.state", ward.fields() | {"state": seen.state})
        ward.seen = seen

    def note_request(self, ward: Ward, request: Request) -> None:
        if not self.ledger.is_news(request):
            return
        if request.route is Route.SCREEN and request.stage is not Stage.CLOSED:
            # A screen shows one dialog at a time.
            for earlier in self.ledger.open_for(ward.key):
                if earlier.route is Route.SCREEN and earlier.id != request.id:
                    self._announce(self.ledger.close(earlier.id))
        self._announce(self.ledger.record(ward.member, request))
        if request.stage is Stage.CLOSED and request.answer:
            self._publish("request.answered", ward.fields() | {"id": request.id, "answer": request.answer})
        self.permits.note(ward, request)

    def grant_permits(self) -> None:
        self.permits.grant(self.wards, self.settings, self.reading, self.off)

    def needs_person(self, row: Row) -> bool:
        wait = self.permits.waits.get(row.request.id)
        return row.agent_key in self.wards and (
            row.request.stage in (Stage.LEFT, Stage.HELD) or bool(wait and not wait.queued)
        )

    def instruct(self, request_id: str, answer: Answer) -> None:
        """Passes the person's answer to the worker, which will say whether it could give it."""
        if not (row := self.ledger.find(request_id)):
            raise SentinelError("request not found")
        request, once_more = row.request, None
        if request.stage is Stage.CLOSED:
            if not request.refused or request.answer is Answer.YES or answer is Answer.NO:
                raise SentinelError("that request is no longer waiting")
            once_more = request.identity
        if not ((ward := self.wards.get(row.agent_key)) and ward.connected):
            raise SentinelError("its agent is not being watched now")
        ward.tell(Instruct(request.id, answer, request.route, once_more))
        if once_more:
            self.ledger.note_answer(row, answer)

    def set_off(self, off: bool) -> None:
        home.set_off(off)
        self.off = off
        self._publish("control.off" if off else "control.on", {})

    def set_paused(self, paused: bool, session: str | None, pane_id: str | None) -> None:
        members = [member for member in self.roster.members if session in (None, member.session)]
        if session is not None and not members and not self.pauses.names_session(session):
            raise SentinelError("session not found")
        if pane_id is not None:
            if not (members := [member for member in members if member.agent.pane_id == pane_id]):
                raise SentinelError("pane not found")
            self.pauses.set_agents(members, paused)
        elif session is not None:
            self.pauses.set_session(session, members, paused)
        else:
            self.pauses.set_all(paused)
        self._publish("control.paused" if paused else "control.resumed", {"session": session, "pane_id": pane_id})

    def _announce(self, decision: Decision | None) -> None:
        if decision:
            self._publish(f"decision.{decision.outcome}", asdict(decision))

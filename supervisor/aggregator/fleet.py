"""The shared state of all agents, and the granting of permits. It knows nothing of sockets."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from sentinel.shared.errors import SentinelError
from sentinel.shared.host import processes
from sentinel.shared.host.processes import Process
from sentinel.shared.protocol.messages import NewRules, Permit, Seen, ToWorker, Welcome
from sentinel.shared.protocol.requests import Decision, Outcome, Request, Stage
from sentinel.shared.protocol.supervision import Member, Roster
from sentinel.shared.settings.model import Settings
from sentinel.supervisor.aggregator.load import readings
from sentinel.supervisor.aggregator.load.jobs import Job
from sentinel.supervisor.aggregator.load.scheduler import Gate, admit
from sentinel.supervisor.aggregator.state.ledger import Ledger
from sentinel.supervisor.aggregator.state.pauses import Pauses
from sentinel.supervisor.aggregator.state.slots import Slots

Send = Callable[[int, ToWorker], None]
Publish = Callable[[str, dict[str, object]], None]


@dataclass
class Ward:
    """An agent that Sentinel looks after."""

    member: Member
    seen: Seen = field(default_factory=Seen)
    state_since: float = field(default_factory=time.time)
    connected: bool = False
    presses: deque[float] = field(default_factory=deque)
    """When it got its keys of the last minute."""
    waits_for: str | None = None
    """Why its request has no permit."""
    queued: bool = False

    @property
    def key(self) -> str:
        return self.member.agent.key

    def fields(self) -> dict[str, object]:
        return {"pane_id": self.member.agent.pane.id, "session": self.member.session, "agent": self.member.agent.name}


class Fleet:
    def __init__(self, database: sqlite3.Connection, settings: Settings, send: Send, publish: Publish) -> None:
        self.settings = settings
        self.ledger = Ledger(database)
        self.pauses = Pauses(database)
        self.slots = Slots(database)
        self.roster = Roster()
        self.wards: dict[str, Ward] = {}
        self.reading = readings.take(None)
        self._gate = Gate()
        self._send = send
        self._publish = publish

    def enrol(self, roster: Roster) -> None:
        before, self.roster, self.wards = self.wards, roster, {}
        for member in roster.members:
            if not (ward := before.pop(member.agent.key, None)):
                ward = Ward(member)
                self._publish("agent.added", ward.fields())
            if member.worker_pid != ward.member.worker_pid:
                ward.connected = False
            if member.unwatched and not ward.member.unwatched:
                self._publish("agent.unwatched", ward.fields())
            ward.member = member
            self.wards[ward.key] = ward
        for ward in before.values():
            self._publish("agent.removed", ward.fields())
        # An agent that is only suspended, or manual for now, keeps its counts, its pause and its open request.
        for key in (self.ledger.agent_keys() | self.pauses.agent_keys()) - self.wards.keys():
            if not Process.from_key(key).alive():
                self._announce(self.ledger.close(key))
                self.ledger.forget(key)
                self.pauses.forget(key)

    def welcome(self, ward: Ward) -> None:
        ward.connected = True
        self._tell(ward, Welcome(self.settings.rules, self.ledger.open.get(ward.key)))

    def note_seen(self, ward: Ward, seen: Seen) -> None:
        if seen.state is not ward.seen.state:
            ward.state_since = time.time()
            self._publish("agent.state", ward.fields() | {"state": seen.state})
        ward.seen = seen

    def note_request(self, ward: Ward, request: Request) -> None:
        if not self.ledger.is_news(request):
            return
        earlier = self.ledger.open.get(ward.key)
        if earlier and earlier.id != request.id and request.stage is not Stage.CLOSED:
            self._announce(self.ledger.close(ward.key))
        self._announce(self.ledger.record(ward.member, request))
        if request.stage is Stage.PRESSED:
            ward.presses.append(time.monotonic())
        job = self.slots.jobs.get(request.id)
        # Even an abandoned request may be running, if the person said yes first. Its processes will tell.
        if job and request.outcome in (Outcome.APPROVED, Outcome.UNCONFIRMED, Outcome.ABANDONED):
            self.slots.put(request.id, replace(job, confirmed=job.confirmed or processes.now()))
        elif request.stage in (Stage.HELD, Stage.LEFT):
            self.end_job(request.id)

    def end_job(self, request_id: str) -> None:
        if job := self.slots.release(request_id):
            self._publish("job.ended", {"id": request_id, "pane_id": job.agent.pane.id, "agent": job.agent.name})

    def configure(self, settings: Settings) -> None:
        self.settings = settings
        for ward in self.wards.values():
            self._tell(ward, NewRules(settings.rules))
        self._publish("settings.reloaded", {})

    def set_paused(self, paused: bool, session: str | None, pane_id: str | None) -> None:
        members = [member for member in self.roster.members if session in (None, member.session)]
        if session is not None and not members and not self.pauses.names_session(session):
            raise SentinelError("session not found")
        if pane_id is not None:
            if not (members := [member for member in members if member.agent.pane.id == pane_id]):
                raise SentinelError("pane not found")
            self.pauses.set_agents(members, paused)
        elif session is not None:
            self.pauses.set_session(session, members, paused)
        else:
            self.pauses.set_all(paused)
        self._publish("control.paused" if paused else "control.resumed", {"session": session, "pane_id": pane_id})

    def grant_permits(self) -> None:
        """Answers every waiting request that may go ahead now."""
        line: list[Ward] = []
        for key, request in list(self.ledger.open.items()):
            if request.stage is not Stage.WANTED or not (ward := self.wards.get(key)):
                continue
            if ward.connected and (hold := self._hold(ward)):
                ward.waits_for, ward.queued = hold, False
                self.end_job(request.id)
            elif request.heavy and request.id not in self.slots.jobs:
                line += [ward] if ward.connected else []
            elif ward.connected:
                self._grant(ward)
        now = processes.now()
        ages = [(now - job.granted) / 1000 for job in self.slots.jobs.values()]
        admission = admit(self._gate, len(line), ages, self.reading, self.settings.load)
        self._gate = admission.gate
        for ward in line[: admission.count]:
            self._grant(ward)
        for place, ward in enumerate(line[admission.count :], 1):
            if not ward.queued:
                self._publish("job.queued", self._job_fields(ward))
            ward.waits_for, ward.queued = f"number {place} in the queue: {admission.reason}", True
        for ward in self.wards.values():
            if not (waiting := self.ledger.open.get(ward.key)) or waiting.stage is not Stage.WANTED:
                ward.waits_for, ward.queued = None, False

    def _hold(self, ward: Ward) -> str | None:
        if self.pauses.holds(ward.member):
            return "paused"
        while ward.presses and ward.presses[0] < time.monotonic() - 60:
            ward.presses.popleft()
        limit = self.settings.watch.approvals_per_minute
        return f"{limit} approvals in a minute is the limit" if len(ward.presses) >= limit else None

    def _grant(self, ward: Ward) -> None:
        """The record comes first, so that nothing is approved off it."""
        request, now = self.ledger.open[ward.key], processes.now()
        if request.heavy:
            for request_id, job in list(self.slots.jobs.items()):
                if job.agent == ward.member.agent and job.confirmed and not job.superseded:
                    self.slots.put(request_id, replace(job, superseded=now))
            if request.id not in self.slots.jobs:
                self._publish("job.started", self._job_fields(ward))
            self.slots.put(request.id, self.slots.jobs.get(request.id) or Job(agent=ward.member.agent, granted=now))
        self.ledger.move(ward.key, Stage.GRANTED)
        self._tell(ward, Permit(request.id))

    def _job_fields(self, ward: Ward) -> dict[str, object]:
        request = self.ledger.open[ward.key]
        return ward.fields() | {"id": request.id, "command": request.command}

    def _tell(self, ward: Ward, message: ToWorker) -> None:
        if ward.connected and ward.member.worker_pid:
            self._send(ward.member.worker_pid, message)

    def _announce(self, decision: Decision | None) -> None:
        if decision:
            self._publish(f"decision.{decision.outcome}", asdict(decision))

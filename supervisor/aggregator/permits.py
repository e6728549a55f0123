"""Grants permits: at once for light calls, and through the scheduler for heavy ones."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from sentinel.shared.host import processes
from sentinel.shared.protocol.messages import Permit, Withheld
from sentinel.shared.protocol.requests import Outcome, Request, Route, Stage
from sentinel.shared.settings.model import Settings
from sentinel.supervisor.aggregator.load.jobs import Job
from sentinel.supervisor.aggregator.load.readings import Reading
from sentinel.supervisor.aggregator.load.scheduler import Gate, admit
from sentinel.supervisor.aggregator.state.ledger import Ledger
from sentinel.supervisor.aggregator.state.pauses import Pauses
from sentinel.supervisor.aggregator.state.slots import Slots
from sentinel.supervisor.aggregator.wards import Publish, Ward


class Wait(NamedTuple):
    reason: str
    queued: bool


class Permits:
    def __init__(self, ledger: Ledger, pauses: Pauses, slots: Slots, publish: Publish) -> None:
        self.waits: dict[str, Wait] = {}
        """Why each request that wants a permit has none."""
        self._ledger = ledger
        self._pauses = pauses
        self._slots = slots
        self._publish = publish
        self._gate = Gate()

    @property
    def queued(self) -> int:
        return sum(wait.queued for wait in self.waits.values())

    def note(self, ward: Ward, request: Request) -> None:
        """Learns from a worker's report what became of a permit."""
        if request.stage is Stage.PRESSED and request.route is Route.SCREEN:
            ward.presses.append(time.monotonic())
        if not (job := self._slots.jobs.get(request.id)):
            return
        # Even an abandoned request may be running, if the person said yes first. Its processes will tell.
        if request.outcome in (Outcome.APPROVED, Outcome.UNCONFIRMED, Outcome.ABANDONED):
            self._slots.put(request.id, replace(job, confirmed=job.confirmed or processes.now()))
        elif request.stage in (Stage.HELD, Stage.LEFT, Stage.CLOSED):
            self.end_job(request.id)

    def end_job(self, request_id: str) -> None:
        if job := self._slots.release(request_id):
            self._publish("job.ended", {"id": request_id, "pane_id": job.agent.pane_id, "agent": job.agent.name})

    def grant(self, wards: Mapping[str, Ward], settings: Settings, reading: Reading, off: bool) -> None:
        """Answers every waiting request that may go ahead now."""
        before, self.waits = self.waits, {}
        line: list[tuple[Ward, Request]] = []
        for row in list(self._ledger.open.values()):
            request, ward = row.request, wards.get(row.agent_key)
            if request.stage is not Stage.WANTED or not (ward and ward.connected):
                continue
            if reason := "switched off" if off else self._hold(ward, request, settings):
                self.end_job(request.id)
                self._withhold(ward, request, Wait(reason, queued=False), before)
            elif request.heavy and request.id not in self._slots.jobs:
                line.append((ward, request))
            else:
                self._grant(ward, request)
        now = processes.now()
        ages = [(now - job.granted) / 1000 for job in self._slots.jobs.values()]
        admission = admit(self._gate, len(line), ages, reading, settings.load)
        self._gate = admission.gate
        for ward, request in line[: admission.count]:
            self._grant(ward, request)
        for place, (ward, request) in enumerate(line[admission.count :], 1):
            self._withhold(ward, request, Wait(f"number {place} in the queue: {admission.reason}", queued=True), before)

    def _hold(self, ward: Ward, request: Request, settings: Settings) -> str | None:
        if self._pauses.holds(ward.member):
            return "paused"
        while ward.presses and ward.presses[0] < time.monotonic() - 60:
            ward.presses.popleft()
        limit = settings.watch.approvals_per_minute
        too_many = request.route is Route.SCREEN and len(ward.presses) >= limit
        return f"{limit} approvals in a minute is the limit" if too_many else None

    def _withhold(self, ward: Ward, request: Request, wait: Wait, before: Mapping[str, Wait]) -> None:
        self.waits[request.id], earlier = wait, before.get(request.id)
        if wait.queued and not (earlier and earlier.queued):
            self._publish("job.queued", ward.fields() | {"id": request.id, "command": request.command})
        if request.route is Route.HOOK and wait != earlier:
            ward.tell(Withheld(request.id, wait.queued, wait.reason))

    def _grant(self, ward: Ward, request: Request) -> None:
        """The record comes first, so that nothing is approved off it."""
        now = processes.now()
        for request_id, job in list(self._slots.jobs.items()):
            if job.agent == ward.member.agent and job.confirmed and not job.superseded:
                self._slots.put(request_id, replace(job, superseded=now))
        if request.heavy and request.id not in self._slots.jobs:
            self._slots.put(request.id, Job(agent=ward.member.agent, granted=now, folder=request.cwd))
            self._publish("job.started", ward.fields() | {"id": request.id, "command": request.command})
        self._ledger.grant(request.id)
        ward.tell(Permit(request.id))

"""Builds the status from the fleet, and writes it."""

import os
import time
from pathlib import Path

import msgspec

from sentinel.shared import home
from sentinel.shared.agents.model import Mode, State
from sentinel.shared.protocol.requests import Outcome, Request, Stage
from sentinel.shared.protocol.status import UNWATCHED, Config, LoadStatus, OpenRequest, Status, Totals, Watched, date
from sentinel.shared.protocol.supervision import Aggregate
from sentinel.shared.settings.model import seconds
from sentinel.supervisor.aggregator.fleet import Fleet, Ward
from sentinel.supervisor.aggregator.state.ledger import ALL_TIME

_STOPPED_STATES = (State.QUESTION, State.LIMITED, State.ERROR)


def snapshot(fleet: Fleet, task: Aggregate) -> Status:
    now, limits, reading = time.time(), fleet.settings.load, fleet.reading
    watching = tuple(_watched(fleet, ward) for ward in fleet.wards.values())
    return Status(
        pid=task.instance.process.pid,
        aggregator_pid=os.getpid(),
        started_at=date(task.started_at),
        uptime_seconds=max(0, int(now - task.started_at)),
        config=Config(
            interval_ms=round(1000 * seconds(fleet.settings.watch.interval)),
            block_danger=True,
            notifications=False,
            dry_run=task.instance.options.dry_run,
        ),
        paused=fleet.pauses.all,
        servers=fleet.roster.servers,
        watching=watching,
        manual=fleet.roster.manual,
        totals=Totals(
            approvals=fleet.ledger.tally(ALL_TIME, Outcome.APPROVED).count,
            asked=fleet.ledger.tally(ALL_TIME, Outcome.ASKED).count,
            blocked=fleet.ledger.tally(ALL_TIME, Outcome.BLOCKED).count,
            panes_watched=len(watching),
        ),
        load=LoadStatus(
            cpu_percent=reading.cpu_percent,
            memory_percent=reading.memory_percent,
            memory_total_bytes=reading.memory_total_bytes,
            running=len(fleet.slots.jobs),
            queued=sum(ward.queued for ward in fleet.wards.values()),
            cpu_ceiling=limits.cpu,
            memory_ceiling=limits.memory,
            job_limit=limits.jobs,
        ),
        updated_at=date(now),
    )


def write(status: Status) -> None:
    draft = Path(f"{home.STATUS_FILE}.tmp")
    draft.write_bytes(msgspec.json.encode(status))
    draft.replace(home.STATUS_FILE)


def _watched(fleet: Fleet, ward: Ward) -> Watched:
    member, seen, request = ward.member, ward.seen, fleet.ledger.open.get(ward.key)
    approved, blocked = (fleet.ledger.tally(ward.key, outcome) for outcome in (Outcome.APPROVED, Outcome.BLOCKED))
    paused = fleet.pauses.holds(member)
    left_to_person = request is not None and (request.stage in (Stage.LEFT, Stage.HELD) or paused)
    return Watched(
        session=member.session,
        pane_id=member.agent.pane.id,
        pane_title=member.title,
        server=member.agent.pane.server,
        agent=member.agent.name,
        agent_pid=member.agent.process.pid,
        worker_pid=member.worker_pid,
        state=UNWATCHED if member.unwatched else seen.state,
        state_since=date(ward.state_since),
        mode=seen.mode,
        paused=paused,
        unguarded=seen.mode in (Mode.AUTO, Mode.BYPASS),
        polled=seen.polled,
        needs_you=member.unwatched or left_to_person or seen.state in _STOPPED_STATES,
        note=_note(ward, request),
        request=_open_request(request, ward.queued) if request else None,
        approvals=approved.count,
        asked=fleet.ledger.tally(ward.key, Outcome.ASKED).count,
        blocked=blocked.count,
        last_approval_at=date(approved.last_at) if approved.last_at else None,
        last_blocked_at=date(blocked.last_at) if blocked.last_at else None,
        last_blocked_command=blocked.last_command,
    )


def _note(ward: Ward, request: Request | None) -> str | None:
    if ward.member.unwatched:
        return f"its worker keeps failing; see {home.LOG_FILE}"
    if request and request.stage is Stage.LEFT:
        return f"dry run: {request.reason}" if request.outcome is Outcome.WOULD_APPROVE else request.reason
    return ward.waits_for or ward.seen.note


def _open_request(request: Request, queued: bool) -> OpenRequest:
    return OpenRequest(
        id=request.id,
        tool=request.tool,
        command=request.command,
        verdict=request.verdict,
        category=request.category,
        rule=request.rule,
        queued=queued,
    )

"""Builds the status from the fleet, and writes it."""

import os
import time
from pathlib import Path

import msgspec

from sentinel.shared import home
from sentinel.shared.agents.model import Mode, State
from sentinel.shared.policy.masking import mask
from sentinel.shared.protocol.requests import Outcome, Request, Stage
from sentinel.shared.protocol.status import (
    UNWATCHED,
    Config,
    LoadStatus,
    OpenRequest,
    Status,
    Totals,
    Waiting,
    Watched,
    date,
)
from sentinel.shared.protocol.supervision import Aggregate
from sentinel.shared.settings.model import seconds
from sentinel.supervisor.aggregator.fleet import Fleet
from sentinel.supervisor.aggregator.state.ledger import ALL_TIME, Row
from sentinel.supervisor.aggregator.wards import Ward

SHOWN_LENGTH = 1000
"""Of a command. The status is written every 2 s; the inbox has the whole."""
_STOPPED_STATES = (State.QUESTION, State.LIMITED, State.ERROR)


def snapshot(fleet: Fleet, task: Aggregate) -> Status:
    now, limits, reading = time.time(), fleet.settings.load, fleet.reading
    # Each agent shows one request: the oldest that needs the person, or else its oldest.
    rows = sorted(fleet.ledger.open.values(), key=lambda row: not fleet.needs_person(row))
    shown = {row.agent_key: row for row in reversed(rows)}
    watching = tuple(_watched(fleet, ward, shown.get(ward.key)) for ward in fleet.wards.values())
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
        off=fleet.off,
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
            queued=fleet.permits.queued,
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


def inbox(fleet: Fleet) -> tuple[Waiting, ...]:
    return tuple(
        Waiting(
            since=row.opened_at,
            session=fleet.wards[row.agent_key].member.session,
            pane_id=row.pane_id,
            agent=row.agent,
            request=row.request,
            note=_note(fleet, fleet.wards[row.agent_key], row.request),
        )
        for row in fleet.ledger.open.values()
        if fleet.needs_person(row)
    )


def _watched(fleet: Fleet, ward: Ward, row: Row | None) -> Watched:
    member, seen, request = ward.member, ward.seen, row.request if row else None
    approved, blocked = (fleet.ledger.tally(ward.key, outcome) for outcome in (Outcome.APPROVED, Outcome.BLOCKED))
    left_to_person = row is not None and fleet.needs_person(row)
    return Watched(
        session=member.session,
        pane_id=member.agent.pane_id,
        pane_title=mask(member.title),
        server=member.agent.pane.server if member.agent.pane else "",
        agent=member.agent.name,
        agent_pid=member.agent.process.pid,
        worker_pid=member.worker_pid,
        state=UNWATCHED if member.unwatched else seen.state,
        state_since=date(ward.state_since),
        mode=seen.mode,
        paused=fleet.pauses.holds(member),
        unguarded=seen.mode in (Mode.AUTO, Mode.BYPASS) and not seen.hooked,
        hooked=seen.hooked,
        polled=seen.polled,
        needs_you=member.unwatched or left_to_person or seen.state in _STOPPED_STATES,
        note=_note(fleet, ward, request),
        request=_open_request(fleet, request) if request else None,
        approvals=approved.count,
        asked=fleet.ledger.tally(ward.key, Outcome.ASKED).count,
        blocked=blocked.count,
        last_approval_at=date(approved.last_at) if approved.last_at else None,
        last_blocked_at=date(blocked.last_at) if blocked.last_at else None,
        last_blocked_command=blocked.last_command,
    )


def _note(fleet: Fleet, ward: Ward, request: Request | None) -> str | None:
    if ward.member.unwatched:
        return f"its worker keeps failing; see {home.LOG_FILE}"
    if request and request.stage is Stage.LEFT:
        return f"dry run: {request.reason}" if request.outcome is Outcome.WOULD_APPROVE else request.reason
    wait = fleet.permits.waits.get(request.id) if request else None
    return wait.reason if wait else ward.seen.note


def _open_request(fleet: Fleet, request: Request) -> OpenRequest:
    wait = fleet.permits.waits.get(request.id)
    return OpenRequest(
        id=request.id,
        tool=request.tool,
        command=request.command[:SHOWN_LENGTH],
        verdict=request.verdict,
        category=request.category,
        rule=request.rule,
        queued=bool(wait and wait.queued),
    )

"""`status.json`, version 1. Keys may be added, but none removed or retyped: other programs read it."""

import time
from typing import Literal

from msgspec import Struct

from sentinel.shared.agents.model import Mode
from sentinel.shared.policy.model import Category, Tool, Verdict
from sentinel.shared.protocol.requests import Request

UNWATCHED = "unwatched"


def date(timestamp: float) -> str:
    """Whole seconds, since some readers reject fractions."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(timestamp))


class Part(Struct, frozen=True, kw_only=True):
    pass


class Config(Part, frozen=True, kw_only=True):
    interval_ms: int
    block_danger: bool
    notifications: bool
    dry_run: bool


class OpenRequest(Part, frozen=True, kw_only=True):
    id: str
    tool: Tool
    command: str
    verdict: Verdict
    category: Category
    rule: str
    queued: bool


class Waiting(Part, frozen=True, kw_only=True):
    """An item of the inbox."""

    since: float
    session: str
    pane_id: str
    agent: str
    request: Request
    note: str | None


class Watched(Part, frozen=True, kw_only=True):
    session: str
    pane_id: str
    pane_title: str
    server: str
    agent: str
    agent_pid: int
    worker_pid: int | None
    state: str
    """An agent's `State`, or `unwatched`."""
    state_since: str
    mode: Mode | None
    paused: bool
    unguarded: bool
    polled: bool
    hooked: bool
    needs_you: bool
    note: str | None
    request: OpenRequest | None
    approvals: int
    asked: int
    blocked: int
    last_approval_at: str | None
    last_blocked_at: str | None
    last_blocked_command: str | None


class Manual(Part, frozen=True, kw_only=True):
    """An agent that `@sentinel off` or `sentinel off` keeps out of Sentinel's hands."""

    session: str
    pane_id: str
    agent: str


class Server(Part, frozen=True, kw_only=True):
    socket: str
    state: Literal["up", "absent", "stale"]
    error: str | None = None


class Totals(Part, frozen=True, kw_only=True):
    approvals: int
    asked: int
    blocked: int
    panes_watched: int


class LoadStatus(Part, frozen=True, kw_only=True):
    cpu_percent: float
    memory_percent: float
    memory_total_bytes: int
    running: int
    queued: int
    cpu_ceiling: float
    memory_ceiling: float
    job_limit: int


class Status(Part, frozen=True, kw_only=True):
    version: int = 1
    running: bool = True
    pid: int
    aggregator_pid: int
    started_at: str
    uptime_seconds: int
    config: Config
    paused: bool
    off: bool
    servers: tuple[Server, ...]
    watching: tuple[Watched, ...]
    manual: tuple[Manual, ...]
    totals: Totals
    load: LoadStatus
    updated_at: str

"""Follows a heavy job by its processes, since an agent's screen does not tell when a command has ended.

A job is whatever its agent starts around the approval, and all that descends from that.
Times are milliseconds on the clock of process start times.
"""

from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.host import processes
from sentinel.shared.host.discovery import Agent
from sentinel.shared.host.processes import Process
from sentinel.shared.policy.place import locate

ANSWER_MS = 15_000
"""A worker reports on its key sooner than this, unless it is gone."""
START_MS = 4_000
"""An agent starts the command within this time of taking the key."""
PRELUDE_MS = 1_500
"""Processes that have come and gone by now may have been the agent's preparations, not the command."""
IDLE_MS = 300_000
DETACHED_IDLE_MS = 10_000
"""A job that does no work for this long has become a watcher or left a daemon behind, and gives its slot back."""
WORK_SHARE = 0.005


class Job(Struct, frozen=True, kw_only=True):
    agent: Agent
    granted: int
    folder: str | None = None
    """Where the call runs, if that is known."""
    confirmed: int | None = None
    superseded: int | None = None
    """When the agent got its next permit. Later processes belong to that one."""


class Trace(Struct, frozen=True):
    """What has been seen of a job."""

    hosts: tuple[int, ...]
    """Shared daemons that run tools for agents of this kind."""
    worked_at: int
    cpu_ms: int = 0
    members: frozenset[Process] = frozenset()
    seen: bool = False


def follow(job: Job, trace: Trace | None) -> Trace | None:
    """None once the job is over. It reads many process tables, so it runs off the aggregator's loop."""
    now = processes.now()
    trace = trace or Trace(_hosts(job.agent), now)
    confirmed = job.confirmed or job.granted + ANSWER_MS
    # Of parallel calls, the next may get its permit before this one's process exists.
    closes = min(confirmed + START_MS, max(job.superseded or now + 1, confirmed + PRELUDE_MS))
    attached, fresh = _descendants(job, trace, range(job.granted, closes))
    members: dict[Process, int] = {}
    for root in fresh | trace.members:
        if root not in members and root.alive():
            stats = ((pid, processes.stat(pid)) for pid in processes.family(root.pid))
            members |= {Process(pid, stat.started): stat.cpu_ms for pid, stat in stats if stat}
    if not members:
        over = now > confirmed + (PRELUDE_MS if trace.seen else START_MS) or now < job.granted
        return None if over or not job.agent.process.alive() else replace(trace, members=frozenset())
    patience = IDLE_MS if any(member.pid in attached for member in members) else DETACHED_IDLE_MS
    cpu_ms = sum(members.values())
    if abs(cpu_ms - trace.cpu_ms) > WORK_SHARE * patience:
        trace = replace(trace, worked_at=now, cpu_ms=cpu_ms)
    return replace(trace, members=frozenset(members), seen=True) if now - trace.worked_at < patience else None


def _hosts(agent: Agent) -> tuple[int, ...]:
    marker = descriptions()[agent.name].tool_host
    return tuple(processes.with_argument(marker)) if marker else ()


def _descendants(job: Job, trace: Trace, window: range) -> tuple[set[int], set[Process]]:
    """All processes that may be running the agent's tools, and the job's among them and among the orphans."""
    agent = job.agent.process
    # A shared daemon may be the child of the agent that happened to start it, and runs every agent's tools.
    hosted = {pid for host in trace.hosts for pid in processes.family(host)}
    own = set(processes.family(agent.pid)) - hosted if agent.alive() else set()
    # A command that was put in the background is adopted by one of the agent's ancestors as soon as its shell ends.
    reapers = processes.ancestors(agent.pid) if processes.now() <= window.stop + PRELUDE_MS else []
    server = job.agent.pane.server_pid if job.agent.pane else None
    orphans = {pid for reaper in reapers if reaper != server for pid in processes.children(reaper)}
    fresh = {process for process in map(Process.of, own | hosted | orphans) if process and process.started in window}
    return own | hosted, {process for process in fresh if process.pid in own or _could_be_of(process, job)}


def _could_be_of(process: Process, job: Job) -> bool:
    """A process of unknown parentage counts if it works where the job does."""
    if not (here := processes.cwd(process.pid)):
        return False
    folders = (job.folder, locate(job.agent.folder).project or job.agent.folder)
    return any(folder and PurePath(here).is_relative_to(folder) for folder in folders)

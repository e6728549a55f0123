"""Finds the agent among a pane's processes."""

import zlib
from itertools import islice

from msgspec import Struct

from sentinel.shared.agents.catalog import descriptions, recognise
from sentinel.shared.host import processes
from sentinel.shared.host.panes import Pane
from sentinel.shared.host.processes import Process

SEARCH_LIMIT = 64
"""Wrappers are near the top of a pane's tree, so a large build below them need not be searched."""


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    process: Process
    folder: str
    """Where it was found working, which decides its project."""
    pane: Pane | None = None
    """None for one that is known only by its hooks."""
    hosted: bool = False
    """It stands for the conversations in one folder, of a process that hosts many."""

    @property
    def key(self) -> str:
        return f"{self.process.key}-{zlib.crc32(self.folder.encode())}" if self.hosted else self.process.key

    @property
    def address(self) -> str:
        """The name under which its hook finds its worker."""
        return self.key if self.hosted else str(self.process.pid)

    @property
    def pane_id(self) -> str:
        return self.pane.id if self.pane else ""

    @property
    def label(self) -> str:
        return f"{self.pane_id or f'pid {self.process.pid}'} ({self.name})"


def folder_name(path: str | None) -> str:
    """Fit for a message between processes. A name that is not text then matches no folder, and so no project."""
    return (path or "/").encode(errors="replace").decode()


def is_shared_daemon(agent_name: str, pid: int) -> bool:
    """Whether this process runs the tools and hooks of many panes."""
    return descriptions()[agent_name].tool_host in processes.argv(pid)


def find_agent(pane: Pane) -> Agent | None:
    for pid in islice(processes.family(pane.pid), SEARCH_LIMIT):
        stat = processes.stat(pid)
        if stat and stat.foreground and (description := recognise(stat.name, processes.argv(pid))):
            folder = folder_name(processes.cwd(pid))
            return Agent(name=description.name, process=Process(pid, stat.started), folder=folder, pane=pane)
    return None

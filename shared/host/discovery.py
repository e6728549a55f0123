"""Finds the agent among a pane's processes."""

from itertools import islice

from msgspec import Struct

from sentinel.shared.agents.catalog import recognise
from sentinel.shared.host import processes
from sentinel.shared.host.panes import Pane
from sentinel.shared.host.processes import Process

SEARCH_LIMIT = 64
"""Wrappers are near the top of a pane's tree, so a large build below them need not be searched."""


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    process: Process
    pane: Pane

    @property
    def key(self) -> str:
        return self.process.key


def find_agent(pane: Pane) -> Agent | None:
    for pid in islice(processes.family(pane.pid), SEARCH_LIMIT):
        stat = processes.stat(pid)
        if stat and stat.foreground and (description := recognise(stat.name, processes.argv(pid))):
            return Agent(name=description.name, process=Process(pid, stat.started), pane=pane)
    return None

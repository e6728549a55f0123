"""Tells a person's request from an agent's, which may not change its own guard."""

from collections.abc import Collection

from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.host import processes
from sentinel.shared.host.discovery import Agent


def started_by_agent(pid: int, agents: Collection[Agent]) -> bool:
    """Whether the process is one of these agents, descends from one, or runs under their shared tool daemon."""
    lineage = processes.lineage(pid)
    if any(agent.process.pid in lineage and agent.process.alive() for agent in agents):
        return True
    hosts = {descriptions()[agent.name].tool_host for agent in agents}
    return any(argument in hosts for ancestor in lineage[1:] for argument in processes.argv(ancestor))

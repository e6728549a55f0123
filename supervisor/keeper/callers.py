"""Works out whose hook is calling. A hook's environment cannot tell: under a shared daemon it names the wrong pane."""

from collections.abc import Mapping

from sentinel.shared.agents.catalog import descriptions, recognise
from sentinel.shared.host import processes
from sentinel.shared.host.discovery import Agent, folder_name, is_shared_daemon
from sentinel.shared.host.panes import Listed
from sentinel.shared.host.processes import Process
from sentinel.shared.protocol.hooks import Greeting


def is_genuine(greeting: Greeting, peer: int) -> bool:
    return greeting.agent in descriptions() and greeting.pid in processes.ancestors(peer)


def pane_agent(greeting: Greeting, agents: Mapping[Agent, Listed]) -> Agent | None:
    """The agent in a pane that this call comes from, if that is clear."""
    alike = [agent for agent in agents if agent.name == greeting.agent]
    if is_shared_daemon(greeting.agent, greeting.pid):
        there = [agent for agent in alike if agent.folder == greeting.folder]
        return there[0] if len(there) == 1 else None
    pids = [greeting.pid]
    # A launcher stands for the program that it starts, but an agent does not stand for a headless run of its own.
    if (
        (stat := processes.stat(greeting.pid))
        and stat.foreground
        and recognise(stat.name, processes.argv(greeting.pid))
    ):
        pids += processes.ancestors(greeting.pid)[:1]
    return next((agent for agent in alike if agent.process.pid in pids), None)


def guest(greeting: Greeting) -> Agent | None:
    """The caller as an agent without a pane: a headless run, one outside tmux, or a daemon's conversations."""
    if not (process := Process.of(greeting.pid)):
        return None
    hosted = descriptions()[greeting.agent].tool_host is not None
    folder = folder_name(greeting.folder if hosted else processes.cwd(greeting.pid))
    return Agent(name=greeting.agent, process=process, folder=folder, hosted=hosted)

"""Which agents one tmux server holds, and the screens of those that have no pipe."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress

from sentinel.shared.agents.model import Screen
from sentinel.shared.host import panes, processes
from sentinel.shared.host.discovery import Agent, find_agent
from sentinel.shared.host.panes import Listed
from sentinel.shared.host.tmux import NoServerError, TmuxError
from sentinel.shared.protocol.status import Server

PANES_PER_CALL = 12
"""tmux refuses a command of 16 kB."""

log = logging.getLogger(__name__)


class Survey:
    def __init__(self, socket: str) -> None:
        self.server = Server(socket=socket, state="up")
        self.agents: dict[Agent, Listed] = {}
        self._listed_at = self._listed_before = 0
        self.listing: list[Listed] = []
        self._server_children: list[int] = []

    def looks_the_same(self) -> bool:
        """Whether the processes alone show that no agent has come or gone. That costs far less than asking tmux."""
        if not self.listing or processes.children(self.listing[0].pane.server_pid) != self._server_children:
            return False
        occupied = {agent.pane for agent in self.agents}
        return all(agent.process.in_foreground() for agent in self.agents) and not any(
            find_agent(listed.pane) for listed in self.listing if listed.pane not in occupied
        )

    def refresh(self, only_session: str) -> None:
        socket, now = self.server.socket, int(time.time())
        server_children = processes.children(self.listing[0].pane.server_pid) if self.listing else []
        self.listing = []
        try:
            listing = panes.list_panes(socket, only_session)
        except NoServerError as error:
            self._note(Server(socket=socket, state="absent", error=str(error)))
            self.agents = {}
        except TmuxError as error:
            # A server that hangs still has its agents.
            self._note(Server(socket=socket, state="stale", error=str(error)))
            self.agents = {agent: listed for agent, listed in self.agents.items() if agent.process.alive()}
        else:
            self._note(Server(socket=socket, state="up"))
            self._listed_before, self._listed_at = self._listed_at, now
            self.listing, self._server_children = listing, server_children
            known = {agent.pane: agent for agent in self.agents if agent.process.in_foreground()}
            found = ((known.get(listed.pane) or find_agent(listed.pane), listed) for listed in listing)
            self.agents = {agent: listed for agent, listed in found if agent}

    def screens(self, agents: Iterable[Agent]) -> dict[Agent, Screen]:
        """Of those of these agents whose windows had output since the listing before the last."""
        active = [agent for agent in agents if self.agents[agent].active_at >= self._listed_before]
        screens: dict[Agent, Screen] = {}
        # A pane that has just closed fails its batch. The next listing drops it.
        with suppress(TmuxError):
            for start in range(0, len(active) if self.server.state == "up" else 0, PANES_PER_CALL):
                batch = active[start : start + PANES_PER_CALL]
                captures = panes.capture_all([self.agents[agent].pane for agent in batch])
                screens |= {agent: capture.screen for agent, capture in zip(batch, captures, strict=True)}
            return screens
        self._listed_at = self._listed_before
        return screens

    def _note(self, server: Server) -> None:
        if server != self.server:
            log.info("%s", f"{server.error}; waiting" if server.error else f"tmux at {server.socket} is up")
        self.server = server

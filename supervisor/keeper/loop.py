"""The supervisor's loop: makes the living children match the agents in tmux. It owns no thread, so it can fork."""

import logging
import os
import select
import signal
import socket
import time
from contextlib import suppress
from math import inf
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from sentinel.shared import home
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.host import processes
from sentinel.shared.host.discovery import Agent, is_shared_daemon
from sentinel.shared.host.panes import Listed
from sentinel.shared.instance import Instance, is_current
from sentinel.shared.protocol.hooks import Greeting
from sentinel.shared.protocol.status import Manual
from sentinel.shared.protocol.supervision import Aggregate, Configure, Frame, Member, Note, Roster, Watch
from sentinel.shared.settings.model import Settings, seconds
from sentinel.supervisor.keeper import callers
from sentinel.supervisor.keeper.post import Post
from sentinel.supervisor.keeper.restarts import PERIOD, Restarts
from sentinel.supervisor.keeper.survey import Survey
from sentinel.supervisor.keeper.switchboard import Switchboard

TICK_SECONDS = 1.5
LISTING_SECONDS = 2.5
"""Names, titles and options are read on the first tick after this long, even if no process has changed."""
HOSTED_STAY = 86400.0
"""A daemon outlives its conversations, so their worker leaves this long after their last call."""
STOP_SECONDS = 3.0
AGGREGATOR_REST = 5.0
"""Short, because nothing works without an aggregator."""

log = logging.getLogger(__name__)


class Guest(NamedTuple):
    """An agent without a pane of its own."""

    session: str
    """Of the pane under which it runs, if any."""
    until: float


class Supervisor:
    def __init__(self, instance: Instance, settings: Settings) -> None:
        self.instance = instance
        self.settings = settings
        """The last good ones. A new aggregator gets these, not whatever the file says by then."""
        self.started_at = time.time()
        self.surveys = [Survey(server) for server in instance.options.servers]
        self.aggregator = Post("the aggregator", AGGREGATOR_REST)
        self.workers: dict[Agent, Post] = {}
        self.guests: dict[Agent, Guest] = {}
        self.aliases: dict[Agent, list[str]] = {}
        self.switchboard = Switchboard()
        self.told: Roster | None = None
        self.listing_due = 0.0
        self.stopping = False
        self.signals, self._signal_writer = socket.socketpair()

    def run(self) -> None:
        self._catch_signals()
        ticked = monotonic() - TICK_SECONDS
        try:
            while not self.stopping:
                self._reap()
                if (now := monotonic()) >= ticked + self._interval():
                    # After a stall or a suspend, the children have had no more time to speak than we have.
                    self._tick(min(now - ticked, TICK_SECONDS))
                    ticked = now
                self._fill_posts()
                self._tell_aggregator()
                self._wait(ticked + self._interval())
        finally:
            self._stop_children()

    def _posts(self) -> list[Post]:
        return [self.aggregator, *self.workers.values()]

    def _polling(self) -> bool:
        return any(post.wants_frames for post in self.workers.values())

    def _interval(self) -> float:
        return min(seconds(self.settings.watch.interval), TICK_SECONDS) if self._polling() else TICK_SECONDS

    def _catch_signals(self) -> None:
        def stop(*_: object) -> None:
            self.stopping = True

        self._signal_writer.setblocking(False)
        signal.set_wakeup_fd(self._signal_writer.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, stop)

    def _wait(self, until: float) -> None:
        until = min([until, *(post.restarts.not_before for post in self._posts() if not post.pid)])
        sources = select.poll()
        for source in (self.signals, *self.switchboard.sockets()):
            sources.register(source, select.POLLIN)
        if (link := self.aggregator.link) and not link.closed:
            sources.register(link, select.POLLIN)
        sources.poll(max(0, 1000 * (until - monotonic())))
        with suppress(BlockingIOError):
            self.signals.recv(4096, socket.MSG_DONTWAIT)
        self.switchboard.serve(self._direct)
        for note in self.aggregator.hear():
            if isinstance(note, Configure):
                self.settings = note.settings
                for post in self.workers.values():
                    post.restarts = Restarts()
                self._list()
                self._match_workers()

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(ended[1])
                cause = f"exited with status {code}" if code >= 0 else f"was killed by signal {-code}"
                for post in self._posts():
                    if post.pid == ended[0]:
                        post.ended(monotonic(), cause)

    def _tick(self, elapsed: float) -> None:
        if not is_current(self.instance):
            raise SentinelError(f"{home.state_folder()} was removed or cannot be read, so Sentinel has stopped")
        for post in self._posts():
            post.check(elapsed)
        if monotonic() >= self.listing_due or self._polling() or not all(map(Survey.looks_the_same, self.surveys)):
            self._list()
        self._match_workers()
        for survey in self.surveys:
            polled = (agent for agent in survey.agents if agent in self.workers and self.workers[agent].wants_frames)
            for agent, screen in survey.screens(polled).items():
                self.workers[agent].offer(Frame(screen))

    def _list(self) -> None:
        self.listing_due = monotonic() + LISTING_SECONDS
        for survey in self.surveys:
            survey.refresh(str(self.settings.watch.session))

    def _in_panes(self) -> dict[Agent, Listed]:
        return {agent: listed for survey in self.surveys for agent, listed in survey.agents.items()}

    def _match_workers(self) -> None:
        in_panes = self._in_panes()
        taken = {agent.process for agent in in_panes}
        self.guests = {
            agent: guest
            for agent, guest in self.guests.items()
            if agent.process.alive() and agent.process not in taken and guest.until > monotonic()
        }
        wanted = (
            [] if home.is_off() else [*(agent for agent, listed in in_panes.items() if not listed.manual), *self.guests]
        )
        for agent in self.workers.keys() - set(wanted):
            log.info("no longer watching %s", agent.label)
            self.workers.pop(agent).dismiss()
            for name in (agent.address, *self.aliases.pop(agent, ())):
                Path(home.hook_socket(name)).unlink(missing_ok=True)
        for agent in wanted:
            if agent not in self.workers:
                log.info("watching %s", agent.label)
                self.workers[agent] = Post(f"the worker for {agent.label}", rest=PERIOD)

    def _direct(self, greeting: Greeting, peer: int) -> str:
        """The socket of the worker for a hook's call. With no name, the hook judges as if Sentinel were stopped."""
        if not callers.is_genuine(greeting, peer):
            return ""
        agent = callers.pane_agent(greeting, self._in_panes()) or self._meet(greeting)
        self._match_workers()
        self._fill_posts()
        if not (agent and (post := self.workers.get(agent)) and post.pid):
            return ""
        if agent.pane and greeting.pid != agent.process.pid and not is_shared_daemon(greeting.agent, greeting.pid):
            # From now on the launcher's child finds the worker by itself.
            self.aliases.setdefault(agent, []).append(str(greeting.pid))
            with suppress(FileExistsError):
                os.symlink(home.hook_socket(agent.address), home.hook_socket(greeting.pid))
        return home.hook_socket(agent.address)

    def _meet(self, greeting: Greeting) -> Agent | None:
        if not (agent := callers.guest(greeting)):
            return None
        if agent not in self.guests:
            self._list()
            if in_pane := callers.pane_agent(greeting, self._in_panes()):
                return in_pane
        lineage = [] if is_shared_daemon(greeting.agent, greeting.pid) else processes.lineage(greeting.pid)
        around = next((each for survey in self.surveys for each in survey.listing if each.pane.pid in lineage), None)
        if around.manual if around else self.settings.watch.session != "":
            return None
        self.guests[agent] = Guest(around.session if around else "", monotonic() + HOSTED_STAY if agent.hosted else inf)
        return agent

    def _fill_posts(self) -> None:
        if self._fill(self.aggregator, Aggregate(self.instance, self.started_at, self.settings)):
            self.told = None
        for agent, post in self.workers.items():
            self._fill(post, Watch(agent, self.instance.options.dry_run))

    def _fill(self, post: Post, role: Note) -> bool:
        if post.pid or monotonic() < post.restarts.not_before:
            return False
        try:
            post.start(role)
        except OSError as error:
            post.ended(monotonic(), f"could not be started ({describe(error)})")
        return True

    def _tell_aggregator(self) -> None:
        places = {agent: (listed.session, listed.title) for agent, listed in self._in_panes().items()}
        places |= {agent: (guest.session, "") for agent, guest in self.guests.items()}
        members, manual = [], []
        for agent, (session, title) in places.items():
            if post := self.workers.get(agent):
                members.append(Member(agent, session, title, post.pid, post.restarts.exhausted and not post.pid))
            else:
                manual.append(Manual(session=session, pane_id=agent.pane_id, agent=agent.name))
        roster = Roster(tuple(members), tuple(manual), tuple(survey.server for survey in self.surveys))
        if roster != self.told and self.aggregator.offer(roster):
            self.told = roster

    def _stop_children(self) -> None:
        """Workers go first, so that the aggregator hears of every key that was sent."""
        for posts in (list(self.workers.values()), [self.aggregator]):
            for post in posts:
                post.hang_up()
            deadline = monotonic() + STOP_SECONDS
            for pid in (post.pid for post in posts if post.pid):
                while not os.waitpid(pid, os.WNOHANG)[0]:
                    if monotonic() > deadline:
                        os.kill(pid, signal.SIGKILL)
                    time.sleep(0.005)

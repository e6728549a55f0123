"""The supervisor's loop: makes the living children match the agents in tmux. It owns no thread, so it can fork."""

import logging
import os
import select
import signal
import socket
import time
from contextlib import suppress
from time import monotonic

from sentinel.shared.errors import describe
from sentinel.shared.host.discovery import Agent
from sentinel.shared.instance import Instance
from sentinel.shared.protocol.status import Manual
from sentinel.shared.protocol.supervision import Aggregate, Configure, Frame, Member, Note, Roster, Watch
from sentinel.shared.settings.model import Settings, seconds
from sentinel.supervisor.keeper.post import Post
from sentinel.supervisor.keeper.restarts import PERIOD, Restarts
from sentinel.supervisor.keeper.survey import Survey

TICK_SECONDS = 1.5
LISTING_SECONDS = 2.5
"""Names, titles and options are read on the first tick after this long, even if no process has changed."""
STOP_SECONDS = 3.0
AGGREGATOR_REST = 5.0
"""Short, because nothing works without an aggregator."""

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, instance: Instance, settings: Settings) -> None:
        self.instance = instance
        self.settings = settings
        """The last good ones. A new aggregator gets these, not whatever the file says by then."""
        self.started_at = time.time()
        self.surveys = [Survey(server) for server in instance.options.servers]
        self.aggregator = Post("the aggregator", AGGREGATOR_REST)
        self.workers: dict[Agent, Post] = {}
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
        sources.register(self.signals, select.POLLIN)
        if (link := self.aggregator.link) and not link.closed:
            sources.register(link, select.POLLIN)
        sources.poll(max(0, 1000 * (until - monotonic())))
        with suppress(BlockingIOError):
            self.signals.recv(4096, socket.MSG_DONTWAIT)
        for note in self.aggregator.hear():
            if isinstance(note, Configure):
                self.settings = note.settings
                for post in self.workers.values():
                    post.restarts = Restarts()

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(ended[1])
                cause = f"exited with status {code}" if code >= 0 else f"was killed by signal {-code}"
                for post in self._posts():
                    if post.pid == ended[0]:
                        post.ended(monotonic(), cause)

    def _tick(self, elapsed: float) -> None:
        for post in self._posts():
            post.check(elapsed)
        if monotonic() < self.listing_due and not self._polling() and all(map(Survey.looks_the_same, self.surveys)):
            return
        self.listing_due = monotonic() + LISTING_SECONDS
        for survey in self.surveys:
            survey.refresh(str(self.settings.watch.session))
        self._match_workers()
        for survey in self.surveys:
            polled = (agent for agent in survey.agents if agent in self.workers and self.workers[agent].wants_frames)
            for agent, screen in survey.screens(polled).items():
                self.workers[agent].offer(Frame(screen))

    def _match_workers(self) -> None:
        wanted = [agent for survey in self.surveys for agent, listed in survey.agents.items() if not listed.manual]
        for agent in self.workers.keys() - set(wanted):
            log.info("no longer watching %s (%s)", agent.pane.id, agent.name)
            post = self.workers.pop(agent)
            post.hang_up()
            if post.pid:
                os.kill(post.pid, signal.SIGKILL)
        for agent in wanted:
            if agent not in self.workers:
                log.info("watching %s (%s)", agent.pane.id, agent.name)
                self.workers[agent] = Post(f"the worker for {agent.pane.id}", rest=PERIOD)

    def _fill_posts(self) -> None:
        if self._fill(self.aggregator, Aggregate(self.instance, self.started_at, self.settings)):
            self.told = None
        for agent, post in self.workers.items():
            self._fill(post, Watch(agent, self.instance.options.dry_run))

    def _fill(self, post: Post, role: Note) -> bool:
        if post.pid or monotonic() < post.restarts.not_before:
            return False
        try:
            post.start(role, self._close_inherited)
        except OSError as error:
            post.ended(monotonic(), f"could not be started ({describe(error)})")
        return True

    def _close_inherited(self) -> None:
        """A sibling's link, left open in a child, would hide the supervisor's death from that sibling."""
        signal.set_wakeup_fd(-1)
        self.signals.close()
        self._signal_writer.close()
        for post in self._posts():
            post.hang_up()

    def _tell_aggregator(self) -> None:
        members, manual = [], []
        for survey in self.surveys:
            for agent, listed in survey.agents.items():
                if post := self.workers.get(agent):
                    unwatched = post.restarts.exhausted and not post.pid
                    members.append(Member(agent, listed.session, listed.title, post.pid, unwatched))
                else:
                    manual.append(Manual(session=listed.session, pane_id=agent.pane.id, agent=agent.name))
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

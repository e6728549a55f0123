"""The worker's loop: waits for output, a message or a deadline, and carries out what the pure flow decides."""

import os
import select
from math import inf
from time import monotonic

from sentinel.shared.agents.model import Reading, State
from sentinel.shared.agents.screen import read
from sentinel.shared.host import tmux
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.messages import NewRules, Permit, Seen, ToWorker, Update, Welcome
from sentinel.shared.protocol.supervision import Beat, Frame, Link, Watch
from sentinel.shared.sight import Eye
from sentinel.worker.act.keys import press
from sentinel.worker.approve import flow
from sentinel.worker.sense.pace import Output, Pace
from sentinel.worker.sense.pipe import FloodError, Pipe, PipeClosedError, open_pipe, step_aside
from sentinel.worker.uplink import Uplink

BEAT_SECONDS = 3.0
PIPE_RETRY = 30.0


class Worker:
    def __init__(self, watch: Watch, link: Link) -> None:
        self.agent = watch.agent
        self.link = link
        self.eye = Eye(watch.agent)
        self.terms = flow.Terms(self.eye.description.settle, watch.dry_run)
        self.uplink = Uplink()
        self.rules: Rules | None = None
        """None until the aggregator has answered; nothing is judged before."""
        self.flow = flow.Flow()
        self.pace = Pace()
        self.reading: Reading | None = None
        self.drawn_since_look = False
        self.pipe: Pipe | None = None
        self.pipe_due = 0.0
        self.beat_due = 0.0
        self.poller = select.poll()
        self.poller.register(link, select.POLLIN)

    def run(self) -> None:
        self.poller.register(self.uplink.connect(), select.POLLIN)
        self._hear_aggregator()
        while not self.link.closed:
            now = monotonic()
            look_due = min(self.pace.due, self.flow.due) if self.rules else inf
            if now >= self.beat_due:
                self._beat()
            elif now >= self.pipe_due:
                self.take_pipe()
            elif now >= look_due:
                self._look()
                self._hear_aggregator()
            else:
                self.wait(min(look_due, self.beat_due, self.pipe_due) - now)

    def wait(self, seconds: float) -> None:
        for descriptor, _ in self.poller.poll(1000 * seconds):
            if self.pipe and descriptor == self.pipe.fileno():
                self._hear_pane()
            elif descriptor == self.link.fileno():
                self._hear_supervisor()
            else:
                self._hear_aggregator()

    def _beat(self) -> None:
        self.link.send(Beat(wants_frames=self.pipe is None and self.pipe_due > 0))
        self.beat_due = monotonic() + BEAT_SECONDS

    def take_pipe(self) -> None:
        self._beat()
        try:
            self.pipe, self.pipe_due = open_pipe(self.agent.pane, self.eye.description.cues), inf
        except (tmux.TmuxError, TimeoutError):
            self.pipe_due = monotonic() + PIPE_RETRY
        if self.pipe:
            self.poller.register(self.pipe, select.POLLIN)
        self._pipe_changed()

    def _drop_pipe(self, retry_at: float) -> None:
        assert self.pipe
        self.poller.unregister(self.pipe)
        self.pipe.close()
        self.pipe, self.pipe_due = None, retry_at
        self._pipe_changed()

    def _pipe_changed(self) -> None:
        """Tells the supervisor whether to poll, and looks, since output may have been missed."""
        self.beat_due = 0.0
        self.pace.heard(Output.CUE, monotonic())

    def _hear_pane(self) -> None:
        if not self.pipe:
            return
        now = monotonic()
        try:
            if (output := self.pipe.read(now)) is not None:
                self.drawn_since_look |= output > Output.TITLE
                self.pace.heard(output, now)
        except FloodError:
            self._drop_pipe(retry_at=now + PIPE_RETRY)
        except PipeClosedError:
            self._drop_pipe(retry_at=inf)
            step_aside(self.agent.pane)

    def _hear_supervisor(self) -> None:
        for note in self.link.receive():
            if isinstance(note, Frame) and read(self.eye.description, note.screen) != self.reading:
                self.pace.heard(Output.CUE, monotonic())

    def _hear_aggregator(self) -> None:
        for message in self.uplink.receive():
            self.heed(message)

    def heed(self, message: ToWorker) -> None:
        match message:
            case Welcome(rules, request):
                if self.rules is None:
                    self.flow = flow.take_over(request, monotonic())
                self.uplink.repeat()
                self._adopt(rules)
            case NewRules(rules):
                self._adopt(rules)
            case Permit(request_id):
                self._hear_pane()
                quiet = self.pipe is not None and not self.drawn_since_look
                self.step(flow.Permitted(monotonic(), request_id, quiet))

    def _adopt(self, rules: Rules) -> None:
        if rules != self.rules:
            self.rules = rules
            self._look()

    def _look(self) -> None:
        assert self.rules
        if self.beat_due - monotonic() < tmux.TIMEOUT:
            self._beat()  # so that waiting for a hung tmux is not taken for hanging
        self._hear_pane()
        self.drawn_since_look = False
        started = monotonic()
        sight = self.eye.look(self.rules)
        self.pace.looked(started, working=sight.reading.state is State.WORKING, changed=sight.reading != self.reading)
        self.reading = sight.reading
        self.step(flow.Looked(monotonic(), sight, os.urandom(8).hex()))

    def step(self, event: flow.Event) -> None:
        self.flow, actions = flow.step(self.flow, event, self.terms)
        for action in actions:
            match action:
                case flow.Report(request):
                    self.uplink.tell_update(Update(request))
                case flow.Press(request_id, sight):
                    failure = press(self.agent, sight, request_id)
                    self.step(flow.Tried(monotonic(), failure))
        if self.reading:
            note = self.flow.hindrance or self.reading.note
            self.uplink.tell_seen(Seen(self.reading.state, self.eye.mode, note and mask(note), self.pipe is None))

"""The screen route: wakes on the pane's output, looks, and carries out what the pure flow decides."""

import os
from collections.abc import Callable
from math import inf
from time import monotonic

from msgspec.structs import replace

from sentinel.shared.agents.model import Reading, Screen, State
from sentinel.shared.agents.screen import read
from sentinel.shared.host.discovery import Agent
from sentinel.shared.host.panes import Pane
from sentinel.shared.host.tmux import TmuxError
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.messages import Obeyed, Update
from sentinel.shared.protocol.requests import Answer
from sentinel.shared.sight import Eye, blind
from sentinel.worker.act.keys import press
from sentinel.worker.approve import flow
from sentinel.worker.approve.records import Report
from sentinel.worker.poller import Poller
from sentinel.worker.sense.pace import Output, Pace
from sentinel.worker.sense.pipe import FloodError, Pipe, PipeClosedError, open_pipe, step_aside
from sentinel.worker.sense.resizes import Resizes
from sentinel.worker.uplink import Uplink

PIPE_RETRY = 30.0


class ScreenRoute:
    def __init__(
        self,
        agent: Agent,
        pane: Pane,
        dry_run: bool,
        poller: Poller,
        uplink: Uplink,
        claimed: Callable[[Reading], bool],
    ) -> None:
        """`claimed` is shown every reading, and says whether its dialog belongs to the hook route."""
        self.agent = agent
        self.pane = pane
        self.eye = Eye(agent)
        self.terms = flow.Terms(self.eye.description.settle, dry_run)
        self.flow = flow.Flow()
        self.pace = Pace()
        self._resizes = Resizes()
        self.pipe: Pipe | None = None
        self.pipe_due = 0.0
        self._poller = poller
        self._uplink = uplink
        self._claimed = claimed
        self._reading: Reading | None = None
        self._drawn_since_look = False

    @property
    def wants_frames(self) -> bool:
        return self.pipe is None and self.pipe_due > 0

    def look_soon(self) -> None:
        self.pace.heard(Output.CUE, monotonic())

    def take_pipe(self) -> None:
        try:
            self.pipe, self.pipe_due = open_pipe(self.pane, self.eye.description.cues), inf
        except (TmuxError, TimeoutError):
            self.pipe_due = monotonic() + PIPE_RETRY
        if self.pipe:
            self._poller.add(self.pipe.fileno(), self._hear_pane)
        self.look_soon()

    def _drop_pipe(self, retry_at: float) -> None:
        assert self.pipe
        self._poller.remove(self.pipe.fileno())
        self.pipe.close()
        self.pipe, self.pipe_due = None, retry_at
        self.look_soon()

    def _hear_pane(self) -> None:
        if not self.pipe:
            return
        now = monotonic()
        try:
            if (output := self.pipe.read(now)) is not None:
                self._drawn_since_look |= output > Output.TITLE
                self.pace.heard(output, now)
                if output >= Output.REPAINT:
                    self._resizes.painted()
        except FloodError:
            self._drop_pipe(retry_at=now + PIPE_RETRY)
        except PipeClosedError:
            self._drop_pipe(retry_at=inf)
            step_aside(self.pane)

    def show(self, frame: Screen) -> None:
        """A screen that the supervisor polled. Only the worker's own capture is acted on."""
        if read(self.eye.description, frame) != self._reading:
            self.look_soon()

    def look(self, rules: Rules) -> None:
        self._hear_pane()
        self._drawn_since_look = False
        started = monotonic()
        sight = self.eye.look(rules)
        reading, request = sight.reading, self.flow.request
        self.pace.looked(started, working=reading.state is State.WORKING, changed=reading != self._reading)
        self._reading = reading
        if sight.size and (doubt := self._resizes.doubt(sight.size, started, piped=self.pipe is not None)):
            sight = blind(doubt) if reading.dialog or request else sight
        elif self._claimed(reading) and not (
            request and reading.dialog and request.identity == reading.dialog.identity
        ):
            sight = replace(sight, assessment=None)
        self.step(flow.Looked(monotonic(), sight, os.urandom(8).hex()))

    def permit(self, request_id: str) -> None:
        self._hear_pane()
        self.step(flow.Permitted(monotonic(), request_id, self.pipe is not None and not self._drawn_since_look))

    def step(self, event: flow.Event) -> None:
        self.flow, actions = flow.step(self.flow, event, self.terms)
        for action in actions:
            match action:
                case Report(request):
                    self._uplink.tell_update(Update(request))
                case Obeyed():
                    self._uplink.send(action)
                case flow.Press(request_id, sight, answer):
                    refusal = self.eye.description.refuse_key if answer is Answer.NO else None
                    failure = press(self.agent, sight, request_id, refusal)
                    self.step(flow.Tried(monotonic(), failure))
        if reading := self._reading:
            note = self.flow.hindrance or reading.note
            polled = self.pipe is None
            self._uplink.tell_seen(state=reading.state, mode=self.eye.mode, note=note and mask(note), polled=polled)

"""The worker's loop: waits for output, a hook, a message or a deadline, and hands each to its route."""

from math import inf
from time import monotonic

from msgspec.structs import replace

from sentinel.shared.host import tmux
from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.messages import Instruct, NewRules, Permit, ToWorker, Update, Welcome, Withheld
from sentinel.shared.protocol.requests import Outcome, Request, Route, Stage
from sentinel.shared.protocol.supervision import Beat, Frame, Link, Watch
from sentinel.worker.approve import flow
from sentinel.worker.poller import Poller
from sentinel.worker.routes.hooks import HookRoute
from sentinel.worker.routes.screen import ScreenRoute
from sentinel.worker.uplink import Uplink

BEAT_SECONDS = 3.0


class Worker:
    def __init__(self, watch: Watch, link: Link) -> None:
        agent = watch.agent
        self.link = link
        self.poller = Poller()
        self.poller.add(link.fileno(), self._hear_supervisor)
        self.uplink = Uplink()
        self.hooks = HookRoute(agent, watch.dry_run, self.poller, self.uplink, self._look_soon)
        self.screen: ScreenRoute | None = None
        if agent.pane:
            self.screen = ScreenRoute(agent, agent.pane, watch.dry_run, self.poller, self.uplink, self.hooks.see)
        self.rules: Rules | None = None
        """None until the aggregator has answered; nothing is judged before."""
        self.beat_due = 0.0
        self.wanted_frames = False

    def run(self) -> None:
        self.poller.add(self.uplink.connect(), self._hear_aggregator)
        screen, hooks = self.screen, self.hooks
        while not self.link.closed:
            if self.uplink.must_check:
                self._hear_aggregator()
            now = monotonic()
            look_due = min(screen.pace.due, screen.flow.due) if screen and self.rules else inf
            due = min(look_due, self.beat_due, hooks.due, screen.pipe_due if screen else inf)
            if now < due:
                self.poller.wait(due - now)
            elif now >= self.beat_due:
                self._beat()
            elif now >= hooks.due:
                self._look_for_hooks()
                hooks.expire()
            else:
                self.use_tmux(now)

    def use_tmux(self, now: float) -> None:
        assert self.screen
        if self.beat_due - now < tmux.TIMEOUT:
            self._beat()  # so that waiting for a hung tmux is not taken for hanging
        if now >= self.screen.pipe_due:
            self.screen.take_pipe()
        elif self.rules:
            self.screen.look(self.rules)
        if self.screen.wants_frames != self.wanted_frames:
            self._beat()

    def _beat(self) -> None:
        self.wanted_frames = self.screen is not None and self.screen.wants_frames
        self.link.send(Beat(self.wanted_frames))
        self.beat_due = monotonic() + BEAT_SECONDS

    def _look_for_hooks(self) -> None:
        """The person may have answered in the pane since the last look."""
        if self.screen and self.rules and self.hooks.awaits_screen:
            self.screen.look(self.rules)

    def _look_soon(self) -> None:
        if self.screen:
            self.screen.look_soon()

    def _hear_supervisor(self) -> None:
        for note in self.link.receive():
            if self.screen and isinstance(note, Frame):
                self.screen.show(note.screen)

    def _hear_aggregator(self) -> None:
        for message in self.uplink.receive():
            self.heed(message)

    def heed(self, message: ToWorker) -> None:
        match message:
            case Welcome(rules, requests):
                if self.rules is None:
                    self._take_over(requests)
                self.uplink.repeat()
                self._adopt(rules)
            case NewRules(rules):
                self._adopt(rules)
            case Permit(request_id) if request_id in self.hooks.pending:
                self.hooks.permit(request_id)
            case Permit(request_id) if self.screen:
                self.screen.permit(request_id)
            case Withheld():
                self.hooks.withhold(message)
            case Instruct(request_id, answer, route=Route.SCREEN) if self.screen:
                self.screen.step(flow.Instructed(monotonic(), request_id, answer))
            case Instruct():
                self._look_for_hooks()
                self.hooks.instruct(message)

    def _take_over(self, requests: tuple[Request, ...]) -> None:
        for request in requests:
            if self.screen and request.route is Route.SCREEN:
                self.screen.flow = flow.take_over(request, monotonic())
            else:
                # Its hook ended with the worker that held it.
                outcome = request.outcome or (Outcome.APPROVED if request.stage is Stage.PRESSED else None)
                self.uplink.tell_update(Update(replace(request, stage=Stage.CLOSED, outcome=outcome)))
        self.hooks.listen()

    def _adopt(self, rules: Rules) -> None:
        if rules != self.rules:
            self.rules = self.hooks.rules = rules
            if self.screen:
                # At once, so that no permit is used on a verdict from the old rules.
                self.screen.look(rules)

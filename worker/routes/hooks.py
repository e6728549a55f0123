"""The hook route: takes calls from the relay, and carries out what the pure functions in `calls` decide."""

import os
import socket
from collections.abc import Callable
from math import inf
from time import monotonic

from msgspec.structs import replace

from sentinel.shared import home
from sentinel.shared.agents import hooks
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.hook_model import Moment
from sentinel.shared.agents.model import Context, Reading, State
from sentinel.shared.host import processes
from sentinel.shared.host.discovery import Agent, is_shared_daemon
from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.hooks import END, HOLD_ON, Greeting, read_greeting
from sentinel.shared.protocol.messages import Instruct, Obeyed, Update, Withheld
from sentinel.shared.protocol.requests import Route
from sentinel.worker.approve import calls
from sentinel.worker.approve.calls import Pending, Phase
from sentinel.worker.approve.records import Report, describe
from sentinel.worker.poller import Poller
from sentinel.worker.uplink import Uplink

MAX_CALLERS = 256
PASS_SECONDS = 3600.0


class Caller:
    """A running hook."""

    def __init__(self, link: socket.SocketType) -> None:
        link.setblocking(False)
        self.link = link
        self.data = bytearray()
        self.greeting: Greeting | None = None
        self.request_id: str | None = None


class HookRoute:
    def __init__(
        self, agent: Agent, dry_run: bool, poller: Poller, uplink: Uplink, look_soon: Callable[[], None]
    ) -> None:
        self.agent = agent
        self.rules = Rules()
        self.due = inf
        self.pending: dict[str, Pending] = {}
        self._dry_run = dry_run
        self._poller = poller
        self._uplink = uplink
        self._look_soon = look_soon
        self._description = descriptions()[agent.name]
        self._files: AgentFiles | None = None
        self._callers: list[Caller] = []
        self._passes: dict[str, float] = {}
        """Refused calls that the person has let through once, and until when."""

    def listen(self) -> None:
        name = home.hook_socket(self.agent.address)
        self._listener = socket.SocketType(socket.AF_UNIX)
        if os.access(name, os.F_OK, follow_symlinks=False):
            os.unlink(name)
        self._listener.bind(name)
        self._listener.listen(MAX_CALLERS)
        self._poller.add(self._listener.fileno(), self._accept)

    def stop_listening(self) -> None:
        self._listener.close()
        os.unlink(home.hook_socket(self.agent.address))

    def _accept(self) -> None:
        caller = Caller(socket.SocketType(fileno=self._listener._accept()[0]))  # type: ignore[attr-defined]
        self._callers.append(caller)
        self._poller.add(caller.link.fileno(), lambda: self._hear(caller))
        if len(self._callers) > MAX_CALLERS:
            self._dismiss(next((other for other in self._callers if not other.request_id), caller))
        else:
            self._hear(caller)

    def _dismiss(self, caller: Caller) -> None:
        self._callers.remove(caller)
        self._poller.remove(caller.link.fileno())
        caller.link.close()

    def _hear(self, caller: Caller) -> None:
        try:
            if not (data := caller.link.recv(1 << 20)) or caller.request_id:
                raise ConnectionError
            caller.data += data
            greeting = caller.greeting = caller.greeting or read_greeting(bytes(caller.data))
            if greeting and len(caller.data) >= greeting.length + greeting.size:
                self._judge(caller, greeting, bytes(caller.data[greeting.length :]))
        except BlockingIOError:
            return
        except (OSError, ValueError):
            # A relay that is still there gets no answer, and so judges by itself.
            if caller in self._callers:
                self._dismiss(caller)
            if pending := self.pending.get(caller.request_id or ""):
                self._carry_out(pending, calls.hung_up(pending, monotonic()))

    def _judge(self, caller: Caller, greeting: Greeting, payload: bytes) -> None:
        if greeting.agent != self.agent.name:
            raise ValueError("another agent's hook")
        caller.data.clear()
        if not (call := hooks.parse(self._description, payload)):
            self._answer(caller, b"")
            return
        pid = self.agent.process.pid
        cwd = self.agent.folder if self.agent.hosted else processes.cwd(pid) or self.agent.folder
        context = Context(cwd=cwd, pid=pid, argv=processes.argv(pid), environ=processes.environ(pid))
        self._files = self._files or AgentFiles(self._description)
        ruling = hooks.rule_on(self._description, call, context, self.rules, self._files)
        if shared := is_shared_daemon(greeting.agent, greeting.pid):
            # Whose call it is, is only a guess, and that pane may be paused. Its own worker approves by the screen.
            ruling = replace(ruling, can_allow=False)
        now = monotonic()
        request = describe(os.urandom(8).hex(), call.key, Route.HOOK, call.tool, call.shown, ruling.assessment)
        new = Pending(request=request, call=call, phase=Phase.RELEASED, since=now, due=now)
        earlier = self._first_moment(call.key) if call.moment is Moment.ASKING else None
        if call.moment is Moment.BEFORE:
            # The person's yes was for one call, and this is another.
            self.pending = {
                key: each
                for key, each in self.pending.items()
                if (each.phase, each.call.key) != (Phase.PASSED, call.key)
            }
        terms = calls.Terms(
            dry_run=self._dry_run,
            has_screen=shared or self.agent.pane is not None,
            refuse_after=self.rules.refuse_after,
            inbox_wait=self.rules.inbox_wait,
        )
        caller.request_id = (earlier or new).request.id
        step = calls.called(new, ruling, earlier, self._passes.pop(call.key, 0) > now, terms)
        self._carry_out(replace(new, request=replace(request, id=caller.request_id)), step)
        if caller in self._callers:
            self._send(caller, HOLD_ON)
            if ruling.beside_dialog:
                self._look_soon()  # the dialog may have been drawn already
        self._uplink.tell_seen(hooked=True)

    def _first_moment(self, key: str) -> Pending | None:
        open_ended = (Phase.RELEASED, Phase.EXPECTED, Phase.PASSED)
        return next((each for each in self.pending.values() if each.call.key == key and each.phase in open_ended), None)

    def _carry_out(self, before: Pending, step: calls.Step) -> None:
        request_id, (pending, actions) = before.request.id, step
        for action in actions:
            if isinstance(action, Report):
                self._uplink.tell_update(Update(action.request))
            elif caller := next((each for each in self._callers if each.request_id == request_id), None):
                self._answer(caller, hooks.reply(self._description, before.call.moment, action.verdict, action.reason))
        if pending:
            self.pending[request_id] = pending
        elif self.pending.pop(request_id, None) and (before.beside_dialog or before.phase is Phase.EXPECTED):
            self._look_soon()  # a dialog that it claimed is now the screen route's
        self._schedule()

    def _schedule(self) -> None:
        self.due = min([inf, *(pending.due for pending in self.pending.values())])
        if not self.agent.pane:
            waiting = any(pending.phase is Phase.WAITING for pending in self.pending.values())
            self._uplink.tell_seen(state=State.APPROVAL if waiting else State.UNKNOWN, note="it has no pane")

    def _answer(self, caller: Caller, output: bytes) -> None:
        self._send(caller, output + END)
        self._dismiss(caller)

    def _send(self, caller: Caller, data: bytes) -> None:
        try:
            caller.link.sendall(data)
        except OSError:
            return  # the relay has gone, or will see that its answer is not whole

    @property
    def awaits_screen(self) -> bool:
        """Whether a call's fate depends on what the screen shows now."""
        return any(each.beside_dialog and each.phase in (Phase.WAITING, Phase.GONE) for each in self.pending.values())

    def expire(self) -> None:
        now = monotonic()
        for pending in [each for each in self.pending.values() if each.due <= now]:
            self._carry_out(pending, calls.expired(pending, now))

    def permit(self, request_id: str) -> None:
        self._carry_out(self.pending[request_id], calls.permitted(self.pending[request_id], monotonic()))

    def withhold(self, message: Withheld) -> None:
        if pending := self.pending.get(message.request_id):
            self._carry_out(pending, calls.withheld(pending, message.queued, message.reason))

    def instruct(self, order: Instruct) -> None:
        error, pending = None, self.pending.get(order.request_id)
        if order.once_more:
            self._passes[order.once_more] = monotonic() + PASS_SECONDS
        elif pending and (step := calls.instructed(pending, order.answer, monotonic())):
            self._carry_out(pending, step)
        else:
            error = "it is not waiting for an answer"
        self._uplink.send(Obeyed(order.request_id, error))

    def see(self, reading: Reading) -> bool:
        """Learns from the screen. Returns whether its dialog is about one of these calls."""
        if not self.pending:
            return False
        now, dialog = monotonic(), reading.dialog
        self.pending = {key: calls.looked(pending, reading, now) for key, pending in self.pending.items()}
        self._schedule()
        return dialog is not None and any(calls.claims(pending, dialog) for pending in self.pending.values())

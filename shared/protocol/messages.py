"""What workers and the aggregator tell each other over ZeroMQ.

Each message carries a whole state rather than a change, so sending it again after a crash does no harm.
Every new connection begins with an empty frame from the worker, which the aggregator answers with `Welcome`.
"""

from msgspec import Struct

from sentinel.shared.agents.model import Mode, State
from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.requests import Answer, Request, Route


class Message(Struct, frozen=True, tag=True):
    pass


class Seen(Message, frozen=True):
    state: State = State.UNKNOWN
    mode: Mode | None = None
    note: str | None = None
    polled: bool = False
    hooked: bool = False
    """Whether the agent has called its hook."""


class Update(Message, frozen=True):
    request: Request


class Welcome(Message, frozen=True):
    rules: Rules
    requests: tuple[Request, ...]
    """The agent's open requests, for a worker that takes over from another."""


class NewRules(Message, frozen=True):
    rules: Rules


class Permit(Message, frozen=True):
    request_id: str


class Withheld(Message, frozen=True):
    """No permit for now. Only a hook is told, because it cannot simply wait as a dialog does."""

    request_id: str
    queued: bool
    reason: str


class Instruct(Message, frozen=True):
    """The person's answer to a request."""

    request_id: str
    answer: Answer
    route: Route
    once_more: str | None = None
    """For a call that has been refused already: its identity, to let it through when it comes again."""


class Obeyed(Message, frozen=True):
    request_id: str
    error: str | None


FromWorker = Seen | Update | Obeyed
ToWorker = Welcome | NewRules | Permit | Withheld | Instruct

"""What workers and the aggregator tell each other over ZeroMQ.

Each message carries a whole state rather than a change, so sending it again after a crash does no harm.
Every new connection begins with an empty frame from the worker, which the aggregator answers with `Welcome`.
"""

from msgspec import Struct

from sentinel.shared.agents.model import Mode, State
from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.requests import Request


class Message(Struct, frozen=True, tag=True):
    pass


class Seen(Message, frozen=True):
    state: State = State.UNKNOWN
    mode: Mode | None = None
    note: str | None = None
    polled: bool = False


class Update(Message, frozen=True):
    request: Request


class Welcome(Message, frozen=True):
    rules: Rules
    request: Request | None
    """The agent's open request, for a worker that takes over from another."""


class NewRules(Message, frozen=True):
    rules: Rules


class Permit(Message, frozen=True):
    request_id: str


FromWorker = Seen | Update
ToWorker = Welcome | NewRules | Permit

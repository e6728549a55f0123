"""What the supervisor and its children tell each other, and the link that carries it.

The link is a socket pair, because the supervisor forks and so can own no ZeroMQ context.
Its end of file is how a child learns that the supervisor has died.
"""

import socket

import msgspec

from sentinel.shared.agents.model import Screen
from sentinel.shared.host.discovery import Agent
from sentinel.shared.instance import Instance
from sentinel.shared.protocol.messages import Message
from sentinel.shared.protocol.status import Manual, Server
from sentinel.shared.settings.model import Settings


class Watch(Message, frozen=True):
    """A worker's first message."""

    agent: Agent
    dry_run: bool


class Aggregate(Message, frozen=True):
    """The aggregator's first message."""

    instance: Instance
    started_at: float
    settings: Settings


class Member(msgspec.Struct, frozen=True):
    agent: Agent
    session: str
    title: str
    worker_pid: int | None
    unwatched: bool = False
    """Its workers keep failing."""


class Roster(Message, frozen=True):
    members: tuple[Member, ...] = ()
    manual: tuple[Manual, ...] = ()
    servers: tuple[Server, ...] = ()


class Frame(Message, frozen=True):
    """A screen that had output, for a worker that has no pipe."""

    screen: Screen


class Beat(Message, frozen=True):
    wants_frames: bool = False


class Configure(Message, frozen=True):
    """From the aggregator, after a change that bears on which agents are watched."""

    settings: Settings


Note = Watch | Aggregate | Roster | Frame | Beat | Configure

_decoder: msgspec.json.Decoder[Note] = msgspec.json.Decoder(Note)


class Link:
    """JSON lines that never block either side."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        self.socket = end
        self.closed = False
        self._unsent = b""
        self._unread = b""

    def fileno(self) -> int:
        return self.socket.fileno()

    @property
    def backed_up(self) -> bool:
        return bool(self._unsent)

    def send(self, note: Note) -> None:
        self._unsent += msgspec.json.encode(note) + b"\n"
        self.flush()

    def flush(self) -> None:
        try:
            while self._unsent:
                self._unsent = self._unsent[self.socket.send(self._unsent) :]
        except (BlockingIOError, ConnectionError):
            return

    def receive(self, limit: int = -1) -> list[Note]:
        """The notes that have arrived. Any beyond the limit stay for the next call."""
        try:
            while data := self.socket.recv(1 << 16):
                self._unread += data
            self.closed = True
        except BlockingIOError:
            pass
        except ConnectionError:
            self.closed = True
        *lines, self._unread = self._unread.split(b"\n", limit)
        return [_decoder.decode(line) for line in lines]

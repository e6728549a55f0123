"""The worker's connection to the aggregator."""

import os
from collections.abc import Iterator

import msgspec
import zmq
from msgspec.structs import replace
from zmq.backend import Context, Socket

from sentinel.shared import home
from sentinel.shared.protocol.messages import FromWorker, Seen, ToWorker, Update
from sentinel.shared.protocol.requests import Stage

REMEMBERED_REQUESTS = 64

_OPTIONS = {
    zmq.LINGER: 0,
    zmq.RECONNECT_IVL: 50,
    zmq.RECONNECT_IVL_MAX: 500,
    # Together these make each reconnection a new connection, which announces itself with an empty frame.
    zmq.IMMEDIATE: 1,
    zmq.PROBE_ROUTER: 1,
}
_READABLE = int(zmq.POLLIN)
decoder: msgspec.msgpack.Decoder[ToWorker] = msgspec.msgpack.Decoder(ToWorker)


class Uplink:
    """Nothing is acknowledged. Instead the latest news is kept, and repeated to each new aggregator."""

    def __init__(self) -> None:
        self._socket: Socket | None = None
        self.must_check = True
        """The descriptor signals only a change, which a send may swallow. So `receive` must follow every send."""
        self._seen = Seen()
        self._updates: dict[str, Update] = {}

    def connect(self) -> int:
        """Returns the descriptor to wait on."""
        # The backend's classes are the same sockets, less the conveniences and the memory that those cost.
        self._socket = Socket(Context(), zmq.DEALER)
        self._socket.set(zmq.ROUTING_ID, b"%d" % os.getpid())
        for option, value in _OPTIONS.items():
            self._socket.set(option, value)
        self._socket.connect(f"ipc://{home.WORKERS_SOCKET}")
        return int(self._socket.get(zmq.FD))

    def close(self) -> None:
        """Also ends the context's threads."""
        assert self._socket
        self._socket.close()
        self._socket.context.term()

    def tell_seen(self, **changes: object) -> None:
        if (seen := replace(self._seen, **changes)) != self._seen:
            self._seen = seen
            self.send(seen)

    def tell_update(self, update: Update) -> None:
        self._updates[update.request.id] = update
        if len(self._updates) > REMEMBERED_REQUESTS:
            closed = (key for key, each in self._updates.items() if each.request.stage is Stage.CLOSED)
            self._updates.pop(next(closed, ""), None)
        self.send(update)

    def repeat(self) -> None:
        self.send(self._seen)
        for update in self._updates.values():
            self.send(update)

    def receive(self) -> Iterator[ToWorker]:
        while self._socket and int(self._socket.get(zmq.EVENTS)) & _READABLE:
            yield decoder.decode(self._socket.recv())
        self.must_check = False

    def send(self, message: FromWorker) -> None:
        self.must_check = True
        try:
            if self._socket:
                self._socket.send(msgspec.msgpack.encode(message), zmq.NOBLOCK)
        except zmq.Again:
            return

"""The worker's connection to the aggregator."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
import zmq

from sentinel.shared import home
from sentinel.shared.protocol.messages import FromWorker, Seen, ToWorker, Update

REMEMBERED_REQUESTS = 32

_decoder: msgspec.msgpack.Decoder[ToWorker] = msgspec.msgpack.Decoder(ToWorker)


class Uplink:
    """Nothing is acknowledged. Instead the latest news is kept, and repeated to each new aggregator."""

    def __init__(self, worker_pid: int) -> None:
        self._socket = zmq.Context().socket(zmq.DEALER)
        self._socket.routing_id = str(worker_pid).encode()
        self._socket.linger = 0
        self._socket.reconnect_ivl = 50
        self._socket.reconnect_ivl_max = 500
        # Together these make each reconnection a new connection, which announces itself with an empty frame.
        self._socket.immediate = 1
        self._socket.probe_router = 1
        self._socket.connect(f"ipc://{home.WORKERS_SOCKET}")
        self._seen = Seen()
        self._updates: dict[str, Update] = {}

    def fileno(self) -> int:
        """Signals only a change, so `receive` must be exhausted after every wake-up and every send."""
        return self._socket.fileno()

    def tell_seen(self, seen: Seen) -> None:
        if seen != self._seen:
            self._seen = seen
            self._send(seen)

    def tell_update(self, update: Update) -> None:
        self._updates[update.request.id] = update
        if len(self._updates) > REMEMBERED_REQUESTS:
            del self._updates[next(iter(self._updates))]
        self._send(update)

    def repeat(self) -> None:
        self._send(self._seen)
        for update in self._updates.values():
            self._send(update)

    def receive(self) -> Iterator[ToWorker]:
        while int(self._socket.get(zmq.EVENTS)) & zmq.POLLIN:
            yield _decoder.decode(self._socket.recv())

    def _send(self, message: FromWorker) -> None:
        with suppress(zmq.Again):
            self._socket.send(msgspec.msgpack.encode(message), zmq.NOBLOCK)

"""Waits on descriptors, and calls each one's handler."""

import select
from collections.abc import Callable


class Poller:
    def __init__(self) -> None:
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[], None]] = {}

    def add(self, descriptor: int, handler: Callable[[], None]) -> None:
        self._poll.register(descriptor, select.POLLIN)
        self._handlers[descriptor] = handler

    def remove(self, descriptor: int) -> None:
        self._poll.unregister(descriptor)
        del self._handlers[descriptor]

    def wait(self, seconds: float) -> None:
        for descriptor, _ in self._poll.poll(1000 * seconds):
            # An earlier handler may have removed it.
            if handler := self._handlers.get(descriptor):
                handler()

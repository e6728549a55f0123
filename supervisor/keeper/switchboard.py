"""`hook.sock`, where a hook that does not know its worker asks the way. No caller can hold the supervisor up."""

import socket
from collections.abc import Callable
from contextlib import suppress

from sentinel.shared import home
from sentinel.shared.host.processes import peer_pid
from sentinel.shared.protocol.hooks import MAX_GREETING, Greeting, read_greeting

MAX_CALLERS = 256

Directory = Callable[[Greeting, int], str]
"""Is given a greeting and its sender's pid. Returns the name of a worker's socket, or nothing."""


class Switchboard:
    def __init__(self) -> None:
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(home.HOOK_SOCKET)
        self._listener.listen(MAX_CALLERS)
        self._listener.setblocking(False)
        self._callers: dict[socket.socket, bytes] = {}

    def sockets(self) -> list[socket.socket]:
        return [self._listener, *self._callers]

    def serve(self, directory: Directory) -> None:
        with suppress(OSError):
            while len(self._callers) <= MAX_CALLERS:
                self._callers[self._listener.accept()[0]] = b""
        for caller in list(self._callers):
            try:
                self._hear(caller, directory)
            except BlockingIOError:
                if len(self._callers) <= MAX_CALLERS:
                    continue
            except (OSError, ValueError):
                pass
            del self._callers[caller]
            caller.close()

    def _hear(self, caller: socket.socket, directory: Directory) -> None:
        while not (greeting := read_greeting(self._callers[caller])):
            if not (data := caller.recv(MAX_GREETING, socket.MSG_DONTWAIT)):
                return
            self._callers[caller] += data
        caller.send(directory(greeting, peer_pid(caller)).encode(), socket.MSG_DONTWAIT)

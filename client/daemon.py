"""A client of the daemon's two sockets."""

import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir

import msgspec

from sentinel.shared import home, instance
from sentinel.shared.errors import SentinelError
from sentinel.shared.protocol.control import AnyCommand, Authorize, GetStatus, Reply
from sentinel.shared.protocol.status import Status

TIMEOUT = 3.0
STALE_SECONDS = 12.0
MAX_SOCKET_PATH = 100
NOT_RUNNING = "Sentinel is not running; start it with: sentinel-supervisor start"


class UnreachableError(SentinelError):
    """No aggregator answered."""


def ask(command: AnyCommand, timeout: float = TIMEOUT) -> Reply:
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(timeout)
            _connect(link)
            link.sendall(msgspec.json.encode(command) + b"\n")
            with link.makefile("rb") as replies:
                reply = msgspec.json.decode(replies.readline(), type=Reply)
    except (OSError, msgspec.DecodeError) as error:
        if not instance.running():
            raise UnreachableError(NOT_RUNNING) from None
        log = home.state_folder() / home.LOG_FILE
        raise UnreachableError(f"Sentinel is running but does not answer ({error}); see {log}") from None
    if not reply.ok:
        raise SentinelError(reply.error)
    return reply


def ensure_person() -> None:
    """Fails if this process was started by a watched agent."""
    if instance.running():
        ask(Authorize())


def status() -> Status | None:
    """None when Sentinel is stopped. While its aggregator is being replaced, the last status that was written."""
    try:
        return ask(GetStatus()).status
    except UnreachableError as error:
        if not instance.running():
            return None
        try:
            file = home.state_folder() / home.STATUS_FILE
            if time.time() - file.stat().st_mtime > STALE_SECONDS:
                raise error
            return msgspec.json.decode(file.read_bytes(), type=Status)
        except FileNotFoundError:
            raise error from None


def events(topics: Sequence[str] = ()) -> Iterator[tuple[str, dict[str, object]] | None]:
    """Events whose topics begin with one of these, and None for each quiet moment. It goes on across restarts.

    It moves this process into the state folder, because ZeroMQ resolves the socket's name at every reconnection.
    """
    import zmq

    os.chdir(home.state_folder())
    with zmq.Context() as context, context.socket(zmq.SUB) as stream:
        stream.linger = 0
        for topic in topics or [""]:
            stream.subscribe(topic)
        stream.connect(f"ipc://{home.EVENTS_SOCKET}")
        while True:
            if stream.poll(250):
                name, body = stream.recv_multipart()
                yield name.decode(), msgspec.msgpack.decode(body)
            else:
                yield None


def _connect(link: socket.socket) -> None:
    path = home.state_folder() / home.CONTROL_SOCKET
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH:
        link.connect(str(path))
    else:
        with chdir(path.parent):
            link.connect(path.name)

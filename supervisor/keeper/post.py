"""A post: one child that should be running, through however many processes it takes."""

import ctypes
import logging
import os
import signal
import socket
import sys

from sentinel.shared.protocol.supervision import Beat, Link, Note
from sentinel.supervisor.keeper import child
from sentinel.supervisor.keeper.restarts import Restarts, after_crash

HUNG_AFTER = 5.0
FRESH_INTERPRETER = sys.platform == "darwin"
"""On macOS, a forked process can crash in the system libraries that setproctitle has used."""

log = logging.getLogger(__name__)
_libc = ctypes.PyDLL(None, use_errno=True)


class Post:
    def __init__(self, name: str, rest: float) -> None:
        self.name = name
        self.rest = rest
        self.restarts = Restarts()
        self.pid: int | None = None
        self.link: Link | None = None
        self.wants_frames = False
        self._silence = 0.0

    def start(self, role: Note) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            if not (pid := _fork()):
                status = 1
                try:
                    status = _become_child(theirs)
                finally:
                    os._exit(status)
        self.pid, self.link, self._silence = pid, Link(ours), 0.0
        self.link.send(role)

    def hear(self) -> list[Note]:
        notes = self.link.receive() if self.link else []
        for note in notes:
            if isinstance(note, Beat):
                self._silence, self.wants_frames = 0.0, note.wants_frames
        return notes

    def offer(self, note: Note) -> bool:
        """Sends a note unless the child has yet to read earlier ones."""
        if not self.link or self.link.backed_up:
            return False
        self.link.send(note)
        return True

    def check(self, elapsed: float) -> None:
        """Kills a child that has been silent too long. It may hold a pipe, which tmux would buffer without limit."""
        if self.pid and self.link:
            self._silence += elapsed
            self.link.flush()
            self.hear()
            if self._silence > HUNG_AFTER:
                log.warning("%s hangs", self.name)
                os.kill(self.pid, signal.SIGKILL)

    def ended(self, now: float, cause: str) -> None:
        self.hang_up()
        self.pid, self.wants_frames = None, False
        self.restarts = after_crash(self.restarts, now, self.rest)
        log.warning("%s %s; next start in %g s", self.name, cause, round(self.restarts.not_before - now, 2))

    def dismiss(self) -> None:
        """Its agent is gone or manual, so no key may follow."""
        self.hang_up()
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)

    def hang_up(self) -> None:
        if self.link:
            self.link.socket.close()
            self.link = None


def _fork() -> int:
    """`os.fork` without Python's fork hooks, which cost each child 0.3 MB.

    They repair locks that other threads held, and this process has none. They also reseed `random`,
    so a child takes its randomness from `os.urandom`.
    """
    pid: int = _libc.fork()
    if pid < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return pid


def _become_child(end: socket.socket) -> int:
    # A sibling's link, left open here, would hide the supervisor's death from that sibling.
    # The objects that own these descriptors are never collected, since a child never returns to its callers.
    signal.set_wakeup_fd(-1)
    os.closerange(3, end.fileno())
    os.closerange(end.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
    if FRESH_INTERPRETER:
        end.set_inheritable(True)
        os.execv(sys.executable, [sys.executable, "-P", "-m", child.__name__, str(end.fileno())])
    return child.main(end)

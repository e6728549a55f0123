"""The pane's output stream, through `pipe-pane`. A pane has one pipe, and the person's always comes first."""

import functools
import os
import re
import socket
import sys
from contextlib import suppress

from pexpect import EOF
from pexpect.fdpexpect import fdspawn
from pexpect.spawnbase import SpawnBase

from sentinel.shared.host import tmux
from sentinel.shared.host.panes import Pane
from sentinel.worker.sense import handover
from sentinel.worker.sense.pace import Output

YIELDED_OPTION = "@sentinel_no_pipe"
HANDOVER_SECONDS = 2.0
FLOOD_BYTES_PER_SECOND = 1_000_000
REPAINT_BYTES = 256

_TITLE = re.compile(rb"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_NOTICE = "Sentinel was using the pipe of pane {}, and has let go of it for good. Run your pipe-pane command again."


class PipeClosedError(Exception):
    """The person took the pipe, or the pane is gone."""


class FloodError(Exception):
    """The pane prints so much that polling it is cheaper than reading it."""


class Pipe:
    def __init__(self, descriptor: int, cues: tuple[str, ...]) -> None:
        os.set_inheritable(descriptor, False)
        os.set_blocking(descriptor, False)
        self._stream: fdspawn[bytes] = fdspawn(descriptor)
        self._cue = cue_pattern(cues)
        self._tail = b""
        self._window_ends = 0.0
        self._window_bytes = 0

    def fileno(self) -> int:
        return self._stream.child_fd

    def close(self) -> None:
        self._stream.close()

    def read(self, now: float) -> Output | None:
        """What kind of output arrived since the last read, if any."""
        try:
            # The base class's read, because the worker's loop has done the waiting that fdspawn's would repeat.
            data: bytes = SpawnBase.read_nonblocking(self._stream, 1 << 16)
        except BlockingIOError:
            return None
        except (EOF, ConnectionError):
            raise PipeClosedError from None
        if now > self._window_ends:
            self._window_ends, self._window_bytes = now + 1, 0
        self._window_bytes += len(data)
        if self._window_bytes > FLOOD_BYTES_PER_SECOND:
            raise FloodError
        if not (drawn := _TITLE.sub(b"", data)):
            return Output.TITLE
        # A cue may be split between two reads.
        text = self._tail + drawn
        if self._cue.search(text):
            self._tail = b""
            return Output.CUE
        self._tail = text[-24:]
        return Output.REPAINT if len(drawn) >= REPAINT_BYTES else Output.SMALL


@functools.cache
def cue_pattern(cues: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(b"|".join(re.escape(cue.encode()) for cue in cues))


def open_pipe(pane: Pane, cues: tuple[str, ...]) -> Pipe | None:
    """None if the pipe is the person's."""
    name = f"pipe-{os.urandom(6).hex()}.sock"
    script = " ".join(map(tmux.quoted, [sys.executable, "-IS", handover.__file__, os.getcwd(), name]))
    # With -I, tmux reads the pipe too, and so clears it the moment that the worker dies. Nothing is ever written to it.
    take = f"pipe-pane -IO -t {pane.id} {tmux.quoted(tmux.unexpanded(f'exec {script} >/dev/null'))}"
    free = f"#{{==:#{{pid}} #{{pane_pipe}}#{{{YIELDED_OPTION}}},{pane.server_pid} 0}}"
    inbox = socket.SocketType(socket.AF_UNIX, socket.SOCK_DGRAM)
    inbox.bind(name)
    try:
        if not tmux.run(pane.server, "if-shell", "-F", "-t", pane.id, free, f"{take} ; display-message -p taken"):
            return None
        inbox.settimeout(HANDOVER_SECONDS)
        ((_, _, descriptor),) = inbox.recvmsg(16, socket.CMSG_LEN(4))[1]
    finally:
        inbox.close()
        os.unlink(name)
    return Pipe(int.from_bytes(descriptor, sys.byteorder), cues)


def step_aside(pane: Pane) -> None:
    """Never pipes this pane again. The person's `pipe-pane -o` closed our pipe instead of opening theirs: say so."""
    notice = f"display-message -d 5000 {tmux.quoted(_NOTICE.format(pane.id[1:]))}"
    yield_it = f"set-option -p -t {pane.id} {YIELDED_OPTION} 1 ; if-shell -F -t {pane.id} '#{{pane_pipe}}' '' "
    same_pane = f"#{{==:#{{pid}} #{{pane_pid}},{pane.server_pid} {pane.pid}}}"
    with suppress(tmux.TmuxError):
        tmux.run(pane.server, "if-shell", "-F", "-t", pane.id, same_pane, yield_it + tmux.quoted(notice))

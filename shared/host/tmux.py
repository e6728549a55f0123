"""The one place that runs tmux, and the quoting that keeps text from becoming a command or a format."""

import functools
import os
import re
import select
import shutil
import signal
import sys
from collections.abc import Iterable

from sentinel.shared.errors import SentinelError

TIMEOUT = 2.0
OLDEST_VERSION = (3, 2)

_NOT_INERT = re.compile(r"[^A-Za-z0-9 _/=-]")
_NO_INPUT = (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
# A client needs no more than this to reach a running server, and sends it every variable in a message of its own.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name.startswith(("LANG", "LC_", "LD_", "DYLD_"))}
_INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install tmux",
    "dnf": "sudo dnf install tmux",
    "pacman": "sudo pacman -S tmux",
    "zypper": "sudo zypper install tmux",
    "apk": "sudo apk add tmux",
    "brew": "brew install tmux",
}


class TmuxError(SentinelError):
    """tmux refused or failed."""


class NoServerError(TmuxError):
    """Nothing listens on the socket."""


@functools.cache
def program() -> str:
    if path := shutil.which("tmux"):
        return os.path.abspath(path)
    commands = [command for manager, command in _INSTALL_COMMANDS.items() if shutil.which(manager)]
    cure = f"install it with: {commands[0]}" if commands else f"install it with the package manager of {sys.platform}"
    raise SentinelError(f"tmux is not on PATH; {cure}")


def require() -> str:
    """tmux's version. Fails unless it is recent enough. A build with no number, such as `master`, passes."""
    version = _spawn([program(), "-V"])[1].strip()
    number = re.search(r"(\d+)\.(\d+)", version)
    if number and (int(number[1]), int(number[2])) < OLDEST_VERSION:
        raise SentinelError(f"{version} is too old; Sentinel needs {'.'.join(map(str, OLDEST_VERSION))} or later")
    return version


def sockets(paths: Iterable[str], names: Iterable[str]) -> tuple[str, ...]:
    """The servers that `-S` and `-L` name, or else the one that tmux itself would use."""
    folder = os.path.join(os.environ.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}")
    named = [*paths, *(os.path.join(folder, name) for name in names)]
    default = os.environ.get("TMUX", "").partition(",")[0] or os.path.join(folder, "default")
    return tuple(dict.fromkeys(os.path.realpath(path) for path in named or [default]))


def is_inside(server: str) -> bool:
    """Whether this process runs in a pane of that server."""
    return "TMUX" in os.environ and sockets((), ()) == (server,)


def run(server: str, *args: str) -> str:
    """Runs one tmux client. Commands are separated by a `;` argument."""
    if not os.access(server, os.F_OK):
        raise NoServerError(f"no tmux server at {server}")
    try:
        # Without -u, tmux turns all but ASCII into underscores when the daemon has no locale.
        status, output = _spawn([program(), "-u", "-S", server, *args])
    except TimeoutError:
        raise TmuxError(f"tmux at {server} does not answer") from None
    if not status:
        return output
    message = output.rstrip().rpartition("\n")[2]
    if message.startswith("no server running"):
        raise NoServerError(f"no tmux server at {server}")
    raise TmuxError(f"tmux: {message or 'failed'}")


def _spawn(argv: list[str]) -> tuple[int, str]:
    """The wait status, and both outputs.

    `subprocess` would cost each forked worker 0.7 MB of pages that it now shares, and each call a sleep,
    since it polls for the exit when there is a timeout.
    """
    reader, writer = os.pipe()
    try:
        try:
            streams = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_DUP2, writer, 2)]
            pid = os.posix_spawn(argv[0], argv, _ENVIRONMENT, file_actions=[_NO_INPUT, *streams])
        finally:
            os.close(writer)
        output, waiting = b"", select.poll()
        waiting.register(reader, select.POLLIN)
        while waiting.poll(1000 * TIMEOUT):
            if not (data := os.read(reader, 1 << 16)):
                return os.waitpid(pid, 0)[1], output.decode(errors="replace")
            output += data
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        raise TimeoutError
    finally:
        os.close(reader)


def quoted(word: str) -> str:
    """One word of a command that tmux parses from a string, as `if-shell` does. `sh` reads it alike."""
    return "'" + word.replace("'", "'\\''") + "'"


def unexpanded(text: str) -> str:
    """Text for an argument in which tmux expands formats and strftime codes."""
    return text.replace("#", "##").replace("%", "%%")


def pattern(text: str) -> str:
    """A regular expression for this whole text that is inert inside a format: punctuation matches anything."""
    return "^" + _NOT_INERT.sub(".", text) + " *$"

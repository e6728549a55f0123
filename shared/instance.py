"""The one supervisor that a user may run: its lock, and the record of how it was started."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from sentinel.shared import home
from sentinel.shared.errors import SentinelError
from sentinel.shared.host.processes import Process


class Options(msgspec.Struct, frozen=True, kw_only=True):
    servers: tuple[str, ...]
    """The absolute socket path of each tmux server to watch."""
    dry_run: bool = False


class Instance(msgspec.Struct, frozen=True):
    process: Process
    options: Options


def running() -> Instance | None:
    """The living supervisor, if any. A record left by a crash names a process that is gone."""
    try:
        instance = msgspec.json.decode((home.state_folder() / home.INSTANCE_FILE).read_bytes(), type=Instance)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None
    return instance if instance.process.alive() else None


def is_current(this: Instance) -> bool:
    """False once the record has been removed or moved away, after which no command could reach this supervisor."""
    try:
        return running() == this
    except OSError:
        return False


@contextmanager
def claim(options: Options) -> Iterator[Instance]:
    """Makes this process the supervisor."""
    with (home.state_folder() / home.INSTANCE_FILE).open("ab", buffering=0) as file:
        try:
            # Unlike flock, this lock is not handed down to forked children.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise SentinelError("Sentinel is already running") from None
        process = Process.of(os.getpid())
        assert process
        this = Instance(process, options)
        file.truncate(0)
        file.write(msgspec.json.encode(this))
        yield this

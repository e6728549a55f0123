"""Processes, known by pid plus start time, since a pid alone is used again.

On Linux the few facts that are polled come straight from /proc, at a tenth of psutil's cost.
"""

import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

import psutil
from msgspec import Struct

HAS_PROCFS = os.path.exists("/proc/thread-self/children")
_TICK_MS = 1000 // os.sysconf("SC_CLK_TCK")


class Stat(NamedTuple):
    name: str
    parent: int
    started: int
    """Milliseconds on the clock of `now`."""
    foreground: bool
    """Whether it has a terminal, and is what that terminal's keys reach."""
    cpu_ms: int
    """Used so far, by it and by the children that it has waited for."""


class Process(Struct, frozen=True):
    pid: int
    started: int

    @classmethod
    def of(cls, pid: int) -> Self | None:
        found = stat(pid)
        return cls(pid, found.started) if found else None

    @classmethod
    def from_key(cls, key: str) -> Self:
        return cls(*map(int, key.split("-")[:2]))

    @property
    def key(self) -> str:
        return f"{self.pid}-{self.started}"

    def stat(self) -> Stat | None:
        found = stat(self.pid)
        return found if found and found.started == self.started else None

    def alive(self) -> bool:
        return self.stat() is not None

    def in_foreground(self) -> bool:
        found = self.stat()
        return found is not None and found.foreground

    def send(self, number: signal.Signals) -> None:
        if self.alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def now() -> int:
    """The present, comparable with start times: no process that starts from here on has an earlier one."""
    seconds = time.clock_gettime(time.CLOCK_BOOTTIME) if HAS_PROCFS else time.time()
    return int(seconds * 1000) // _TICK_MS * _TICK_MS


def stat(pid: int) -> Stat | None:
    """None for a process that has ended, whether or not it was waited for."""
    if not HAS_PROCFS:
        return _portable_stat(pid)
    head, _, tail = _read(f"/proc/{pid}/stat").rpartition(b") ")
    fields = tail.split()
    if not fields or fields[0] in b"ZX":
        return None
    return Stat(
        name=os.fsdecode(head.partition(b"(")[2]),
        parent=int(fields[1]),
        started=int(fields[19]) * _TICK_MS,
        foreground=fields[2] == fields[5],
        cpu_ms=sum(map(int, fields[11:15])) * _TICK_MS,
    )


def children(pid: int) -> list[int]:
    with suppress(OSError, psutil.Error):
        if not HAS_PROCFS:
            return [child.pid for child in psutil.Process(pid).children()]
        threads = os.listdir(f"/proc/{pid}/task")
        return [int(child) for thread in threads for child in _read(f"/proc/{pid}/task/{thread}/children").split()]
    return []


def family(pid: int) -> Iterator[int]:
    """The process and its descendants, nearest first."""
    generation = [pid]
    while generation:
        yield from generation
        generation = [child for parent in generation for child in children(parent)]


def ancestors(pid: int) -> list[int]:
    """Nearest first."""
    found = []
    while (process := stat(pid)) and process.parent:
        found.append(pid := process.parent)
    return found


def lineage(pid: int) -> list[int]:
    """The process and its ancestors."""
    return [pid, *ancestors(pid)]


def argv(pid: int) -> list[str]:
    return _strings(f"/proc/{pid}/cmdline") if HAS_PROCFS else _ask_psutil(pid, "cmdline") or []


def cwd(pid: int) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/cwd") if HAS_PROCFS else _ask_psutil(pid, "cwd") or None
    except OSError:
        return None


def environ(pid: int) -> dict[str, str]:
    if not HAS_PROCFS:
        return _ask_psutil(pid, "environ") or {}
    return dict(entry.partition("=")[::2] for entry in _strings(f"/proc/{pid}/environ"))


def with_argument(argument: str) -> list[int]:
    """Scans every process, so it is slow."""
    return [pid for pid in psutil.pids() if argument in argv(pid)]


def peer_pid(link: socket.socket) -> int:
    """Of the process at the other end of a Unix socket."""
    if sys.platform == "darwin":
        return link.getsockopt(0, 2)  # SOL_LOCAL, LOCAL_PEERPID
    pid: int = struct.unpack("3i", link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
    return pid


def _ask_psutil(pid: int, method: str) -> Any:
    with suppress(psutil.Error):
        return getattr(psutil.Process(pid), method)()
    return None


def _strings(path: str) -> list[str]:
    text = os.fsdecode(_read(path)).rstrip("\0")
    # A program that has set its title leaves one string, with blanks between the words.
    return text.split("\0") if "\0" in text else text.split()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return b""


def _portable_stat(pid: int) -> Stat | None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # psutil does not give a terminal's foreground group; `ps` marks its members with a plus.
        flags = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False).stdout
        cpu_ms = int(1000 * sum(process.cpu_times()[:4]))
        return Stat(process.name(), process.ppid(), int(process.create_time() * 1000), b"+" in flags, cpu_ms)
    return None

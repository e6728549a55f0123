"""Starts the daemon in the background, and stops it."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from sentinel.client import daemon
from sentinel.shared import home, instance
from sentinel.shared.errors import SentinelError
from sentinel.shared.protocol.control import GetStatus, Stop
from sentinel.shared.protocol.status import Status
from sentinel.shared.settings.model import Settings

START_SECONDS = 30.0
FIRST_LOOK_SECONDS = 3.0
STOP_SECONDS = 10.0
MAX_LOG_BYTES = 1 << 20


def start(options: instance.Options, settings: Settings) -> Status:
    """Returns once the daemon answers and has looked at its panes."""
    folder = home.make_state_folder()
    log = folder / home.LOG_FILE
    if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
        log.replace(f"{log}.old")
    # A fresh interpreter, which is spared the memory of the command line and YAML libraries.
    command = [sys.executable, "-P", "-m", "sentinel.supervisor.launch"]
    with open(log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True)
    assert child.stdin
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(msgspec.json.encode((options, settings)))

    def answer() -> Status | None:
        with suppress(daemon.UnreachableError):
            return daemon.ask(GetStatus()).status
        # Of two starts at once, one loses the lock and waits for the other's daemon.
        if child.poll() is not None and not instance.running():
            last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise SentinelError(last_line)
        return None

    if not wait_for(answer, START_SECONDS):
        child.terminate()
        raise SentinelError(f"the daemon did not come up; see {log}")
    wait_for(
        lambda: (found := answer()) and all(e.state != "unknown" or e.note for e in found.watching), FIRST_LOOK_SECONDS
    )
    found = daemon.status()
    assert found
    return found


def stop() -> bool:
    """False if it was not running."""
    if not (this := instance.running()):
        return False
    try:
        # Through the socket, which refuses a watched agent.
        daemon.ask(Stop())
    except daemon.UnreachableError:
        this.process.send(signal.SIGTERM)
    if not wait_for(lambda: not this.process.alive(), STOP_SECONDS):
        this.process.send(signal.SIGKILL)
        wait_for(lambda: not this.process.alive(), STOP_SECONDS)
    return True


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True

"""Where Sentinel keeps its files.

The daemon works inside the state folder and binds its sockets by these bare names, because a socket's
path may have only about 100 bytes and a home folder's can be longer.
"""

from pathlib import Path

CONTROL_SOCKET = "control.sock"
EVENTS_SOCKET = "events.sock"
WORKERS_SOCKET = "workers.sock"
HOOK_SOCKET = "hook.sock"
OFF_FILE = "off"
STATUS_FILE = "status.json"
DATABASE = "history.db"
INSTANCE_FILE = "supervisor.lock"
WRITER_LOCK = "aggregator.lock"
LOG_FILE = "sentinel.log"


def hook_socket(address: object) -> str:
    """Where one agent's worker takes hook calls."""
    return f"hook-{address}.sock"


def state_folder() -> Path:
    return Path.home().absolute() / ".agentsentinel"


def settings_file() -> Path:
    return state_folder().with_name(".agentsentinel.yaml")


def make_state_folder() -> Path:
    """Private even if it was there before: it holds commands, and a socket that controls approvals."""
    folder = state_folder()
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.chmod(0o700)
    return folder


def is_off() -> bool:
    """Whether `sentinel off` is in force. It is a file, so that a hook can tell with no daemon."""
    return (state_folder() / OFF_FILE).exists()


def set_off(off: bool) -> None:
    if off:
        (make_state_folder() / OFF_FILE).touch(mode=0o600)
    else:
        (state_folder() / OFF_FILE).unlink(missing_ok=True)

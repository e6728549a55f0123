"""What the hook's relay says, and is told. It has no libraries, so this is plain bytes.

The relay sends a greeting, and to a worker also the agent's payload. The supervisor replies with the name of
the worker's socket. A worker replies with any number of `HOLD_ON`, then the hook's output and `END`.
Anything else, such as a closed connection, leaves the relay to judge by itself.
"""

import os

from msgspec import Struct

VERSION = b"1"
HOLD_ON = b" "
END = b"\0"
MAX_GREETING = 8192
MAX_PAYLOAD = 64 << 20


class Greeting(Struct, frozen=True):
    agent: str
    pid: int
    """The agent's, as its hook was told."""
    size: int
    """Of the payload."""
    folder: str
    """Where the hook runs."""
    length: int
    """Of the greeting itself."""


def read_greeting(data: bytes) -> Greeting | None:
    """None until all of it has arrived. Raises ValueError for anything else, such as another version."""
    *fields, rest = data[:MAX_GREETING].split(b"\0", 5)
    if (fields and fields[0] != VERSION) or (len(fields) < 5 and len(data) >= MAX_GREETING):
        raise ValueError("not a greeting")
    if len(fields) < 5:
        return None
    _, agent, pid, size, folder = fields
    if not (0 < int(pid) < 1 << 31 and 0 <= int(size) <= MAX_PAYLOAD):
        raise ValueError("out of range")
    return Greeting(agent.decode(), int(pid), int(size), os.fsdecode(folder), min(len(data), MAX_GREETING) - len(rest))

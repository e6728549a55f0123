"""A project's own `.agentsentinel.yaml`."""

import os
from pathlib import Path

from msgspec import Struct

from sentinel.shared.errors import SentinelError
from sentinel.shared.settings.model import Layer

NAME = ".agentsentinel.yaml"
MAX_BYTES = 32 << 10


class ProjectFile(Struct, frozen=True):
    layer: Layer
    digest: str
    """Of the very bytes that `layer` came from."""


def read(project: str) -> ProjectFile | None:
    """Raises SentinelError if there is a file that cannot be used."""
    path = Path(project, NAME)
    if not os.path.lexists(path):
        return None
    # Few projects have a file, and these cost the aggregator megabytes.
    import hashlib

    from sentinel.shared.settings import file

    with file.explained(path):
        # Reading a pipe or a device would never end.
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise SentinelError(f"{path}: it must be a plain file of up to {MAX_BYTES >> 10} KB")
        data = path.read_bytes()
        return ProjectFile(file.decode_layer(data), f"sha256:{hashlib.sha256(data).hexdigest()}")

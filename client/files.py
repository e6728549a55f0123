"""Changes a file of the person's."""

import os
import shutil
import tempfile
from pathlib import Path

from sentinel.shared.errors import SentinelError


def replace_file(target: Path, data: bytes) -> None:
    """Whole or not at all, with its mode kept."""
    if target.exists() and not os.access(target, os.W_OK):
        raise SentinelError(f"nothing was changed: {target} is read-only")
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.")
    try:
        with open(descriptor, "wb") as draft:
            draft.write(data)
            draft.flush()
            os.fsync(descriptor)
        if target.exists():
            shutil.copymode(target, name)
        os.replace(name, target)
    finally:
        Path(name).unlink(missing_ok=True)

"""The one way in which Sentinel changes the settings file."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path

from sentinel.client import daemon
from sentinel.client.files import replace_file
from sentinel.client.tuning.document import Document
from sentinel.shared import home, instance
from sentinel.shared.errors import SentinelError
from sentinel.shared.protocol.control import Reload
from sentinel.shared.settings import file
from sentinel.shared.settings.model import Settings

LOCK_FILE = "settings.lock"


def change(edit: Callable[[Document], None]) -> Settings:
    """Edits the file and puts it into effect, or leaves it as it was. Returns the new settings."""
    path = home.settings_file()
    # The file behind a link, so that the link stays.
    target = Path(os.path.realpath(path))
    with (home.make_state_folder() / LOCK_FILE).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with file.explained(path):
            existed, before = target.exists(), file.read(target)
            document = Document(before)
        with file.explained("nothing was changed"):
            edit(document)
            after = document.encode()
            settings = file.decode(after)
        replace_file(target, after)
        try:
            if instance.running():
                daemon.ask(Reload())
        except BaseException as error:
            # Above all where the daemon refused an agent: the next reload would take up its edit.
            if existed:
                replace_file(target, before)
            else:
                target.unlink()
            if isinstance(error, SentinelError):
                raise SentinelError(f"nothing was changed: {error}") from None
            raise
    return settings

"""Turns this process into the supervisor. Run as a module, it reads its options and settings from standard input."""

import logging
import os
import resource
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from setproctitle import setproctitle

from sentinel.shared import home, instance
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.history.database import open_for_writing
from sentinel.shared.settings.model import Settings
from sentinel.supervisor.keeper.child import log_to_stderr
from sentinel.supervisor.keeper.loop import Supervisor
from sentinel.worker.preload import preload

WANTED_DESCRIPTORS = 8192
"""The supervisor and the aggregator each hold one for every worker, and macOS starts with a limit of 256."""

log = logging.getLogger(__name__)


def supervise(options: instance.Options, settings: Settings) -> None:
    """Returns when the supervisor is told to stop."""
    os.umask(0o077)
    os.chdir(home.make_state_folder())
    with instance.claim(options) as this:
        # A database that cannot be opened is reported now, rather than by one aggregator after another.
        open_for_writing(home.state_folder() / home.DATABASE).close()
        log_to_stderr()
        setproctitle("sentinel: supervisor")
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(WANTED_DESCRIPTORS, hard)), hard))
        _clear_traces()
        preload()
        log.info("started%s", " for a dry run" if options.dry_run else "")
        try:
            Supervisor(this, settings).run()
        finally:
            # Otherwise the files may be a successor's.
            if instance.is_current(this):
                _clear_traces()
            log.info("stopped")


def _clear_traces() -> None:
    for path in (Path(home.STATUS_FILE), *Path().glob("*.sock")):
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    try:
        supervise(*msgspec.json.decode(sys.stdin.buffer.read(), type=tuple[instance.Options, Settings]))
    except (SentinelError, OSError) as error:
        sys.exit(describe(error))

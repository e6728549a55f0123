"""Turns this process into the supervisor."""

import gc
import logging
import os
import resource
from contextlib import suppress
from pathlib import Path

from setproctitle import setproctitle

from sentinel.shared import home, instance
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.history.database import open_for_writing
from sentinel.shared.policy.judge import warm_up
from sentinel.shared.settings.model import Settings
from sentinel.supervisor.keeper.child import log_to_stderr
from sentinel.supervisor.keeper.loop import Supervisor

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
        # What is loaded before the fork, and never touched by the collector, is shared by all workers.
        warm_up()
        descriptions()
        gc.freeze()
        _clear_traces()
        log.info("started%s", " for a dry run" if options.dry_run else "")
        try:
            Supervisor(this, settings).run()
        finally:
            _clear_traces()
            log.info("stopped")


def _clear_traces() -> None:
    for path in (Path(home.STATUS_FILE), *Path().glob("*.sock")):
        path.unlink(missing_ok=True)

"""Keeps a view supplied: a fresh snapshot after every event, and once a second besides."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from sentinel.client import daemon
from sentinel.shared import home
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.history import decisions
from sentinel.shared.protocol.requests import Decision
from sentinel.shared.protocol.status import Status

REFRESH_SECONDS = 1.0
SHORTEST_GAP = 0.2
RECENT = 8


class Snapshot(NamedTuple):
    status: Status | None
    recent: list[Decision]
    problem: str | None


def snapshots() -> Iterator[Snapshot]:
    while not home.state_folder().is_dir():
        yield _take()
        time.sleep(REFRESH_SECONDS)
    yield _take()
    taken, news = time.monotonic(), False
    for event in daemon.events():
        news = news or event is not None
        if time.monotonic() - taken >= (SHORTEST_GAP if news else REFRESH_SECONDS):
            yield _take()
            taken, news = time.monotonic(), False


def _take() -> Snapshot:
    try:
        status = daemon.status()
        recent = list(decisions.read(home.state_folder() / home.DATABASE, RECENT))
    except (SentinelError, OSError) as error:
        return Snapshot(None, [], describe(error))
    return Snapshot(status, recent, None if status else daemon.NOT_RUNNING)

"""`sentinel log`."""

import os
import sys
import time
from contextlib import suppress
from datetime import datetime

import click
import msgspec

from sentinel.client import wording
from sentinel.shared import home
from sentinel.shared.errors import SentinelError
from sentinel.shared.history import decisions
from sentinel.shared.history.decisions import Filter
from sentinel.shared.policy.model import Category, Verdict
from sentinel.shared.protocol.requests import Decision, Outcome

SHOWN_BY_DEFAULT = 50


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, and by default all history.")
@click.option("-n", "--last", type=click.IntRange(min=0), help=f"How many to show.  [default: {SHOWN_BY_DEFAULT}]")
@click.option("-f", "--follow", is_flag=True, help="Go on printing new decisions.")
@click.option("--since", metavar="WHEN", help="A duration ago such as 2h, or a local time such as '2027-01-31 09:00'.")
@click.option("--until", metavar="WHEN", help="Likewise.")
@click.option("--pane", "pane_id", multiple=True, metavar="ID", help="This and those below may be repeated.")
@click.option("--session", multiple=True, metavar="NAME")
@click.option("--verdict", multiple=True, type=click.Choice([each.value for each in Verdict]))
@click.option("--category", multiple=True, type=click.Choice([each.value for each in Category]), metavar="NAME")
@click.option("--outcome", multiple=True, type=click.Choice([each.value for each in Outcome]), metavar="NAME")
def log(
    as_json: bool, last: int | None, follow: bool, since: str | None, until: str | None, **equal: tuple[str, ...]
) -> None:
    """List decisions, oldest first. Needs no daemon."""
    path = home.state_folder() / home.DATABASE
    only = Filter(since=_moment(since), until=_moment(until), equal=equal)
    if last is None and not (as_json or since):
        last = SHOWN_BY_DEFAULT
    newest = max((decision.seq for decision in decisions.read(path, 1)), default=0)
    for decision in decisions.read(path, last, only):
        newest = max(newest, _print(decision, as_json))
    if not follow:
        return
    from sentinel.client import daemon

    home.make_state_folder()
    with suppress(KeyboardInterrupt):
        sys.stdout.flush()
        # An event only says when to read; the record has no gaps.
        for _ in daemon.events(["decision."]):
            for decision in decisions.read(path, only=msgspec.structs.replace(only, after_seq=newest)):
                newest = _print(decision, as_json)
            sys.stdout.flush()


def _print(decision: Decision, as_json: bool) -> int:
    line = msgspec.json.encode(decision) if as_json else os.fsencode(wording.decision(decision))
    sys.stdout.buffer.write(line + b"\n")
    return decision.seq


def _moment(text: str | None) -> float | None:
    from sentinel.shared.settings.model import seconds

    if text is None:
        return None
    with suppress(ValueError):
        return time.time() - seconds(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text).timestamp()
    raise SentinelError(f"{text!r} is neither a duration such as 2h nor a time such as '2027-01-31 09:00'")

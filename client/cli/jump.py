"""`sentinel next`."""

import os
import sys

import click

from sentinel.client import daemon, wording
from sentinel.shared.errors import SentinelError
from sentinel.shared.host import tmux
from sentinel.shared.protocol.control import GetInbox


@click.command("next")
def jump() -> None:
    """Go to the pane that has waited longest for you."""
    if not (status := daemon.status()):
        raise SentinelError(daemon.NOT_RUNNING)
    asked_at = {item.request.id: item.since for item in daemon.ask(GetInbox()).inbox or ()}
    waiting = [entry for entry in status.watching if entry.needs_you and entry.pane_id]
    if not waiting:
        click.echo("No pane is waiting for you.")
        return
    entry = min(waiting, key=lambda e: asked_at.get(e.request.id if e.request else "", wording.moment(e.state_since)))
    inside = tmux.is_inside(entry.server)
    if not inside and ("TMUX" in os.environ or not sys.stdin.isatty()):
        raise SentinelError(
            f"pane {entry.pane_id} is on the tmux server at {entry.server}; run this there, or outside tmux"
        )
    # The person's own environment tells tmux which client to move.
    os.execv(tmux.program(), ["tmux", "-S", entry.server, "switch-client" if inside else "attach", "-t", entry.pane_id])

"""`sentinel pause`, `resume`, `off` and `on`."""

import re

import click

from sentinel.client import daemon, wording
from sentinel.shared import home, instance
from sentinel.shared.protocol.control import Off, On, Pause, Resume


@click.command()
@click.argument("target", required=False)
def pause(target: str | None) -> None:
    """Stop approving: everywhere, or in TARGET (a session, or a pane such as %5)."""
    click.echo(f"Paused {_switch(Pause, target)}.")


@click.command()
@click.argument("target", required=False)
def resume(target: str | None) -> None:
    """Approve again: everywhere, or in TARGET (a session, or a pane such as %5)."""
    click.echo(f"Resumed {_switch(Resume, target)}.")


@click.command()
def off() -> None:
    """Switch everything off, hooks included, until `sentinel on`."""
    _set_off(True)
    click.echo("Sentinel is off: it approves nothing and refuses nothing until `sentinel on`.")


@click.command()
def on() -> None:
    """Undo `sentinel off`."""
    _set_off(False)
    click.echo("Sentinel is on.")


def _set_off(is_off: bool) -> None:
    if instance.running():
        daemon.ask(Off() if is_off else On())
    else:
        home.set_off(is_off)


def _switch(command: type[Pause | Resume], target: str | None) -> str:
    """Returns whom it was about."""
    if target is None:
        daemon.ask(command())
        return "all agents"
    is_pane = re.fullmatch(r"%\d+", target)
    daemon.ask(command(pane_id=target) if is_pane else command(session=target))
    return f"{'pane' if is_pane else 'session'} {wording.inert(target)}"

"""`sentinel top` and `sentinel demo`. Textual is imported only once it is needed."""

import sys

import click

from sentinel.shared.errors import SentinelError


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@click.command()
def top() -> None:
    """Watch all agents live. `q` quits."""
    if not _has_terminal():
        raise SentinelError("top needs a terminal; use `sentinel status` or `sentinel events` instead")
    from sentinel.client.top.app import Top

    Top().run()


@click.command()
def demo() -> None:
    """See Sentinel work on simulated agents. Touches none of your panes or settings."""
    from sentinel.client.demo import stage

    with stage.set_up() as folder:
        if _has_terminal():
            from sentinel.client.top.app import Top

            stage.raise_curtain(folder, repeat=True)
            Top("demo with simulated agents").run()
        else:
            for line in stage.narrate(folder):
                click.echo(line)
    click.echo("The demo has cleaned up. To look after your own agents, run: sentinel-supervisor start")

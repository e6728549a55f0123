"""`sentinel doctor`."""

import click

from sentinel.client.doctor.checks import examine
from sentinel.client.wording import inert


@click.command()
def doctor() -> None:
    """Check tmux, the daemon, settings, hooks and agents' versions. Exits with 1 if there is a problem."""
    healthy = True
    for finding in examine():
        click.echo(inert(f"{'problem' if finding.cure else 'ok':<8} {finding.subject}: {finding.fact}"))
        if finding.cure:
            click.echo(inert(f"{'':<8} cure: {finding.cure}"))
            healthy = False
    if not healthy:
        raise SystemExit(1)

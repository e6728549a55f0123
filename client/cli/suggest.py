"""`sentinel suggest`."""

import sys
import time

import click
import msgspec

from sentinel.client import wording
from sentinel.shared import home
from sentinel.shared.errors import SentinelError


@click.command()
@click.option("--add", "picked", metavar="ID", multiple=True, help="Add this suggestion. Can be repeated.")
@click.option("--limit", default=10, type=click.IntRange(1), show_default=True, help="How many to list.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def suggest(picked: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List the narrowest rules that would have saved you the most questions, and add those that you pick."""
    from sentinel.client.tuning import rules, suggestions
    from sentinel.client.tuning.calls import Bench
    from sentinel.shared.history import decisions
    from sentinel.shared.settings import file

    found = suggestions.suggest(decisions.read(home.state_folder() / home.DATABASE), Bench(file.load(), time.time()))
    if not picked and as_json:
        for each in found[:limit]:
            click.echo(msgspec.json.encode({"id": each.id, "saves": each.saves, "rules": each.proposals}))
    elif not picked and not found:
        click.echo("Nothing to suggest: no rule would safely cover a call that you said yes to.")
    elif not picked:
        rows = ((each.id, each.saves, "; ".join(map(str, each.proposals))) for each in found[:limit])
        click.echo(wording.table([("Id", "Saves", "Allow"), *rows]))
        if sys.stdin.isatty() and sys.stdout.isatty():
            picked = (click.prompt("Ids to add, or Enter for none", default="", show_default=False),)
        else:
            click.echo("Add one with: sentinel suggest --add ID")

    by_id = {each.id: each for each in found}
    ids = " ".join(picked).replace(",", " ").split()
    if unknown := [name for name in ids if name not in by_id]:
        raise SentinelError(f"nothing was changed: there is no suggestion {unknown[0]!r}")
    if ids:
        click.echo(rules.add([proposal for name in ids for proposal in by_id[name].proposals]))

"""`sentinel log`."""

import sys
import time

import click
import msgspec

from sentinel.client.wording import inert
from sentinel.shared import home
from sentinel.shared.history import decisions

SHOWN_BY_DEFAULT = 50


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, and by default all history.")
@click.option("-n", "--last", type=click.IntRange(min=0), help=f"How many to show.  [default: {SHOWN_BY_DEFAULT}]")
def log(as_json: bool, last: int | None) -> None:
    """List decisions, oldest first. Needs no daemon."""
    path = home.state_folder() / home.DATABASE
    if as_json:
        sys.stdout.buffer.writelines(msgspec.json.encode(entry) + b"\n" for entry in decisions.read(path, last))
        return
    for entry in decisions.read(path, SHOWN_BY_DEFAULT if last is None else last):
        moment, who = time.strftime("%F %T", time.localtime(entry.ts)), f"{entry.session} {entry.pane_id}"
        print(inert(f"{moment}  {who:<14} {entry.outcome:<9} {entry.command}  ({entry.rule})"))

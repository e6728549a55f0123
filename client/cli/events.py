"""`sentinel events`."""

from contextlib import suppress

import click
import msgspec

from sentinel.client import daemon, wording
from sentinel.shared import instance
from sentinel.shared.errors import SentinelError


@click.command()
@click.argument("topics", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, with its topic.")
def events(topics: tuple[str, ...], as_json: bool) -> None:
    """Print events as they happen: all, or those whose topic begins with one of TOPICS."""
    if not instance.running():
        raise SentinelError(daemon.NOT_RUNNING)
    with suppress(KeyboardInterrupt):
        for topic, fields in filter(None, daemon.events(topics)):
            click.echo(msgspec.json.encode({"topic": topic} | fields) if as_json else wording.event(topic, fields))

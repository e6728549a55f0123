"""`sentinel inbox`, `approve` and `refuse`."""

import re
import time

import click
import msgspec

from sentinel.client import daemon, wording
from sentinel.client.cli.status import json_option
from sentinel.shared import home
from sentinel.shared.errors import SentinelError
from sentinel.shared.history import decisions
from sentinel.shared.policy.model import Tool
from sentinel.shared.protocol.control import Approve, GetInbox, Refuse
from sentinel.shared.protocol.requests import Entry
from sentinel.shared.protocol.status import Waiting

ANSWER_TIMEOUT = 10.0


@click.command()
@json_option
def inbox(as_json: bool) -> None:
    """List the calls that wait for you, oldest first."""
    waiting = _waiting()
    if as_json:
        click.echo(msgspec.json.encode(waiting))
        return
    for item in waiting:
        request, waited = item.request, wording.duration(time.time() - item.since)
        who = " ".join(filter(None, [item.session, item.pane_id, item.agent]))
        click.echo(
            wording.inert(f"{request.id[: wording.ID_LENGTH]}  {who}, for {waited}: {item.note or request.reason}")
        )
        call = request.command if request.tool is Tool.SHELL else f"{request.tool}: {request.command}"
        click.echo("".join(f"    {wording.inert(line)}\n" for line in call.split("\n")), nl=False)
        click.echo("" if request.exact else "    (the exact call is not certain; look at the pane)\n")
    status = daemon.status()
    others = [entry for entry in (status.watching if status else ()) if entry.needs_you and not entry.request]
    for entry in others:
        click.echo(wording.inert(f"{entry.session} {entry.pane_id} {entry.agent}: {entry.state} ({entry.note})"))
    if waiting:
        click.echo("Answer with `sentinel approve ID` or `sentinel refuse ID`, or go there with `sentinel next`.")
    elif not others:
        click.echo("Nothing is waiting for you.")


@click.command()
@click.argument("request_id", metavar="ID")
@click.option("--always", is_flag=True, help="Also add the narrowest rule that allows such calls.")
def approve(request_id: str, always: bool) -> None:
    """Approve the request ID. If it has been refused, let that exact call through once."""
    entry, session = _find(request_id)
    if always:
        from sentinel.client.tuning import rules

        # Before the answer, so that nothing happens if no rule can cover the call.
        wanted = rules.narrowest(entry, session or None)
    daemon.ask(Approve(entry.id), ANSWER_TIMEOUT)
    done = "The agent's next try will go through, once" if entry.refused else "Approved"
    click.echo(f"{done}: {wording.inert(entry.command[:200])}")
    if always:
        click.echo(rules.add(wanted))


@click.command()
@click.argument("request_id", metavar="ID")
def refuse(request_id: str) -> None:
    """Refuse the request ID."""
    entry, _ = _find(request_id)
    daemon.ask(Refuse(entry.id), ANSWER_TIMEOUT)
    click.echo(f"Refused: {wording.inert(entry.command[:200])}")


def _waiting() -> tuple[Waiting, ...]:
    return daemon.ask(GetInbox()).inbox or ()


def _find(prefix: str) -> tuple[Entry, str]:
    """The request, and its session."""
    if not re.fullmatch(f"[0-9a-f]{{{wording.ID_LENGTH},}}", prefix):
        raise SentinelError(f"{prefix!r} is not a request's id, as `sentinel inbox` and `sentinel log` show them")
    recorded = decisions.read(home.state_folder() / home.DATABASE, only=decisions.Filter(id_prefix=prefix))
    found: dict[str, tuple[Entry, str]] = {decision.id: (decision, decision.session) for decision in recorded}
    found |= {
        item.request.id: (item.request, item.session) for item in _waiting() if item.request.id.startswith(prefix)
    }
    if len(found) != 1:
        raise SentinelError(
            f"several requests begin with {prefix}; give the whole id" if found else "request not found"
        )
    return found.popitem()[1]

"""`sentinel status`."""

import click
import msgspec

from sentinel.client import daemon, wording
from sentinel.shared.protocol.status import Status

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the agents, the load, and who needs you."""
    show(daemon.status(), as_json)


def show(found: Status | None, as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.encode(found or {"running": False}))
    elif not found:
        click.echo(daemon.NOT_RUNNING)
    else:
        load = found.load
        click.echo(f"Running for {wording.duration(found.uptime_seconds)} (pid {found.pid}).", nl=False)
        click.echo(f" So far {wording.totals(found.totals)}.")
        click.echo(f"CPU {load.cpu_percent:.0f}% (ceiling {load.cpu_ceiling:g}%), ", nl=False)
        click.echo(f"memory {load.memory_percent:.0f}% (ceiling {load.memory_ceiling:g}%). ", nl=False)
        click.echo(f"Heavy jobs: {wording.jobs(load)}.")
        click.echo("\n".join([*wording.conditions(found), "", agents(found)]))


def agents(found: Status) -> str:
    if not found.watching and not found.manual:
        return "No agents yet. Claude Code and Codex panes are adopted as they appear."
    rows: list[list[object]] = [["", "PANE", "SESSION", "AGENT", "STATE", "APPROVED", "ASKED", "BLOCKED", ""]]
    for entry in wording.most_urgent_first(found.watching):
        state = ", ".join([wording.state(entry), *wording.marks(entry)])
        detail = wording.detail(entry)
        who = ["!" if entry.needs_you else "", entry.pane_id, entry.session, entry.agent, state]
        rows.append([*who, entry.approvals, entry.asked, entry.blocked, detail[:199] + "…" * (len(detail) > 199)])
    rows += [
        ["", pane.pane_id, pane.session, pane.agent, "manual", "", "", "", "" if found.off else "@sentinel off"]
        for pane in found.manual
    ]
    return wording.table(rows)

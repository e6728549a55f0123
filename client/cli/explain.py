"""`sentinel explain`."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from sentinel.client import daemon, wording
from sentinel.client.cli.status import json_option
from sentinel.shared import instance
from sentinel.shared.agents.assess import assess
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.model import Context, Screen
from sentinel.shared.agents.screen import read
from sentinel.shared.errors import SentinelError
from sentinel.shared.host import panes, tmux
from sentinel.shared.host.discovery import find_agent
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Rules, Verdict
from sentinel.shared.policy.place import locate
from sentinel.shared.protocol.control import GetSettings
from sentinel.shared.protocol.status import Status, Watched
from sentinel.shared.settings import file as settings_file
from sentinel.shared.settings.model import Settings
from sentinel.shared.settings.scopes import resolve
from sentinel.shared.sight import Eye, Sight

MAX_SCREEN_BYTES = 1 << 20


class Explanation(msgspec.Struct, kw_only=True):
    agent: str | None = None
    state: str = "unknown"
    command: str | None = None
    """Only if it is certain."""
    approve: bool = False
    reason: str
    shown: str | None = None
    verdict: str | None = None
    category: str | None = None
    rule: str | None = None
    key: str | None = None


@click.command()
@click.argument("pane", required=False)
@click.option("-S", "paths", multiple=True, metavar="PATH", help="The pane's tmux server, by its socket.")
@click.option("-L", "names", multiple=True, metavar="NAME", help="The pane's tmux server, by its name.")
@click.option("--agent", type=click.Choice(sorted(descriptions())), help="Whose screen the file holds.")
@click.option("--screen", type=click.Path(path_type=Path), help="A saved `tmux capture-pane -p`.")
@click.option("--size", metavar="WxH", help="The size of the saved pane, such as 120x40.")
@click.option("--title", default="", help="The title of the saved pane.")
@click.option("--cwd", default=".", metavar="DIR", help="The folder of the saved pane's agent.")
@json_option
def explain(
    pane: str | None,
    paths: tuple[str, ...],
    names: tuple[str, ...],
    agent: str | None,
    screen: Path | None,
    size: str | None,
    title: str,
    cwd: str,
    as_json: bool,
) -> None:
    """Say what Sentinel sees in PANE (such as %5) or in a saved screen, and why it does or does not press a key."""
    if pane and not screen:
        found = _live(pane, paths, names)
    elif agent and screen and size and not pane:
        found = _saved(agent, _read_screen(screen, size, title), os.path.abspath(cwd))
    else:
        raise click.UsageError("give either a PANE, or --agent, --screen and --size")
    if as_json:
        click.echo(msgspec.json.encode(found))
        return
    facts = {
        "Agent:": found.agent,
        "State:": found.state,
        "Call:": found.command or (found.shown and f"{found.shown}  (as drawn; the exact call is not certain)"),
        "Verdict:": found.verdict and f"{found.verdict} ({found.category}, rule {found.rule})",
        "Key:": f"presses {found.key}" if found.approve else "none",
        "Why:": found.reason,
    }
    click.echo(wording.table(fact for fact in facts.items() if fact[1]))


def _read_screen(path: Path, size: str, title: str) -> Screen:
    if not (numbers := re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})", size)):
        raise SentinelError(f"--size {size!r} is not a width and a height such as 120x40")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_SCREEN_BYTES + 1)
    if len(text) > MAX_SCREEN_BYTES:
        raise SentinelError(f"{path} is larger than 1 MB, which no screen is")
    return Screen(text=text, width=int(numbers[1]), height=int(numbers[2]), title=title)


def _rules(settings: Settings, folder: str, session: str | None) -> Rules:
    return resolve(settings, project=locate(folder).project, session=session, now=time.time()).rules


def _saved(agent: str, screen: Screen, cwd: str) -> Explanation:
    description, rules = descriptions()[agent], _rules(settings_file.load(), cwd, None)
    reading = read(description, screen)
    if not reading.dialog:
        return _explanation(agent, Sight(reading=reading))
    context = Context(cwd=cwd, pid=None, argv=(), environ={}, mode=reading.mode)
    assessment = assess(description, reading.dialog, context, rules)
    return _explanation(agent, Sight(reading=reading, assessment=assessment, obstacle=reading.dialog.obstacle))


def _live(pane_id: str, paths: tuple[str, ...], names: tuple[str, ...]) -> Explanation:
    """Takes a look of its own, under the daemon's settings, and adds what only the daemon knows."""
    this, status = instance.running(), daemon.status()
    servers = this.options.servers if this and not paths and not names else tmux.sockets(paths, names)
    listed = _find_pane(pane_id, servers)
    if not (agent := find_agent(listed.pane)):
        return Explanation(reason="no agent that Sentinel knows is in this pane's foreground")
    settings: Settings | None = daemon.ask(GetSettings()).settings if status else None
    watching = status.watching if status else ()
    entry = next((entry for entry in watching if entry.agent_pid == agent.process.pid), None)
    rules = _rules(settings or settings_file.load(), agent.folder, listed.session)
    sight = Eye(agent, entry.mode if entry else None).look(rules)
    hold = "@sentinel is off" if listed.manual else _daemons_hold(status, entry)
    return _explanation(agent.name, msgspec.structs.replace(sight, obstacle=sight.obstacle or hold))


def _find_pane(pane_id: str, servers: tuple[str, ...]) -> panes.Listed:
    found: list[panes.Listed] = []
    for server in servers:
        with suppress(tmux.NoServerError):
            found += [listed for listed in panes.list_panes(server) if listed.pane.id == pane_id]
    if not found:
        raise SentinelError(f"no pane {wording.inert(pane_id)} at {' or '.join(servers)}; give an id such as %5")
    if len(found) > 1:
        raise SentinelError(f"several servers have a pane {pane_id}; choose one with -S")
    return found[0]


def _daemons_hold(status: Status | None, entry: Watched | None) -> str | None:
    if not status:
        return "Sentinel is not running"
    if status.off:
        return "Sentinel is switched off"
    if not entry:
        return "Sentinel does not watch this pane"
    return "this is a dry run" if status.config.dry_run else "paused" if entry.paused else entry.note


def _explanation(agent: str, sight: Sight) -> Explanation:
    reading, dialog, assessment = sight.reading, sight.reading.dialog, sight.assessment
    if not (dialog and assessment):
        reason = "no permission dialog is open" + (f": {mask(reading.note)}" if reading.note else "")
        return Explanation(agent=agent, state=reading.state, reason=reason)
    judgement = assessment.judgement
    routine = judgement.verdict is Verdict.ALLOW
    approve = routine and not sight.obstacle and dialog.key is not None
    return Explanation(
        agent=agent,
        state=reading.state,
        command=assessment.command and mask(assessment.command),
        approve=approve,
        reason=mask(f"routine, but held: {sight.obstacle}" if routine and sight.obstacle else assessment.reason),
        shown=mask(dialog.shown),
        verdict=judgement.verdict,
        category=judgement.category,
        rule=judgement.rule,
        key=dialog.key if approve else None,
    )

"""`sentinel check`."""

import functools
import os
import sys
import time
from collections.abc import Callable

import click
import msgspec

from sentinel.client import wording
from sentinel.shared import home
from sentinel.shared.errors import SentinelError
from sentinel.shared.policy.judge import findings, judge
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Call, Judgement, Place, Rules, Tool, Verdict
from sentinel.shared.policy.place import locate
from sentinel.shared.settings import file as settings_file
from sentinel.shared.settings.model import Settings
from sentinel.shared.settings.scopes import resolve

MEANINGS = {
    Verdict.ALLOW: "Sentinel would approve it",
    Verdict.ABSTAIN: "Sentinel would leave it to you, or to the agent's own rules",
    Verdict.ASK: "Sentinel would leave it to you",
    Verdict.DENY: "Sentinel would block it",
}


class Line(msgspec.Struct):
    command: str
    cwd: str | None = None


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@click.option("--cwd", default=".", metavar="DIR", help="Where the command would run.")
@click.option("--session", metavar="NAME", help="The tmux session whose settings hold.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--jsonl", is_flag=True, help='Judge each line {"command", "cwd"} of standard input.')
@click.option("--history", is_flag=True, help="Judge the calls in the log again, and show what would change.")
def check(command: tuple[str, ...], cwd: str, session: str | None, as_json: bool, jsonl: bool, history: bool) -> None:
    """Explain the verdict on a shell COMMAND. Runs nothing; needs no daemon."""
    if bool(command) + jsonl + history != 1:
        raise click.UsageError("give either a COMMAND or --jsonl or --history")
    settings = settings_file.load()

    @functools.lru_cache(maxsize=256)
    def situation(folder: str) -> tuple[Place, Rules]:
        place = locate(os.path.abspath(folder))
        return place, resolve(settings, project=place.project, session=session, now=time.time()).rules

    if history:
        _check_history(settings, session, as_json)
        return
    if jsonl:
        _check_lines(cwd, situation)
        return
    # Several words are joined as ssh and watch join them.
    call, (place, rules) = Call(Tool.SHELL, " ".join(command)), situation(cwd)
    judgement = judge(call, place, rules)
    if as_json:
        click.echo(_encode(judgement))
        return
    queue = ", when a heavy-job slot is free" if judgement.heavy and judgement.verdict is Verdict.ALLOW else ""
    click.echo(f"{judgement.verdict} ({judgement.category}): {MEANINGS[judgement.verdict]}{queue}.")
    parts = dict.fromkeys(findings(call, place, rules) or [judgement])
    click.echo(wording.table(["", part.verdict, part.category, part.rule, mask(part.evidence)] for part in parts))


def _check_history(settings: Settings, session: str | None, as_json: bool) -> None:
    from sentinel.client.tuning.calls import Bench, replay
    from sentinel.shared.history import decisions

    logged = decisions.read(home.state_folder() / home.DATABASE)
    result = replay((each for each in logged if session in (None, each.session)), Bench(settings, time.time()))
    rows = [
        (each.times, each.before, each.after.verdict, each.after.rule, each.past.project, each.past.text)
        for each in result.changes
    ]
    titles = ("times", "was", "now", "rule", "project", "command")
    if as_json:
        for row in rows:
            click.echo(msgspec.json.encode(dict(zip(titles, row, strict=True))))
        return
    if rows:
        click.echo(wording.table([[title.capitalize() for title in titles], *([c or "" for c in row] for row in rows)]))
    changed = sum(each.times for each in result.changes)
    skipped = f" Left out: {result.skipped} not known exactly, or not decided by the policy." if result.skipped else ""
    click.echo(f"{changed} of {wording.count(result.judged, 'call')} would get another verdict.{skipped}")


def _check_lines(default_cwd: str, situation: Callable[[str], tuple[Place, Rules]]) -> None:
    for number, text in enumerate(click.open_file("-", encoding="utf-8-sig", errors="replace"), 1):
        if not text.strip():
            continue
        try:
            line = msgspec.json.decode(text, type=Line)
            place, rules = situation(line.cwd or default_cwd)
        except (ValueError, RecursionError) as error:
            raise SentinelError(f"line {number} of the input: {error}") from None
        sys.stdout.buffer.write(_encode(judge(Call(Tool.SHELL, line.command), place, rules)) + b"\n")
        sys.stdout.buffer.flush()


def _encode(judgement: Judgement) -> bytes:
    evidence = mask(judgement.evidence).encode(errors="replace").decode()
    return msgspec.json.encode(msgspec.structs.replace(judgement, evidence=evidence))

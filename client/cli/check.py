"""`sentinel check`."""

import functools
import os
import sys

import click
import msgspec

from sentinel.client import wording
from sentinel.shared.errors import SentinelError
from sentinel.shared.policy.judge import findings, judge
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Call, Judgement, Rules, Tool, Verdict
from sentinel.shared.policy.place import locate
from sentinel.shared.settings import file as settings_file

MEANINGS = {
    Verdict.ALLOW: "Sentinel would approve it",
    Verdict.ABSTAIN: "Sentinel would leave it to you",
    Verdict.ASK: "Sentinel would leave it to you",
    Verdict.DENY: "Sentinel would count it as blocked, and press no key",
}


class Line(msgspec.Struct):
    command: str
    cwd: str | None = None


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@click.option("--cwd", default=".", metavar="DIR", help="Where the command would run.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--jsonl", is_flag=True, help='Judge each line {"command", "cwd"} of standard input.')
def check(command: tuple[str, ...], cwd: str, as_json: bool, jsonl: bool) -> None:
    """Explain the verdict on a shell COMMAND. Runs nothing; needs no daemon."""
    if bool(command) == jsonl:
        raise click.UsageError("give either a COMMAND or --jsonl")
    rules = settings_file.load().rules
    if jsonl:
        _check_lines(cwd, rules)
        return
    # Several words are joined as ssh and watch join them.
    call, place = Call(Tool.SHELL, " ".join(command)), locate(os.path.abspath(cwd))
    judgement = judge(call, place, rules)
    if as_json:
        click.echo(_encode(judgement))
        return
    queue = ", when a heavy-job slot is free" if judgement.heavy and judgement.verdict is Verdict.ALLOW else ""
    click.echo(f"{judgement.verdict} ({judgement.category}): {MEANINGS[judgement.verdict]}{queue}.")
    parts = dict.fromkeys(findings(call, place, rules) or [judgement])
    click.echo(wording.table(["", part.verdict, part.category, part.rule, mask(part.evidence)] for part in parts))


def _check_lines(default_cwd: str, rules: Rules) -> None:
    place_of = functools.lru_cache(maxsize=256)(lambda cwd: locate(os.path.abspath(cwd)))
    for number, text in enumerate(click.open_file("-", encoding="utf-8-sig", errors="replace"), 1):
        if not text.strip():
            continue
        try:
            line = msgspec.json.decode(text, type=Line)
            place = place_of(line.cwd or default_cwd)
        except (ValueError, RecursionError) as error:
            raise SentinelError(f"line {number} of the input: {error}") from None
        sys.stdout.buffer.write(_encode(judge(Call(Tool.SHELL, line.command), place, rules)) + b"\n")
        sys.stdout.buffer.flush()


def _encode(judgement: Judgement) -> bytes:
    evidence = mask(judgement.evidence).encode(errors="replace").decode()
    return msgspec.json.encode(msgspec.structs.replace(judgement, evidence=evidence))

"""How the status, decisions and events read in a terminal. Every view takes its words from here."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from sentinel.shared.policy.model import Verdict
from sentinel.shared.protocol.requests import Decision
from sentinel.shared.protocol.status import UNWATCHED, LoadStatus, Status, Totals, Watched

ID_LENGTH = 8


def inert(text: object) -> str:
    """Text from an agent on one line, with nothing left that a terminal would act on or that hides or reorders."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else "⏎" if char == "\n" else ascii(char)[1:-1] for char in text)


def table(rows: Iterable[Sequence[object]]) -> str:
    cells = [[inert(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return f"{max(0, int(seconds))}s"


def moment(date: str) -> float:
    return datetime.fromisoformat(date).timestamp()


def since(date: str) -> str:
    return duration(time.time() - moment(date))


def most_urgent_first(watching: Iterable[Watched]) -> list[Watched]:
    """Whoever needs the person, longest wait first; then the rest in tmux's order."""
    return sorted(watching, key=lambda entry: (not entry.needs_you, entry.state_since if entry.needs_you else ""))


def state(entry: Watched) -> str:
    """The agent's state, or for a dialog, what became of it."""
    if entry.request and entry.request.queued:
        return "queued"
    if entry.request and entry.needs_you and entry.state != UNWATCHED:
        # A call that waits in a hook shows no dialog.
        return "blocked" if entry.request.verdict is Verdict.DENY else "approval"
    return entry.state


def marks(entry: Watched) -> list[str]:
    return [name for name, is_set in {"paused": entry.paused, "unguarded": entry.unguarded}.items() if is_set]


def detail(entry: Watched) -> str:
    if entry.request:
        return f"{entry.request.command}  ({entry.note})" if entry.note else entry.request.command
    return entry.note or ""


def totals(totals: Totals) -> str:
    return f"{totals.approvals} approved, {totals.asked} asked, {totals.blocked} blocked"


def jobs(load: LoadStatus) -> str:
    return f"{load.running} of {load.job_limit} running, {load.queued} queued"


def conditions(status: Status) -> list[str]:
    """Whatever keeps Sentinel from approving as usual."""
    found = ["Dry run: no key is sent."] if status.config.dry_run else []
    found += ["Off: nothing is approved or refused until `sentinel on`."] if status.off else []
    found += ["Paused: nothing is approved until `sentinel resume`."] if status.paused else []
    return found + [f"Waiting: {inert(server.error)}." for server in status.servers if server.error]


def decision(entry: Decision) -> str:
    when, who = time.strftime("%F %T", time.localtime(entry.ts)), f"{entry.session} {entry.pane_id}"
    answer = f"; you said {entry.answer}" if entry.answer else "; refused" if entry.refused else ""
    return inert(
        f"{when}  {entry.id[:ID_LENGTH]}  {who:<14} {entry.outcome:<9} {entry.command}  ({entry.rule}{answer})"
    )


def event(topic: str, fields: Mapping[str, object]) -> str:
    when = fields["ts"]
    assert isinstance(when, float)
    who = " ".join(str(fields[key]) for key in ("session", "pane_id") if fields.get(key))
    what = fields.get("command") or fields.get("state") or fields.get("answer") or fields.get("agent") or ""
    why = f"  ({fields['rule']})" if "rule" in fields else ""
    return inert(f"{time.strftime('%T', time.localtime(when))}  {topic:<18} {who:<14} {what}{why}".rstrip())

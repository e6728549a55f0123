"""What each part of the screen says. Everything is built as `Text`, so an agent's words are never read as markup."""

import time

from rich.text import Text

from sentinel.client import wording
from sentinel.client.wording import inert
from sentinel.shared.protocol.requests import Decision
from sentinel.shared.protocol.status import Status, Watched

BAR_CELLS = 10
COLUMNS = ("", "Pane", "Session", "Agent", "State", "For", "✓", "?", "✗", "Call")

_COLOURS = {
    **dict.fromkeys(("working", "approved", "would_approve"), "green"),
    **dict.fromkeys(("approval", "question", "limited", "asked", "unconfirmed"), "yellow"),
    **dict.fromkeys(("blocked", "error", "unwatched"), "red"),
    "queued": "cyan",
}


def summary(status: Status, subtitle: str) -> Text:
    load, waiting = status.load, sum(entry.needs_you for entry in status.watching)
    headline = Text.assemble(
        ("Sentinel", "bold"),
        (f" {subtitle}" if subtitle else "", "italic"),
        f"  {wording.count(len(status.watching), 'agent')}, ",
        (f"{waiting} need{'s' * (waiting == 1)} you", "bold yellow") if waiting else ("none needs you", "green"),
        (f"  {wording.totals(status.totals)}", "dim"),
    )
    gauges = Text.assemble(
        _gauge("CPU", load.cpu_percent, load.cpu_ceiling),
        _gauge("Mem", load.memory_percent, load.memory_ceiling),
        ("Jobs ", "bold"),
        (wording.jobs(load), "cyan" if load.queued else ""),
    )
    return Text("\n").join([headline, gauges, *(Text(line, "yellow") for line in wording.conditions(status))])


def _gauge(name: str, percent: float, ceiling: float) -> Text:
    filled = round(BAR_CELLS * percent / 100)
    colour = "red" if percent > ceiling else "yellow" if percent > ceiling - 10 else "green"
    bar = Text.assemble(("━" * filled, colour), ("━" * (BAR_CELLS - filled), "bright_black"))
    return Text.assemble((f"{name} ", "bold"), bar, f" {percent:.0f}", (f"/{ceiling:g}%  ", "dim"))


def row(entry: Watched, call_width: int) -> list[Text]:
    state = wording.state(entry)
    call = Text(inert(entry.request.command if entry.request else entry.note or "")[:500], no_wrap=True)
    call.truncate(call_width, overflow="ellipsis")
    session = Text(inert(entry.session))
    session.truncate(20, overflow="ellipsis")
    return [
        Text("!" if entry.needs_you else "", "bold yellow"),
        Text(entry.pane_id, "dim"),
        session,
        Text(entry.agent),
        Text.assemble((state, _COLOURS.get(state, "dim")), *((f" {mark}", "magenta") for mark in wording.marks(entry))),
        Text(wording.since(entry.state_since), "dim", justify="right"),
        *(
            Text(str(number), colour if number else "dim", justify="right")
            for number, colour in ((entry.approvals, "green"), (entry.asked, "yellow"), (entry.blocked, "red"))
        ),
        call,
    ]


def details(entry: Watched | None) -> Text:
    if not entry:
        return Text("No agents yet. Claude Code and Codex panes are adopted as they appear.", "dim")
    lines = [
        Text.assemble((f"{inert(entry.session)} {entry.pane_id}", "bold"), (f"  {inert(entry.pane_title)}", "dim"))
    ]
    if entry.note:
        lines.append(Text(inert(entry.note), "yellow" if entry.needs_you else ""))
    if entry.request:
        lines.append(Text(inert(entry.request.command)))
    return Text("\n").join(lines)


def recent(decisions: list[Decision]) -> Text:
    lines = (
        Text.assemble(
            (time.strftime("%T ", time.localtime(decision.ts)), "dim"),
            (f"{decision.outcome:<9}", _COLOURS.get(decision.outcome, "dim")),
            (f" {inert(decision.session):<10} ", "dim"),
            inert(decision.command[:500]),
        )
        for decision in reversed(decisions)
    )
    return Text("\n").join(lines) or Text("No decisions yet.", "dim")

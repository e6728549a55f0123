"""Sends one key, in a tmux call that first checks that nothing has changed since the capture."""

import time

from sentinel.shared.host import panes, tmux
from sentinel.shared.host.discovery import Agent
from sentinel.shared.sight import Sight

ANCHOR_BUDGET = 6000
"""Characters of rows to check; tmux refuses a command of 16 kB."""


def press(agent: Agent, sight: Sight, request_id: str, refusal: str | None = None) -> str | None:
    """Sends the dialog's one-time key, or else the key named `refusal`.

    Returns None once it is in the pane. Otherwise why it is not, or may not be: the pane's stamp settles that.
    """
    pane, dialog = agent.pane, sight.reading.dialog
    assert pane and dialog and dialog.key and dialog.key.isalnum() and request_id.isalnum()
    if not agent.process.in_foreground():
        return "the agent is not in the foreground"
    # Unlike send-keys, a paste reaches this pane alone when panes are synchronized, and no key binding sees it.
    buffer, all_clear = f"sentinel-{request_id}", guard(pane, sight)
    key = f"set-buffer -b {buffer} {dialog.key} ; paste-buffer -d -b {buffer} -t {pane.id}"
    if refusal:
        # A control key cannot be pasted.
        key, all_clear = f"send-keys -t {pane.id} {tmux.quoted(refusal)}", f"#{{?pane_synchronized,0,{all_clear}}}"
    send = f"{key} ; set-option -p -t {pane.id} {panes.STAMP_OPTION} {request_id} ; display-message -p sent"
    try:
        answer = tmux.run(pane.server, "if-shell", "-F", "-t", pane.id, all_clear, send)
    except tmux.TmuxError as error:
        return str(error)
    return None if answer.strip() == "sent" else "the pane changed just before the key"


def guard(pane: panes.Pane, sight: Sight) -> str:
    """A format that is true only while the pane is as it was seen, and can take a key."""
    dialog = sight.reading.dialog
    assert dialog
    hindrances = [
        *panes.obstacles(pane).values(),
        # A hung server runs what it was sent whenever it wakes up.
        f"#{{e|>:#{{T;l:%s}},{int(time.time() + tmux.TIMEOUT)}}}",
        # Of two workers that try the same request, as around a crash, only the first finds the old stamp.
        _unless(f"#{{m/r:{tmux.pattern(sight.stamp)},#{{{panes.STAMP_OPTION}}}}}"),
        _unless(f"#{{m/r:{tmux.pattern(sight.foreground)},#{{pane_current_command}}}}"),
        *(_unless(f"#{{C/r:{tmux.pattern(row)}}}") for row in _within_budget(dialog.anchors)),
    ]
    return f"#{{==:{''.join(hindrances)},{'0' * len(hindrances)}}}"


def _unless(condition: str) -> str:
    return f"#{{?{condition},0,1}}"


def _within_budget(rows: tuple[str, ...]) -> list[str]:
    """From the bottom up, since an agent draws from the top down and the last rows prove the most."""
    kept, left = [], ANCHOR_BUDGET
    for row in dict.fromkeys(reversed(rows)):
        left -= len(row) + 20
        if left >= 0 and row.strip():
            kept.append(row)
    return kept

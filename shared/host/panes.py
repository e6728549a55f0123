"""What tmux says about its panes."""

import os
import time
from collections.abc import Sequence

from msgspec import Struct

from sentinel.shared.agents.model import Screen
from sentinel.shared.host import tmux

STAMP_OPTION = "@sentinel_request"
"""Holds the id of the last request that got a key. It is set in the same tmux call as the key."""

MANUAL = "#{?#{m/ri:^(on|yes|true|1)?$,#{@sentinel}},0,1}"
"""1 unless `@sentinel` is unset or on, so that a mistyped `off` also keeps a pane manual."""

TYPING_SECONDS = 2
"""tmux records activity in whole seconds, so this is one to two seconds since the last key."""


class Pane(Struct, frozen=True, kw_only=True):
    """A pane's identity. A new server hands out the same ids again, and a respawned pane keeps its id."""

    server: str
    server_pid: int
    id: str
    pid: int


class Listed(Struct, frozen=True, kw_only=True):
    pane: Pane
    session: str
    title: str
    manual: bool
    active_at: int
    """When its window last had output, in whole seconds."""


class Capture(Struct, frozen=True, kw_only=True):
    screen: Screen
    command: str
    """The name of the foreground program."""
    stamp: str
    obstacle: str | None
    """Why a key must not be sent to this pane now."""


def list_panes(server: str, only_session: str = "") -> list[Listed]:
    """Every pane once, though its window may be linked into several sessions."""
    fields = (
        f"#{{pid}}\t#{{pane_id}}\t#{{pane_pid}}\t{MANUAL}\t#{{window_activity}}\t#{{session_name}}\t#{{pane_title}}"
    )
    found: dict[str, Listed] = {}
    for line in tmux.run(server, "list-panes", "-a", "-F", fields).split("\n")[:-1]:
        server_pid, pane_id, pid, manual, active_at, session, title = line.split("\t", 6)
        if only_session not in ("", session) or (pane_id in found and manual == "0"):
            continue
        pane = Pane(server=server, server_pid=int(server_pid), id=pane_id, pid=int(pid))
        found[pane_id] = Listed(pane=pane, session=session, title=title, manual=manual == "1", active_at=int(active_at))
    return list(found.values())


def obstacles(pane: Pane) -> dict[str, str]:
    """Each reason to hold a key back, with a format that is 1 while it applies and 0 otherwise."""
    # Compared without the percent sign, which display-message would hand to strftime.
    is_it = f"#{{?#{{==:#{{s/[^0-9]//:pane_id}},{pane.id[1:]}}},1,}}"
    # A person's answer may be on its way to the agent; a key behind it would approve the next, unread call.
    keys_reach_it = f"#{{||:{is_it},#{{&&:#{{pane_synchronized}},#{{P:{is_it}}}}}}}"
    recent = f"#{{e|>:#{{session_activity}},{int(time.time()) - TYPING_SECONDS}}}"
    typists = f"#{{S:#{{?#{{&&:#{{session_attached}},#{{&&:{recent},{keys_reach_it}}}}},1,}}}}"
    return {
        "the pane was replaced": f"#{{!=:#{{pid}} #{{pane_pid}} #{{pane_dead}},{pane.server_pid} {pane.pid} 0}}",
        "@sentinel is off": MANUAL,
        "the pane is in copy mode or another mode": "#{!=:#{pane_in_mode},0}",
        "the pane's input is off": "#{pane_input_off}",
        "a person is typing": f"#{{!=:{typists},}}",
    }


def capture(pane: Pane) -> Capture:
    return capture_all([pane])[0]


def capture_all(panes: Sequence[Pane]) -> list[Capture]:
    """The screens of panes on one server, in one call."""
    # No screen can hold a divider that did not exist when it was drawn.
    divider = os.urandom(8).hex()
    args: list[str] = []
    for pane in panes:
        flags = "".join(obstacles(pane).values())
        fields = [flags, "#{pane_width}", "#{pane_height}", f"#{{{STAMP_OPTION}}}", "#{pane_current_command}"]
        header = divider + "\t".join([*fields, "#{pane_title}"])
        args += ["display-message", "-p", "-t", pane.id, header, ";", "capture-pane", "-p", "-t", pane.id, ";"]
    parts = tmux.run(panes[0].server, *args[:-1]).split(divider)[1:]
    return [_parse(pane, part) for pane, part in zip(panes, parts, strict=True)]


def _parse(pane: Pane, part: str) -> Capture:
    header, _, text = part.partition("\n")
    flags, width, height, stamp, command, title = header.split("\t", 5)
    reasons = [reason for reason, flag in zip(obstacles(pane), flags, strict=True) if flag != "0"]
    screen = Screen(text=text, width=int(width), height=int(height), title=title)
    return Capture(screen=screen, command=command, stamp=stamp, obstacle=next(iter(reasons), None))

"""A simulated agent. It draws dialogs and reads keys, but runs none of the commands that it asks about."""

import itertools
import os
import select
import subprocess
import sys
import time
import tty
from pathlib import Path

from sentinel.client.demo.cast import CAST, Role
from sentinel.client.demo.looks import LOOKS, Rows

PATIENCE = 12.0
"""After this long at a dialog, it goes on as if the person had said no."""


class Terminal:
    def __init__(self, agent: str) -> None:
        self.look = LOOKS[agent]
        self._spinner = itertools.cycle("·✢*✻")
        tty.setraw(0)
        os.write(1, b"\x1b[?1049h\x1b[?25l")
        self._drawn: Rows = []

    def forget(self) -> None:
        """Makes the next drawing a whole one."""
        self._drawn = []

    def prompt(self, working: bool) -> None:
        self.draw(self.look.prompt(os.get_terminal_size().columns, next(self._spinner) if working else None))

    def dialog(self, command: str) -> None:
        self.draw(self.look.dialog(os.get_terminal_size().columns, command))

    def draw(self, rows: Rows) -> None:
        """At the bottom of the screen, and only the rows that changed."""
        rows = [""] * (os.get_terminal_size().lines - len(rows)) + rows
        if len(rows) != len(self._drawn):
            self.forget()
        changed = (n for n, row in enumerate(rows) if self._drawn[n : n + 1] != [row])
        sys.stdout.write("".join(f"\x1b[{n + 1};1H\x1b[K{rows[n]}" for n in changed))
        sys.stdout.flush()
        self._drawn = rows


def main(folder: str, session: str) -> None:
    role, curtain = next(role for role in CAST if role.session == session), Path(folder, "curtain")
    terminal = Terminal(role.agent)
    terminal.prompt(working=False)
    while not curtain.exists():
        time.sleep(0.05)
    _play(terminal, role)
    while curtain.read_text() == "repeat":
        _play(terminal, role)
    terminal.prompt(working=False)
    sys.stdin.read()


def _play(terminal: Terminal, role: Role) -> None:
    for line in role.lines:
        _work(terminal, line.thinks)
        terminal.dialog(line.command)
        approved = select.select([0], [], [], PATIENCE)[0] and os.read(0, 64).decode() == terminal.look.approve_key
        if approved and line.runs:
            # A real process, since that is how Sentinel knows when a heavy job's slot is free.
            with subprocess.Popen(["sleep", str(line.runs)]):
                _work(terminal, line.runs)
    _work(terminal, 0.5)


def _work(terminal: Terminal, seconds: float) -> None:
    for _ in range(round(10 * seconds)):
        terminal.prompt(working=True)
        time.sleep(0.1)

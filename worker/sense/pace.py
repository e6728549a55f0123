"""Decides from a pane's output when it is worth a capture. Pure: it is given the time."""

from enum import IntEnum
from math import inf


class Output(IntEnum):
    TITLE = 0
    """Only the window title changed."""
    SMALL = 1
    """A few cells: a spinner, a blinking dot, a typed letter."""
    REPAINT = 2
    CUE = 3
    """A word that dialogs, questions or errors contain."""


QUIET = 1.0
"""A spinner that has stood still for this long has probably gone."""
RECHECK = 30.0
"""A cue can be missed, so a pane that never stops printing is still looked at this often."""
EAGER_GAPS = (0.005, 1.0)
LAZY_GAPS = (0.15, 2.0)
"""The least and the most time between looks. It doubles while looks find nothing new."""


class Pace:
    def __init__(self) -> None:
        self.due = 0.0
        self._working = False
        self._looked_at = -inf
        self._fruitless = 0
        self._soon = 0.0

    def heard(self, output: Output, now: float) -> None:
        if self._working and output < Output.CUE:
            self.due = min(self._soon, now + QUIET, self._looked_at + RECHECK)
        elif output > Output.TITLE:
            least, most = LAZY_GAPS if output is Output.SMALL else EAGER_GAPS
            if now - self._looked_at > 2 * most:
                self._fruitless = 0
            earliest = now + least if output is Output.SMALL else now
            self._soon = min(self._soon, max(earliest, self._looked_at + min(least * 2**self._fruitless, most)))
            self.due = min(self.due, self._soon)

    def looked(self, now: float, *, working: bool, changed: bool) -> None:
        self._working, self._looked_at = working, now
        self._fruitless = 0 if changed else min(self._fruitless + 1, 16)
        self.due = self._soon = inf

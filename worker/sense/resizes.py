"""Says when a resized pane cannot be believed. Pure: it is given the time.

tmux crops an agent's rows to the new width at once, and the agent repaints later. Until then,
`ls && rm x` may read `ls`.
"""

from math import inf

REPAINT_SECONDS = 1.0
"""tmux passes a new size on within a quarter of a second."""


class Resizes:
    def __init__(self) -> None:
        self._size: tuple[int, int] | None = None
        self._changed_at = -inf
        self._painted_since_look = False
        self._cropped = False

    def painted(self) -> None:
        self._painted_since_look, self._cropped = True, False

    def doubt(self, size: tuple[int, int], now: float, piped: bool) -> str | None:
        """Call it at every look. Without a pipe, time is the only sign of a repaint."""
        if self._size and size != self._size:
            self._changed_at = now
            shrank = size[0] < self._size[0] or size[1] < self._size[1]
            self._cropped |= shrank and not self._painted_since_look
        self._size, self._painted_since_look = size, False
        if self._cropped and piped:
            return "the agent has not redrawn since the pane shrank"
        return "the pane is being resized" if now < self._changed_at + REPAINT_SECONDS else None

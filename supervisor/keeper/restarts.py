"""When a crashed child is started again. Pure: it is given the time."""

from msgspec import Struct

PERIOD = 60.0
DELAYS = (0.0, 0.25, 0.5, 1.0, 2.0)
"""Before the first, second and later restarts within the period. Their number is the budget."""


class Restarts(Struct, frozen=True):
    crashes: tuple[float, ...] = ()
    not_before: float = 0.0

    @property
    def exhausted(self) -> bool:
        return len(self.crashes) > len(DELAYS)


def after_crash(restarts: Restarts, now: float, rest: float) -> Restarts:
    """`rest` is the wait once the budget is spent."""
    crashes = (*(crash for crash in restarts.crashes if now - crash < PERIOD), now)
    return Restarts(crashes, now + (DELAYS[len(crashes) - 1] if len(crashes) <= len(DELAYS) else rest))

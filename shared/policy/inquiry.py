"""What has been found out about one call so far."""

from msgspec import Struct

from sentinel.shared.policy.model import Category, Place
from sentinel.shared.shell.syntax import Unparseable

_MAX_STEPS = 5000


class Finding(Struct, frozen=True):
    category: Category
    rule: str
    evidence: str
    heavy: bool = False


class Inquiry:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.findings: list[Finding] = []
        self.written: dict[str, str] = {}
        """The text of each file that the call itself writes, in case it goes on to run it."""
        self._steps = 0

    def report(self, category: Category, rule: str, evidence: str, *, heavy: bool = False) -> None:
        self.findings.append(Finding(category, rule, evidence, heavy))

    def spend(self, steps: int = 1) -> None:
        """Bounds the work, since loops, braces and globs multiply."""
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise Unparseable("too many steps to follow")

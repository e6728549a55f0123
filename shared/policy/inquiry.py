"""What has been found out about one call so far."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from sentinel.shared.policy.model import Category, Place
from sentinel.shared.shell.syntax import Unparseable

if TYPE_CHECKING:
    from sentinel.shared.policy.paths.access import Access, Position

_MAX_STEPS = 5000


class Finding(Struct, frozen=True):
    category: Category
    rule: str
    evidence: str
    heavy: bool = False

    @property
    def exposes_secret(self) -> bool:
        """Not so for a token in a variable, since handing that to its own service is what it is for."""
        return self.rule in ("secrets.read", "secrets.environment")


class Inquiry:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.findings: list[Finding] = []
        self.written: dict[str, str] = {}
        """The text of each file that the call itself writes, in case it goes on to run it."""
        self.makes_links = False
        self.path_listener: Callable[[Access, str, Position], None] | None = None
        """Told of each path before it is judged."""
        self._steps = 0

    def report(self, category: Category, rule: str, evidence: str, *, heavy: bool = False) -> None:
        self.findings.append(Finding(category, rule, evidence, heavy))

    def note_written(self, path: str, text: str, *, appended: bool) -> None:
        """Earlier text is kept even if this replaces it, since this write may not happen."""
        earlier = self.written.get(path, "")
        self.written[path] = earlier + text if appended or not earlier else f"{earlier}\n{text}"

    def spend(self, steps: int = 1) -> None:
        """Bounds the work, since loops, braces and globs multiply."""
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise Unparseable("too many steps to follow")

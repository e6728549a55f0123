"""A request: one permission dialog, from the moment it is judged until it is gone."""

from enum import StrEnum

from msgspec import Struct

from sentinel.shared.policy.model import Category, Tool, Verdict


class Stage(StrEnum):
    HELD = "held"
    """Routine, but the pane cannot take a key for now."""
    WANTED = "wanted"
    """Waits for a permit."""
    GRANTED = "granted"
    PRESSED = "pressed"
    """The key was sent, and the dialog has not gone yet."""
    LEFT = "left"
    """It has its outcome, and the dialog is the person's."""
    CLOSED = "closed"


class Outcome(StrEnum):
    """A request gets exactly one, and keeps it."""

    APPROVED = "approved"
    ASKED = "asked"
    BLOCKED = "blocked"
    ABANDONED = "abandoned"
    """Routine, but the dialog went before Sentinel answered it."""
    UNCONFIRMED = "unconfirmed"
    """The key was sent, but the dialog was not seen to go."""
    WOULD_APPROVE = "would_approve"
    """Routine, in a dry run."""


class Request(Struct, frozen=True, kw_only=True):
    id: str
    dialog: str
    """The dialog's identity, a hash, by which a worker's successor knows it again."""
    stage: Stage
    outcome: Outcome | None = None
    tool: Tool
    command: str
    """With secrets masked."""
    verdict: Verdict
    category: Category
    rule: str
    reason: str
    heavy: bool = False


class Decision(Struct, frozen=True, kw_only=True):
    """A request that has its outcome: a line of the log, and a `decision.*` event."""

    seq: int
    ts: float
    id: str
    pane_id: str
    session: str
    agent: str
    tool: Tool
    command: str
    verdict: Verdict
    category: Category
    rule: str
    reason: str
    heavy: bool
    outcome: Outcome

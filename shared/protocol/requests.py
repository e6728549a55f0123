"""A request: one call, from the moment it is judged until its dialog or its hook is gone."""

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
    ABSTAINED = "abstained"
    """A hook saw it, and left it to the agent's own rules."""


class Route(StrEnum):
    SCREEN = "screen"
    HOOK = "hook"


class Answer(StrEnum):
    """What the person said."""

    YES = "yes"
    NO = "no"


class Entry(Struct, frozen=True, kw_only=True):
    """What is on record about a call."""

    id: str
    route: Route = Route.SCREEN
    tool: Tool
    command: str
    """With secrets masked."""
    exact: bool = False
    """Whether `command` is certain and whole."""
    paths: tuple[str, ...] = ()
    """The files of a read, an edit or a delete."""
    cwd: str | None = None
    """None unless it was confirmed."""
    project: str | None = None
    verdict: Verdict
    category: Category
    rule: str
    reason: str
    heavy: bool = False
    answer: Answer | None = None
    refused: bool = False
    """Whether a hook told the agent that it may not make the call."""


class Request(Entry, frozen=True, kw_only=True):
    identity: str
    """A hash of the dialog, or of the hook's call, by which it is known again."""
    stage: Stage
    outcome: Outcome | None = None


class Decision(Entry, frozen=True, kw_only=True):
    """A request that has its outcome: a line of the log, and a `decision.*` event."""

    seq: int
    ts: float
    pane_id: str
    session: str
    agent: str
    outcome: Outcome

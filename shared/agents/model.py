"""What a look at an agent yields."""

from enum import StrEnum

from msgspec import Struct

from sentinel.shared.policy.model import Judgement, Tool


class State(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    APPROVAL = "approval"
    QUESTION = "question"
    LIMITED = "limited"
    ERROR = "error"
    UNKNOWN = "unknown"


class Mode(StrEnum):
    """How an agent decides whether to ask."""

    MANUAL = "manual"
    ACCEPT_EDITS = "accept_edits"
    PLAN = "plan"
    AUTO = "auto"
    BYPASS = "bypass"


class Screen(Struct, frozen=True, kw_only=True):
    text: str
    """As `tmux capture-pane -p` prints it."""
    width: int
    height: int
    title: str = ""


class Dialog(Struct, frozen=True, kw_only=True):
    """A live permission request, as drawn."""

    tool: Tool
    shown: str
    """The call as a person would read it."""
    identity: str
    """Equal for one request at any width, with or without focus, wherever the cursor is."""
    anchors: tuple[str, ...] = ()
    """Whole rows of the screen that must still be there when the key goes in: the call's, and the option's."""
    key: str | None = None
    """The one character that approves this call once. None if there is none, or if it would land elsewhere now."""
    obstacle: str | None = None
    """Why no key can be pressed for now, such as a draft in the prompt box. It may pass."""


class Reading(Struct, frozen=True, kw_only=True):
    state: State
    dialog: Dialog | None = None
    """Set exactly when the state is `approval`."""
    mode: Mode | None = None
    """None where this screen does not show it."""
    note: str | None = None
    """Why the screen is unreadable, or what the question, the limit or the error is."""


class Assessment(Struct, frozen=True, kw_only=True):
    """What Sentinel makes of a dialog. Only an `allow` verdict may get a key."""

    judgement: Judgement
    command: str | None
    """The exact call, if it is certain."""
    reason: str
    """One line for a person: why it is approved, or why not."""

"""What a look at an agent yields."""

import os
from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from sentinel.shared.policy.model import Call, Judgement, Place, Tool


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

    @property
    def asks_routinely(self) -> bool:
        """In the other modes, a question is meant for the person."""
        return self in (Mode.MANUAL, Mode.ACCEPT_EDITS)


class Hold(StrEnum):
    """Why a dialog is the person's to answer, whatever the policy says. The value is the name of the rule."""

    HOOK = "agent.hook"
    OWN_RULE = "agent.own_rule"
    BROKEN_RULES = "agent.unreadable_rules"
    MODE = "agent.mode"
    PLAN = "agent.plan"
    SANDBOX = "agent.sandbox"
    TERMINAL_INPUT = "agent.terminal_input"
    ELSEWHERE = "agent.elsewhere"
    OTHER_SHELL = "agent.other_shell"
    HEADLESS = "agent.headless"
    UNFAMILIAR = "agent.unfamiliar"
    NO_KEY = "agent.no_one_time_key"
    OBSCURED = "screen.obscured"
    CUT_OFF = "screen.cut_off"
    AMBIGUOUS = "screen.ambiguous"


class Cut(StrEnum):
    """The end of a text that did not fit on the screen."""

    START = "start"
    END = "end"


class Screen(Struct, frozen=True, kw_only=True):
    text: str
    """As `tmux capture-pane -p` prints it."""
    width: int
    height: int
    title: str = ""


class Drawn(Struct, frozen=True, kw_only=True):
    """A command, a path or an address, in the rows that the agent broke it into."""

    rows: tuple[str, ...]
    width: int
    """The columns that a row can fill."""
    label: int = 0
    """The columns that a label took from the first row."""
    multiline: bool = False
    """Whether a row may end in a newline of the text's own."""
    keeps_blank: bool = False
    """Whether a wrap between words leaves a blank at the start of the next row."""
    cut: Cut | None = None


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
    answer_shows: bool = True
    """Whether a refusal would leave a trace on the screen."""
    obscured: bool = False
    """A request is waiting behind a pager or a scrolled view. `identity` then does not say which one."""
    subjects: tuple[Drawn, ...] = ()
    """Each file of an edit. For a command, each stretch of rows that could be it."""
    may_delete: bool = False
    """An edit that may remove its files instead, for all that the screen shows."""
    folder: str | None = None
    """Where the dialog says that the call runs. It may start with `~`."""
    top_hidden: bool = False
    """The top of the dialog is off the screen, and with it any warning that stands there."""
    hold: Hold | None = None


class Reading(Struct, frozen=True, kw_only=True):
    state: State
    dialog: Dialog | None = None
    """Set exactly when the state is `approval`."""
    mode: Mode | None = None
    """None where this screen does not show it."""
    note: str | None = None
    """Why the screen is unreadable, or what the question, the limit or the error is."""
    refused: bool = False
    """The conversation ends in a dialog that was answered with no."""


class Context(Struct, frozen=True, kw_only=True):
    """The process that drew a dialog."""

    cwd: str
    pid: int | None = None
    """None for a saved screen, for which no files are read."""
    argv: Sequence[str] = ()
    environ: Mapping[str, str] = {}
    """The agent's own. It holds keys, so it is left out of `repr`."""
    mode: Mode | None = None
    """The last mode seen on its screen."""

    def __repr__(self) -> str:
        return f"Context(cwd={self.cwd!r}, pid={self.pid}, mode={self.mode})"

    @property
    def home(self) -> str:
        return self.environ.get("HOME") or os.path.expanduser("~")

    def expand(self, path: str) -> str:
        """`path` with a leading `~` as the agent would read it."""
        return self.home + path[1:] if path == "~" or path.startswith("~/") else path


class Candidate(Struct, frozen=True, kw_only=True):
    """One thing that a dialog may be asking for."""

    calls: tuple[Call, ...]
    """More than one for a patch that both edits and deletes."""
    cwd: str | None = None
    """None unless confirmed."""
    started_in: str | None = None
    """Where its conversation started, if that may differ from the process's folder."""
    hold: Hold | None = None


class Recorded(Struct, frozen=True):
    """What an agent's own files say about a dialog."""

    candidates: list[Candidate] = []
    """The unanswered calls that agree with it. Empty unless its own is among them."""
    mode: Mode | None = None
    unanswered: list[str] = []
    """The command or the paths of every unanswered call."""


class Assessment(Struct, frozen=True, kw_only=True):
    """What Sentinel makes of a dialog. Only an `allow` verdict may get a key."""

    judgement: Judgement
    command: str | None
    """The exact call, if it is certain."""
    reason: str
    """One line for a person: why it is approved, or why not."""
    call: Call | None = None
    place: Place | None = None
    """The call that decided, and where it was judged, so that it can be judged again under other settings."""

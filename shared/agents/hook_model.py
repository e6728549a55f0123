"""What an agent's hook reports, and what an answer to it can do."""

from enum import StrEnum

from msgspec import Struct

from sentinel.shared.agents.model import Assessment, Mode
from sentinel.shared.policy.model import Call, Tool


class Moment(StrEnum):
    BEFORE = "before"
    """Before every call, whether or not the agent would ask."""
    ASKING = "asking"
    """The agent is about to ask the person."""


class HookCall(Struct, frozen=True, kw_only=True):
    moment: Moment
    key: str
    """A hash of the exact call and its folder. It is the same at both moments."""
    tool: Tool
    shown: str
    """The whole call as a person would read it."""
    calls: tuple[Call, ...]
    cwd: str
    mode: Mode | None = None


class Ruling(Struct, frozen=True, kw_only=True):
    """What Sentinel makes of a hook's call, and its means at this moment."""

    assessment: Assessment
    can_allow: bool = False
    """`allow` would run the call without a dialog, and Sentinel may say so: this is the agent's routine question."""
    can_ask: bool = False
    """`ask` would open a dialog."""
    dialog_follows: bool = False
    """The agent is certain to ask the person if the hook says nothing."""
    beside_dialog: bool = False
    """The agent shows its dialog while the hook still runs, and takes whichever answer comes first."""

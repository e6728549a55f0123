"""What an agent's hook reports, and what an answer to it can do."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from sentinel.shared.agents.model import Assessment, Hold, Mode
from sentinel.shared.policy.model import Call, Tool


class Moment(StrEnum):
    BEFORE = "before"
    """Before every call, whether or not the agent would ask."""
    ASKING = "asking"
    """The agent is about to ask the person."""


EVENTS = {Moment.BEFORE: "PreToolUse", Moment.ASKING: "PermissionRequest"}


class Entry(Struct, frozen=True, kw_only=True):
    """One handler in an agent's hooks file."""

    event: str
    position: tuple[int, int]
    """Of its group in the event's list, and of the handler in that group."""
    matcher: Any
    handler: dict[str, Any]


class HookCall(Struct, frozen=True, kw_only=True):
    moment: Moment
    key: str
    """A hash of the exact call, its folder and its conversation. It is the same at both moments."""
    tool: Tool
    shown: str
    """The whole call as a person would read it."""
    calls: tuple[Call, ...]
    cwd: str
    mode: Mode | None = None
    by_subagent: bool = False
    never_asks: bool = False
    """Its mode turns every question into a refusal."""
    hold: Hold | None = None
    """Why the payload alone rules out an approval."""
    transcript: str | None = None
    """The file of its conversation."""
    justification: str = ""
    """Why the agent asks, in its own words or its model's."""


class Standing(Struct, frozen=True, kw_only=True):
    """What the agent's process and files add to a hook's call. The flags are those of `Ruling`."""

    cwd_confirmed: bool = True
    started_in: str | None = None
    hold: Hold | None = None
    can_allow: bool = False
    can_ask: bool = False
    dialog_follows: bool = False
    beside_dialog: bool = False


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
    """When it asks, the agent shows its dialog while the hook still runs, and takes whichever answer comes first."""
    hold: Hold | None = None
    """Why any dialog for this call is the person's. The verdict stays the policy's, so that no dialog is forced."""

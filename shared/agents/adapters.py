"""The code that goes with each description. An agent without any has states, but no dialogs."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from sentinel.shared.agents.claude import allowed as claude_allowed
from sentinel.shared.agents.claude import dialog as claude_dialog
from sentinel.shared.agents.claude import hook as claude_hook
from sentinel.shared.agents.claude import settings as claude_settings
from sentinel.shared.agents.claude import tools as claude_tools
from sentinel.shared.agents.claude.transcript import Transcripts
from sentinel.shared.agents.codex import dialog as codex_dialog
from sentinel.shared.agents.codex import hook as codex_hook
from sentinel.shared.agents.codex import rules as codex_rules
from sentinel.shared.agents.codex import tools as codex_tools
from sentinel.shared.agents.codex import trust as codex_trust
from sentinel.shared.agents.codex.rollout import Rollouts
from sentinel.shared.agents.description import Description, Wording
from sentinel.shared.agents.hook_model import Entry, HookCall, Moment, Standing
from sentinel.shared.agents.layout import View
from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold, Recorded
from sentinel.shared.agents.payload import Payload
from sentinel.shared.policy.model import Call, Verdict


class Records(Protocol):
    """What an agent writes down about its conversations."""

    def pending(self, dialog: Dialog, context: Context) -> Recorded: ...


class Witness(Protocol):
    """Knows what surrounds one agent's hook calls."""

    def standing(self, call: HookCall, context: Context) -> Standing: ...


class Hooks(NamedTuple):
    read: Callable[[Payload], HookCall | None]
    witness: Callable[[Description], Witness]
    allows: Callable[[Call, Context, bool], bool]
    verdicts: dict[Moment, tuple[Verdict, ...]]
    """What Sentinel can say at each moment."""


class Setup(NamedTuple):
    hooks_file: Callable[[Context], str]
    obstacle: Callable[[Context, list[Entry]], str | None]
    """What keeps these installed hooks from running, and its cure. Raises if it cannot tell."""
    asking_arguments: Callable[[Context], list[str]]
    """What to add to a command line so that the agent asks before it acts."""


class Adapter(NamedTuple):
    find_dialog: Callable[[Wording, View], Dialog | None]
    records: Callable[[], Records]
    own_rules: Callable[[Dialog, list[Candidate], Context], Hold | None]
    """Whether the person's settings for the agent keep any of these calls for them. Raises if it cannot tell."""
    hooks: Hooks
    setup: Setup


ADAPTERS = {
    "claude": Adapter(
        claude_dialog.find,
        Transcripts,
        claude_settings.hold,
        Hooks(claude_tools.read, claude_hook.Witness, claude_allowed.allows, claude_hook.VERDICTS),
        Setup(claude_settings.hooks_file, claude_settings.hook_obstacle, claude_settings.asking_arguments),
    ),
    "codex": Adapter(
        codex_dialog.find,
        Rollouts,
        codex_rules.hold,
        Hooks(codex_tools.read, lambda _: codex_hook.Witness(), codex_rules.allows, codex_hook.VERDICTS),
        Setup(codex_trust.hooks_file, codex_trust.hook_obstacle, lambda _: []),
    ),
}

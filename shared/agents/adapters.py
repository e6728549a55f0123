"""The code that goes with each description. An agent without any has states, but no dialogs."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from sentinel.shared.agents.claude import dialog as claude_dialog
from sentinel.shared.agents.claude import settings as claude_settings
from sentinel.shared.agents.claude.transcript import Transcripts
from sentinel.shared.agents.codex import dialog as codex_dialog
from sentinel.shared.agents.codex import rules as codex_rules
from sentinel.shared.agents.codex.rollout import Rollouts
from sentinel.shared.agents.description import Wording
from sentinel.shared.agents.layout import View
from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold, Recorded


class Records(Protocol):
    """What an agent writes down about its conversations."""

    def pending(self, dialog: Dialog, context: Context) -> Recorded: ...


class Adapter(NamedTuple):
    find_dialog: Callable[[Wording, View], Dialog | None]
    records: Callable[[], Records]
    own_rules: Callable[[Dialog, list[Candidate], Context], Hold | None]
    """Whether the person's settings for the agent keep any of these calls for them. Raises if it cannot tell."""


ADAPTERS = {
    "claude": Adapter(claude_dialog.find, Transcripts, claude_settings.hold),
    "codex": Adapter(codex_dialog.find, Rollouts, codex_rules.hold),
}

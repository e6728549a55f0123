"""What an agent's own files add to its screen and its hooks. They are never required."""

from sentinel.shared.agents.adapters import ADAPTERS, Witness
from sentinel.shared.agents.cache import UNREADABLE
from sentinel.shared.agents.description import Description
from sentinel.shared.agents.hook_model import HookCall, Standing
from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold, Recorded
from sentinel.shared.policy.model import Call


class AgentFiles:
    """Keep one for each agent: it remembers how far each transcript has been read."""

    def __init__(self, description: Description) -> None:
        self._adapter = ADAPTERS[description.name]
        self._records = self._adapter.records()
        self._description = description
        self._witness: Witness | None = None

    def pending(self, dialog: Dialog, context: Context) -> Recorded:
        if context.pid is None:
            return Recorded()
        try:
            return self._records.pending(dialog, context)
        except UNREADABLE:
            # A record was missed, so what is remembered can no longer be trusted.
            self._records = self._adapter.records()
            return Recorded()

    def hold(self, dialog: Dialog, candidates: list[Candidate], context: Context) -> Hold | None:
        """Whether the person's settings for the agent keep this dialog for them."""
        if context.pid is None:
            return None
        try:
            return self._adapter.own_rules(dialog, candidates, context)
        except UNREADABLE:
            return Hold.BROKEN_RULES

    def standing(self, call: HookCall, context: Context) -> Standing:
        self._witness = self._witness or self._adapter.hooks.witness(self._description)
        return self._witness.standing(call, context)

    def allows(self, call: Call, context: Context, exactly: bool) -> bool:
        """Whether a specific allow rule of the person's covers this simple command or tool call."""
        try:
            return self._adapter.hooks.allows(call, context, exactly)
        except UNREADABLE:
            return False

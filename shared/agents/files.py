"""What an agent's own files add to its screen. They are never required."""

import msgspec
import psutil

from sentinel.shared.agents.adapters import ADAPTERS
from sentinel.shared.agents.description import Description
from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold, Recorded

# SyntaxError comes from Python's parser, which reads Starlark, and OverflowError from a wild escape in a script.
_UNREADABLE = (OSError, ValueError, SyntaxError, OverflowError, RecursionError, msgspec.DecodeError, psutil.Error)


class AgentFiles:
    """Keep one for each agent: it remembers how far each transcript has been read."""

    def __init__(self, description: Description) -> None:
        self._adapter = ADAPTERS[description.name]
        self._records = self._adapter.records()

    def pending(self, dialog: Dialog, context: Context) -> Recorded:
        if context.pid is None:
            return Recorded()
        try:
            return self._records.pending(dialog, context)
        except _UNREADABLE:
            # A record was missed, so what is remembered can no longer be trusted.
            self._records = self._adapter.records()
            return Recorded()

    def hold(self, dialog: Dialog, candidates: list[Candidate], context: Context) -> Hold | None:
        """Whether the person's settings for the agent keep this dialog for them."""
        if context.pid is None:
            return None
        try:
            return self._adapter.own_rules(dialog, candidates, context)
        except _UNREADABLE:
            return Hold.BROKEN_RULES

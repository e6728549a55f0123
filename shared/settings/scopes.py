"""The one place that works out which settings hold for an agent."""

from sentinel.shared.settings.model import Settings


def resolve(settings: Settings, *, project: str | None = None, session: str | None = None, now: float) -> Settings:
    """`project` is the root of the agent's project, and `now` is Unix time."""
    return settings

"""Every setting, with its default and its range."""

import re
from typing import Annotated

import re2
from msgspec import Meta, Struct

from sentinel.shared.policy.model import Category, Rules, Verdict

Percent = Annotated[float, Meta(gt=0, le=100)]
Count = Annotated[int, Meta(ge=1)]

_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def seconds(duration: str) -> float:
    """Reads a duration such as `500ms` or `1m30s`."""
    if not duration or _DURATION_PART.sub("", duration):
        raise ValueError(f"{duration!r} is not a duration such as 500ms, 2s or 1m30s")
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in _DURATION_PART.findall(duration))


# A mistyped key is an error, because ignoring it could drop a deny rule.
class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Load(Section, frozen=True):
    cpu: Percent = 90
    memory: Percent = 85
    jobs: Count = 2


class Watch(Section, frozen=True):
    interval: str = "500ms"
    """How often panes are polled whose output cannot be piped."""
    session: str | int = ""
    """Watch this session alone. YAML reads tmux's default names as numbers."""
    approvals_per_minute: Count = 120
    lines: int = 30
    block_danger: bool = True

    def __post_init__(self) -> None:
        if seconds(self.interval) < 0.05:
            raise ValueError("interval must be 50ms or more")


class Stats(Section, frozen=True):
    enabled: bool = False
    log_file: str = ""


class Notifications(Section, frozen=True):
    enabled: bool = False
    sound: bool = True
    title: str = "AgentSentinel"


class Settings(Section, frozen=True):
    load: Load = Load()
    permissions: dict[Category, Verdict] = {}
    danger_patterns: tuple[str, ...] = ()
    watch: Watch = Watch()
    stats: Stats = Stats()
    notifications: Notifications = Notifications()
    patterns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for category in (Category.GUARD, Category.OPAQUE):
            if self.permissions.get(category) is Verdict.ALLOW:
                raise ValueError(f"permissions.{category} cannot be allow: that would let any call through")
        quiet = re2.Options()
        quiet.log_errors = False
        for pattern in self.danger_patterns:
            try:
                re2.compile(pattern, quiet)
            except re2.error as error:
                raise ValueError(f"danger_patterns: {pattern!r} is not valid: {error.args[0].decode()}") from None

    @property
    def rules(self) -> Rules:
        return Rules(permissions=self.permissions, danger_patterns=self.danger_patterns)

    def without_effect(self) -> list[str]:
        """AgentSentinel's keys that are set here, and that Sentinel accepts but does not act on."""
        changed = {
            "watch.lines": self.watch.lines != Watch().lines,
            "watch.block_danger": not self.watch.block_danger,
            "stats": self.stats.enabled,
            "notifications": self.notifications.enabled,
            "patterns": bool(self.patterns),
        }
        return [key for key, is_set in changed.items() if is_set]

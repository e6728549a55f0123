"""Every setting, with its default and its range."""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from sentinel.shared.policy.model import Category, Leeway, Rule, Rules, Verdict
from sentinel.shared.settings.validation import check_pattern, check_rule

Percent = Annotated[float, Meta(gt=0, le=100)]
Count = Annotated[int, Meta(ge=1)]

_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
NEVER = "never"


def seconds(duration: str) -> float:
    """Reads a duration such as `500ms` or `1m30s`."""
    if not duration or _DURATION_PART.sub("", duration):
        raise ValueError(f"{duration!r} is not a duration such as 500ms, 1m30s, 8h or 90d")
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in _DURATION_PART.findall(duration))


def _check_duration(key: str, duration: str, shortest: str) -> None:
    try:
        length = seconds(duration)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None
    if length < seconds(shortest):
        raise ValueError(f"{key} must be {shortest} or more")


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
    inbox_wait: str = "10m"
    """How long a call waits in Sentinel's own queue, where the agent can show no dialog."""
    lines: int = 30
    block_danger: bool = True

    def __post_init__(self) -> None:
        _check_duration("interval", self.interval, "50ms")
        _check_duration("inbox_wait", self.inbox_wait, "50ms")


class History(Section, frozen=True):
    keep: str = "90d"

    def __post_init__(self) -> None:
        _check_duration("keep", self.keep, "1s")


class Stats(Section, frozen=True):
    enabled: bool = False
    log_file: str = ""


class Notifications(Section, frozen=True):
    enabled: bool = False
    sound: bool = True
    title: str = "AgentSentinel"


class Layer(Section, frozen=True, kw_only=True):
    """What every scope can say about the policy, and all that a project's own file can."""

    permissions: dict[Category, Verdict] = {}
    allow: tuple[Rule, ...] = ()
    ask: tuple[Rule, ...] = ()
    deny: tuple[Rule, ...] = ()
    danger_patterns: tuple[str, ...] = ()
    also_approve: tuple[Leeway, ...] = ()
    refuse_after: str | None = None

    def __post_init__(self) -> None:
        for category in (Category.GUARD, Category.OPAQUE):
            if self.permissions.get(category) is Verdict.ALLOW:
                raise ValueError(f"permissions.{category} cannot be allow: that would let any call through")
        for pattern in self.danger_patterns:
            check_pattern("danger_patterns", pattern)
        for key, rules in (("allow", self.allow), ("ask", self.ask), ("deny", self.deny)):
            for rule in rules:
                check_rule(key, rule)
        if self.refuse_after not in (None, NEVER):
            _check_duration("refuse_after", self.refuse_after or "", "50ms")


class Profile(Layer, frozen=True, kw_only=True):
    load: Load = Load()


def _medium_load(permissions: dict[Category, Verdict]) -> Profile:
    return Profile(load=Load(cpu=70, memory=85, jobs=2), permissions=permissions)


BUILT_IN_PROFILES = {
    "normal": Profile(),
    "frontier": _medium_load({}),
    "low-resource": Profile(load=Load(cpu=50, memory=75, jobs=1)),
    "release-qa": _medium_load({Category.COMMIT: Verdict.ASK}),
    "hands-off": Profile(
        permissions=dict.fromkeys(
            (Category.INSTALL, Category.DOWNLOAD, Category.DELETE, Category.OUTSIDE, Category.PUSH, Category.SYSTEM),
            Verdict.ABSTAIN,
        )
    ),
    "unattended": Profile(
        permissions=dict.fromkeys((Category.INSTALL, Category.DOWNLOAD), Verdict.ALLOW),
        also_approve=tuple(Leeway),
        refuse_after="5m",
    ),
}


class Temporary(Section, frozen=True):
    profile: str
    until: Annotated[datetime, Meta(tz=True)]


class Scope(Layer, frozen=True, kw_only=True):
    """The person's settings for everything, or for one project or tmux session."""

    profile: str | None = None
    temporary: Temporary | None = None
    """Stands in for `profile` until it expires."""


class Project(Scope, frozen=True, kw_only=True):
    trusted: str = ""
    """The digest of the version of the project's own file that may loosen the policy."""


DERIVED_KEYS = ("pinned", "fault", "next_expiry")
"""The fields of `Settings` that no file can set."""


class Settings(Scope, frozen=True, kw_only=True):
    load: Load = Load()
    watch: Watch = Watch()
    history: History = History()
    projects: dict[str, Project] = {}
    sessions: dict[str, Scope] = {}
    profiles: dict[str, Profile] = {}
    stats: Stats = Stats()
    notifications: Notifications = Notifications()
    patterns: tuple[str, ...] = ()
    pinned: tuple[str, ...] = ()
    """The keys of `load` that the file sets to their default values, which a profile must leave alone all the same."""
    fault: str = ""
    """Set by `resolve`: why the project's own file could not be read."""
    next_expiry: float | None = None
    """Set by `resolve`, from the scopes that its result no longer has."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for folder in self.projects:
            if not folder.startswith(("/", "~/")) or "\0" in folder:
                raise ValueError(f"projects: {folder!r} must start with / or ~/")
        for name in self.profiles:
            if name in BUILT_IN_PROFILES or not re.fullmatch(r"\w[\w-]{0,39}", name):
                raise ValueError(f"profiles: {name!r} must be a new name of up to 40 letters, digits and dashes")
        for scope in self._scopes:
            if scope.profile is not None:
                self.profile_named(scope.profile)
            if scope.temporary:
                self.profile_named(scope.temporary.profile)

    @property
    def _scopes(self) -> list[Scope]:
        return [self, *self.projects.values(), *self.sessions.values()]

    @property
    def all_profiles(self) -> dict[str, Profile]:
        return BUILT_IN_PROFILES | self.profiles

    def profile_named(self, name: str) -> Profile:
        if name not in self.all_profiles:
            raise ValueError(f"there is no profile {name!r}; there are {', '.join(self.all_profiles)}")
        return self.all_profiles[name]

    @property
    def expires_at(self) -> float | None:
        """When a temporary profile of any scope ends, in Unix time.

        Ask a result of `resolve`, which gives the next one. Settings as written give the first, even if it has passed.
        """
        return self.next_expiry or min(self.expiries, default=None)

    @property
    def expiries(self) -> list[float]:
        return [scope.temporary.until.timestamp() for scope in self._scopes if scope.temporary]

    @property
    def rules(self) -> Rules:
        """Complete only in a result of `resolve`."""
        return Rules(
            permissions=self.permissions,
            danger_patterns=self.danger_patterns,
            allow=self.allow,
            ask=self.ask,
            deny=self.deny,
            also_approve=self.also_approve,
            fault=self.fault,
            refuse_after=seconds(self.refuse_after) if self.refuse_after and self.refuse_after != NEVER else None,
            inbox_wait=seconds(self.watch.inbox_wait),
        )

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

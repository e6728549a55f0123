"""The one place that works out which settings hold for an agent."""

import os
from functools import reduce

from msgspec.structs import asdict, replace

from sentinel.shared.errors import SentinelError
from sentinel.shared.policy.model import DEFAULT_VERDICTS
from sentinel.shared.policy.place import is_within
from sentinel.shared.settings import project_file
from sentinel.shared.settings.model import Layer, Load, Project, Scope, Settings, Temporary


def resolve(
    settings: Settings, *, project: str | None = None, session: str | None = None, any_session: bool = False, now: float
) -> Settings:
    """Layers defaults, profile, user, project and session. Never raises.

    `project` is the root of the agent's project, and `now` is Unix time. The result has no scopes left.
    With `any_session`, the agent may be in any session, so whatever one of them tightens holds.
    """
    projects = _projects_around(settings, project) if project else []
    sessions = [settings.sessions[session]] if session in settings.sessions else []
    name, temporary = _chosen_profile([settings, *projects, *sessions], now)
    policy = reduce(_stacked, [settings.profile_named(name), settings, *projects])
    fault = ""
    try:
        if project and (own := project_file.read(project)):
            is_trusted = own.digest in trusted_digests(settings, project)
            policy = _stacked(policy, own.layer if is_trusted else tightening(own.layer, policy))
    except SentinelError as error:
        fault = str(error)
    policy = reduce(_stacked, sessions, policy)
    for scope in settings.sessions.values() if any_session else ():
        layer = _stacked(settings.profile_named(_chosen_profile([scope], now)[0]), scope)
        policy = _stacked(policy, tightening(layer, policy))
    chosen = {"profile": name, "temporary": temporary, "load": _load(settings, now), "fault": fault}
    next_expiry = min((expiry for expiry in settings.expiries if expiry > now), default=None)
    return replace(settings, **asdict(policy), **chosen, next_expiry=next_expiry, projects={}, sessions={})


def folder_of(key: str) -> str:
    """The folder that a key of `projects` stands for."""
    return os.path.realpath(os.path.expanduser(key))


def trusted_digests(settings: Settings, project: str) -> list[str]:
    return [scope.trusted for key, scope in settings.projects.items() if folder_of(key) == folder_of(project)]


def tightening(layer: Layer, below: Layer) -> Layer:
    """The part of `layer` that loosens nothing."""
    before = DEFAULT_VERDICTS | below.permissions
    stricter = {name: now for name, now in layer.permissions.items() if now.strictness >= before[name].strictness}
    return Layer(permissions=stricter, ask=layer.ask, deny=layer.deny, danger_patterns=layer.danger_patterns)


def _projects_around(settings: Settings, project: str) -> list[Project]:
    """The widest first."""
    keys = [key for key in settings.projects if is_within(folder_of(project), folder_of(key))]
    return [settings.projects[key] for key in sorted(keys, key=lambda key: len(folder_of(key)))]


def _chosen_profile(scopes: list[Scope], now: float) -> tuple[str, Temporary | None]:
    for scope in reversed(scopes):
        if scope.temporary and now < scope.temporary.until.timestamp():
            return scope.temporary.profile, scope.temporary
        if scope.profile:
            return scope.profile, None
    return "normal", None


def _load(settings: Settings, now: float) -> Load:
    """The ceilings are the machine's, so a profile that only a project or a session chose has no say in them."""
    profile = settings.profile_named(_chosen_profile([settings], now)[0])
    own = asdict(settings.load).items()
    return replace(profile.load, **{k: v for k, v in own if k in settings.pinned or v != getattr(Load(), k)})


def _stacked(below: Layer, above: Layer) -> Layer:
    """A value replaces the one below it. Lists add up, so that no scope can drop another's deny rule."""
    return Layer(
        permissions=below.permissions | above.permissions,
        allow=tuple(dict.fromkeys(below.allow + above.allow)),
        ask=tuple(dict.fromkeys(below.ask + above.ask)),
        deny=tuple(dict.fromkeys(below.deny + above.deny)),
        danger_patterns=tuple(dict.fromkeys(below.danger_patterns + above.danger_patterns)),
        also_approve=tuple(dict.fromkeys(below.also_approve + above.also_approve)),
        refuse_after=above.refuse_after or below.refuse_after,
    )

"""Describes, compares and captures profiles."""

from typing import Any

import msgspec

from sentinel.shared.policy.model import DEFAULT_VERDICTS
from sentinel.shared.settings.model import NEVER, Layer, Profile, Settings

_LISTS = ("allow", "ask", "deny", "danger_patterns", "also_approve")


def described(source: Profile | Settings) -> dict[str, str]:
    """Each setting that a profile can hold, by its key."""
    return {
        **{f"load.{key}": f"{value:g}" for key, value in msgspec.structs.asdict(source.load).items()},
        **{f"permissions.{name}": verdict for name, verdict in (DEFAULT_VERDICTS | source.permissions).items()},
        **{key: ", ".join(map(str, getattr(source, key))) or "none" for key in _LISTS},
        "refuse_after": source.refuse_after or NEVER,
    }


def differences(one: Profile | Settings, other: Profile | Settings) -> list[tuple[str, str, str]]:
    others = described(other)
    return [(key, value, others[key]) for key, value in described(one).items() if value != others[key]]


def summary(profile: Profile) -> str:
    """How it differs from the defaults."""
    keys_with: dict[str, list[str]] = {}
    for key, _, value in differences(Profile(), profile):
        if key.startswith("permissions."):
            keys_with.setdefault(value, []).append(key.removeprefix("permissions."))
        else:
            keys_with[key] = [value]
    return "; ".join(f"{label} {', '.join(values)}" for label, values in keys_with.items()) or "the defaults"


def captured(resolved: Settings) -> dict[str, Any]:
    """The settings that hold, as a profile in the file."""
    keys = ("load", *Layer.__struct_fields__)
    changed = {key: getattr(resolved, key) for key in keys if getattr(resolved, key) != getattr(Profile(), key)}
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(changed))
    return fields


def loosened_by(layer: Layer, below: Settings) -> list[tuple[str, str]]:
    """What a project's file adds once it is trusted, as keys and values."""
    before = DEFAULT_VERDICTS | below.permissions
    looser = {name: now for name, now in layer.permissions.items() if now.strictness < before[name].strictness}
    return [
        *((f"permissions.{name}", f"{before[name]} -> {now}") for name, now in looser.items()),
        *(("allow", str(rule)) for rule in layer.allow),
        *(("also_approve", leeway) for leeway in layer.also_approve),
        *([("refuse_after", layer.refuse_after)] if layer.refuse_after else []),
    ]

"""Reads whether Codex will run a hook. Only the person can grant the trust that it needs, in Codex itself."""

import hashlib
import os
import re
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from sentinel.shared.agents.codex.rules import config_folder
from sentinel.shared.agents.hook_model import Entry
from sentinel.shared.agents.model import Context


class _State(Struct):
    enabled: bool = True
    trusted_hash: str = ""


class _Hooks(Struct):
    state: dict[str, _State] = {}


class _Features(Struct):
    hooks: bool = True


class _Config(Struct):
    hooks: _Hooks = msgspec.field(default_factory=_Hooks)
    features: _Features = msgspec.field(default_factory=_Features)


def hooks_file(context: Context) -> str:
    return f"{config_folder(context)}/hooks.json"


def hook_obstacle(context: Context, entries: list[Entry]) -> str | None:
    path = Path(config_folder(context), "config.toml")
    config = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}, _Config)
    if not config.features.hooks:
        return f"all hooks are turned off; remove `hooks = false` from [features] in {path}"
    # Codex resolves the links in CODEX_HOME, but not in the default folder.
    files = hooks_file(context), f"{os.path.realpath(path.parent)}/hooks.json"
    for entry in entries:
        event = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", entry.event).lower()
        keys = [":".join(map(str, (file, event, *entry.position))) for file in files]
        states = [config.hooks.state[key] for key in keys if key in config.hooks.state]
        if not all(state.enabled for state in states):
            return f"the {entry.event} hook is turned off; turn it on under /hooks in Codex"
        if _digest(event, entry) not in (state.trusted_hash for state in states):
            return "Codex runs a hook only once you trust it; start Codex, and trust them at `Hooks need review`"
    return None


def _digest(event: str, entry: Entry) -> str:
    identity = {"event_name": event, "hooks": [{"async": False} | entry.handler]}
    matcher = {} if entry.matcher is None else {"matcher": entry.matcher}
    return "sha256:" + hashlib.sha256(msgspec.json.encode(identity | matcher, order="sorted")).hexdigest()

"""An agent's hooks file, with and without Sentinel's entries. Pure."""

import copy
import json
import re
import shlex
from typing import Any

from sentinel.shared.agents.description import Description
from sentinel.shared.agents.hook_model import EVENTS, Entry

Document = dict[str, Any]

TIMEOUT = 86_400
"""A hook is held for as long as its call waits for the person, and an agent goes on without one that times out."""

_OURS = re.compile(r"client/hook/relay\.py\b")


def command(description: Description, python: str, relay: str) -> str:
    """An agent reads a missing program as a refusal, so with Sentinel deleted this must end quietly."""
    python, relay = shlex.quote(python), shlex.quote(relay)
    run = f'exec {python} -IS {relay} {description.name} "{description.hook_pid}"'
    script = f"test -f {relay} && test -x {python} || exit 0; {run}"
    return f"exec sh -c {shlex.quote(script)}" if description.hook_in_login_shell else script


def parse(data: bytes) -> Document:
    """Raises ValueError for anything that could not be written back whole."""
    document = json.loads(data, object_pairs_hook=_without_repeats) if data.strip(b"\xef\xbb\xbf \t\r\n") else {}
    hooks = document.get("hooks") or {} if isinstance(document, dict) else None
    if not isinstance(hooks, dict):
        raise ValueError("it is not a JSON object whose `hooks` is an object")
    for event in EVENTS.values():
        groups = hooks.get(event, [])
        if not (_is_list_of_objects(groups) and all(_is_list_of_objects(group.get("hooks", [])) for group in groups)):
            raise ValueError(f"hooks.{event} is not a list of hook groups")
    result: Document = document
    return result


def encode(document: Document) -> bytes:
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def our_entries(document: Document) -> list[Entry]:
    return [
        Entry(event=event, position=(at, index), matcher=group.get("matcher"), handler=handler)
        for event in EVENTS.values()
        for at, group in enumerate((document.get("hooks") or {}).get(event, []))
        for index, handler in enumerate(group.get("hooks", []))
        if _OURS.search(str(handler.get("command")))
    ]


def with_hooks(document: Document, line: str) -> Document:
    """An entry from an earlier install is replaced where it stands, since Codex trusts other hooks by position."""
    document = copy.deepcopy(document)
    handler = {"type": "command", "command": line, "timeout": TIMEOUT}
    present = our_entries(document)
    for entry in present:
        entry.handler.clear()
        entry.handler.update(handler)
    hooks = document["hooks"] = document.get("hooks") or {}
    for event in EVENTS.values():
        if not any(entry.event == event and not entry.matcher for entry in present):
            hooks.setdefault(event, []).append({"hooks": [dict(handler)]})
    return document


def without_hooks(document: Document) -> Document:
    document = copy.deepcopy(document)
    for entry in reversed(our_entries(document)):
        groups, (at, index) = document["hooks"][entry.event], entry.position
        del groups[at]["hooks"][index]
        if not groups[at]["hooks"]:
            del groups[at]
        if not groups:
            del document["hooks"][entry.event]
        if not document["hooks"]:
            del document["hooks"]
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise ValueError(f"the key {max(keys, key=keys.count)!r} is repeated")
    return dict(pairs)


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)

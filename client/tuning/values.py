"""Turns what the person types after `sentinel set` into an edit."""

import re

import msgspec

from sentinel.client.tuning.document import Document, Keys
from sentinel.shared.policy.model import RULE_KINDS, Rule
from sentinel.shared.settings import file

_RULE_LISTS = ("allow", "ask", "deny")
_LISTS = (*_RULE_LISTS, "danger_patterns", "also_approve", "patterns")


def is_list(keys: Keys) -> bool:
    return keys[-1] in _LISTS


def assign(document: Document, keys: Keys, text: str) -> None:
    """A list gets one more item, and a section more keys: replacing either could drop a denial."""
    if is_list(keys):
        document.append(keys, _item(keys[-1], text))
    else:
        _merge(document, keys, file.parse(text) if text.strip() else text)


def unset(document: Document, keys: Keys, text: str | None) -> None:
    """With `text`, only that item of a list."""
    present = document.get(keys)
    if present is None:
        raise ValueError(f"{'.'.join(keys)} is not set")
    if text is None:
        document.remove(keys)
        return
    items = [_spelled_out(item) for item in present] if isinstance(present, list) else []
    if (wanted := _spelled_out(_item(keys[-1], text))) not in items:
        raise ValueError(f"{'.'.join(keys)} has no item {text!r}")
    document.discard(keys, items.index(wanted))


def written(rule: Rule) -> object:
    """A rule as the file holds it."""
    return msgspec.to_builtins(rule)


def _merge(document: Document, keys: Keys, value: object) -> None:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            _merge(document, [*keys, str(key)], inner)
    elif isinstance(value, list) and is_list(keys):
        for item in value:
            document.append(keys, item)
    elif value is None or value == {}:
        raise ValueError(f"{'.'.join(keys)} needs a value; --unset brings back the default")
    else:
        document.put(keys, value)


def _item(key: str, text: str) -> object:
    """Taken as typed, since YAML would misread most patterns."""
    if key not in _RULE_LISTS:
        return text
    if text.startswith(("{", "[")):
        return file.parse(text)
    if labelled := re.fullmatch(r"(?s)(\w+): +(.*)|(" + "|".join(RULE_KINDS) + "):(.*)", text):
        return {labelled[1] or labelled[3]: labelled[2] or labelled[4] or ""}
    return {"command": text}


def _spelled_out(item: object) -> object:
    return {"command": item} if isinstance(item, str) else item

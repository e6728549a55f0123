"""Compares a parsed file with the model, to name a wrong key by its full path and to offer the nearest right one."""

import difflib
import reprlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect

from sentinel.shared.policy.model import Rule
from sentinel.shared.settings.model import DERIVED_KEYS, Layer

_type_info = cache(inspect.type_info)


def checked(document: object, model: type[Layer]) -> dict[str, Any]:
    """The document without the keys that have no value, and with shorthands spelled out."""
    kind = _type_info(model)
    result: dict[str, Any] = _checked(document, kind, "", (kind, ""))
    return result


def _checked(value: Any, kind: inspect.Type, key: str, scope: tuple[inspect.Type, str]) -> Any:
    """`scope` is the nearest scope or rule around the value, with its key."""
    match kind := _required(kind):
        case inspect.EnumType(cls=members):
            choices = [str(member.value) for member in members]
            if value not in choices:
                raise ValueError(f"{key}: {reprlib.repr(value)} is not one of {', '.join(choices)}")
        case inspect.FloatType() | inspect.IntType() if type(value) not in (int, float):
            raise ValueError(f"{key}: {reprlib.repr(value)} is not a plain number")
        case inspect.VarTupleType(item_type=item):
            if not isinstance(value, list):
                raise ValueError(f"{key} must be a list, with `- ` before each item")
            return [_checked(inner, item, f"{key}[{at}]", scope) for at, inner in enumerate(value)]
        case inspect.DictType(key_type=inspect.StrType(), value_type=inspect.StructType() as section):
            return _named_sections(value, section, key)
        case inspect.StructType(cls=model) if model is Rule:
            return _section({"command": value} if isinstance(value, str) else value, kind, key, (kind, f"{key}."))
    return _section(value, kind, key, scope) if _keys(kind) else value


def _section(value: Any, kind: inspect.Type, key: str, scope: tuple[inspect.Type, str]) -> dict[str, Any]:
    known = _keys(kind)
    if not isinstance(value, dict):
        raise ValueError(f"{key or 'the file'} must hold `key: value` lines, such as `{next(iter(known))}: ...`")
    section = {}
    for name, inner in value.items():
        inner_key = f"{key}.{name}" if key else str(name)
        if name not in known:
            raise ValueError(f"unknown key {inner_key!r}; the nearest valid key is {_nearest(inner_key, *scope)!r}")
        if inner is None and isinstance(known[name], inspect.EnumType):
            raise ValueError(f"{inner_key} has no value; give one, or remove the line")
        if inner is not None:
            section[name] = _checked(inner, known[name], inner_key, scope)
    return section


def _named_sections(value: Any, kind: inspect.StructType, key: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{key} must hold names, each with its own settings below it")
    sections = {}
    for name, inner in value.items():
        # tmux's default names for sessions are numbers.
        if type(name) not in (str, int) or str(name) in sections:
            raise ValueError(f"{key}: the name {name!r} is repeated, or needs quotes")
        inner_key = f"{key}.{name}"
        sections[str(name)] = _section({} if inner is None else inner, kind, inner_key, (kind, f"{inner_key}."))
        # Converted here as well, since msgspec's own messages leave the name out.
        try:
            msgspec.convert(sections[str(name)], kind.cls)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `$")
            raise ValueError(f"{inner_key}{place.rstrip('`')}: {problem}") from None
    return sections


def _required(kind: inspect.Type) -> inspect.Type:
    return kind.types[0] if isinstance(kind, inspect.UnionType) and kind.includes_none else kind


def _keys(kind: inspect.Type) -> dict[str, inspect.Type]:
    match _required(kind):
        case inspect.StructType(fields=fields):
            return {field.name: field.type for field in fields if field.name not in DERIVED_KEYS}
        case inspect.DictType(key_type=inspect.EnumType(cls=names), value_type=value_type):
            return {name.value: value_type for name in names}
    return {}


def _all_keys(kind: inspect.Type, prefix: str = "") -> Iterator[str]:
    for name, inner in _keys(kind).items():
        yield prefix + name
        yield from _all_keys(inner, f"{prefix}{name}.")


def _nearest(key: str, kind: inspect.Type, prefix: str) -> str:
    key, valid = key.removeprefix(prefix), list(_all_keys(kind))
    # A right name in the wrong section, as lost indentation gives, beats any likeness of spelling.
    misplaced = [other for other in valid if other.rpartition(".")[2] == key.rpartition(".")[2]]
    return prefix + (misplaced or difflib.get_close_matches(key.lower(), valid, n=1, cutoff=0))[0]

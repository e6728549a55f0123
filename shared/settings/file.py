"""Reads the settings file, and says exactly what is wrong with a bad one."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from sentinel.shared import home
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.settings.model import Settings

MAX_BYTES = 1 << 20


def load(path: Path | None = None) -> Settings:
    """A missing file means the defaults."""
    path = path or home.settings_file()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("the file is larger than 1 MB")
        return msgspec.convert(_checked(_parse(path.read_bytes()), inspect.type_info(Settings), ""), Settings)
    except FileNotFoundError:
        return Settings()
    except OSError as error:
        raise SentinelError(describe(error)) from None
    except MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}:" if error.problem_mark else ""
        raise SentinelError(f"{path}:{line} {' '.join(str(error.problem).split())}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        # msgspec ends its messages with the key, which reads better in front.
        problem = re.sub(r"^(.*) - at `\$\.(.*)`$", r"\2: \1", describe(error))
        raise SentinelError(f"{path}: {problem}") from None


def _parse(data: bytes) -> object:
    yaml = YAML(typ="safe", pure=True)
    yaml.version = (1, 1)  # where `yes` and `off` are booleans, as people expect
    document = yaml.load(data)
    return {} if document is None else document


def _checked(value: Any, kind: inspect.Type, key: str) -> Any:
    """Drops the keys that have no value, and refuses a name that is not known."""
    if isinstance(kind, inspect.EnumType):
        choices = [str(member.value) for member in kind.cls]
        if value not in choices:
            raise ValueError(f"{key}: {value!r} is not one of {', '.join(choices)}")
    known = _keys(kind)
    if not known:
        return value
    if not isinstance(value, dict):
        raise ValueError(f"{key or 'the file'} must hold `key: value` lines, such as `{next(iter(known))}: ...`")
    checked = {}
    for name, inner in value.items():
        inner_key = f"{key}.{name}" if key else str(name)
        if name not in known:
            raise ValueError(f"unknown key {inner_key!r}; the nearest valid key is {_nearest(inner_key)!r}")
        if inner is not None:
            checked[name] = _checked(inner, known[name], inner_key)
    return checked


def _keys(kind: inspect.Type) -> dict[str, inspect.Type]:
    match kind:
        case inspect.StructType(fields=fields):
            return {field.name: field.type for field in fields}
        case inspect.DictType(key_type=inspect.EnumType(cls=names), value_type=value_type):
            return {name.value: value_type for name in names}
    return {}


def _all_keys(kind: inspect.Type, prefix: str = "") -> Iterator[str]:
    for name, inner in _keys(kind).items():
        yield prefix + name
        yield from _all_keys(inner, f"{prefix}{name}.")


def _nearest(key: str) -> str:
    valid = list(_all_keys(inspect.type_info(Settings)))
    # A right name in the wrong section, as lost indentation gives, beats any likeness of spelling.
    misplaced = [other for other in valid if other.rpartition(".")[2] == key.rpartition(".")[2]]
    return (misplaced or difflib.get_close_matches(key.lower(), valid, n=1, cutoff=0))[0]

"""Reads a settings file, and says exactly what is wrong with a bad one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.tokens import AliasToken

from sentinel.shared import home
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.settings import schema
from sentinel.shared.settings.model import Layer, Load, Settings

MAX_BYTES = 1 << 20
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")


def load(path: Path | None = None) -> Settings:
    """A missing file means the defaults."""
    path = path or home.settings_file()
    with explained(path):
        return decode(read(path))


def read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("the file is larger than 1 MB")
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def decode(data: bytes) -> Settings:
    document = schema.checked(parse(data), Settings)
    pinned = [key for key, value in document.get("load", {}).items() if value == getattr(Load(), key)]
    return msgspec.convert(document | {"pinned": pinned}, Settings)


def decode_layer(data: bytes) -> Layer:
    """A project's own file, which anybody may have written."""
    # A few lines of aliases can stand for more data than fits in memory.
    if any(isinstance(token, AliasToken) for token in _yaml().scan(data)):
        raise ValueError("a project's file cannot use YAML aliases; quote a value that starts with *")
    return msgspec.convert(schema.checked(parse(data), Layer), Layer)


def parse(data: bytes | str) -> Any:
    document = _yaml().load(data)
    return {} if document is None else document


class _Resolver(VersionedResolver):
    """Reads YAML 1.1, where `yes` and `off` are booleans as people expect. The usual switch is undone by a `---`."""

    @property
    def processing_version(self) -> tuple[int, int]:
        return 1, 1

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """A name such as `007` or `1:30` stays as written, where YAML 1.1 would make it another number."""
        tag = super().resolve(kind, value, implicit)
        is_odd_number = str(tag).endswith((":int", ":float")) and not _PLAIN_NUMBER.fullmatch(value)
        return self.DEFAULT_SCALAR_TAG if is_odd_number else tag


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver = _Resolver
    return yaml


@contextmanager
def explained(source: Path | str) -> Iterator[None]:
    """Turns whatever is wrong with some settings into one line."""
    try:
        yield
    except OSError as error:
        raise SentinelError(describe(error)) from None
    except MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}:" if error.problem_mark else ""
        raise SentinelError(f"{source}:{line} {_printable(str(error.problem))}") from None
    # The parser raises the last three for odd tags, keys and version lines.
    except (YAMLError, ValueError, RecursionError, TypeError, KeyError, AssertionError) as error:
        # msgspec ends its messages with the key, which reads better in front.
        problem = re.sub(r"^(.*) - at `\$\.(.*)`$", r"\2: \1", describe(error))
        raise SentinelError(f"{source}: {_printable(problem)}") from None


def _printable(problem: str) -> str:
    """It may quote a project's file, which anybody may have written."""
    return "".join(char if char.isprintable() else "?" for char in " ".join(problem.split()))

"""Keeps what was parsed from an agent's file until that file changes."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import msgspec
import psutil

# SyntaxError comes from Python's parser, which reads Starlark, and OverflowError from a wild escape in a script.
UNREADABLE = (OSError, ValueError, SyntaxError, OverflowError, RecursionError, msgspec.DecodeError, psutil.Error)

_Parsed = TypeVar("_Parsed")


def parsed_file(path: str, parse: Callable[[bytes], _Parsed]) -> _Parsed:
    status = os.stat(path)
    return cast(_Parsed, _parsed(path, parse, (status.st_ino, status.st_size, status.st_ctime_ns)))


@functools.lru_cache(maxsize=32)
def _parsed(path: str, parse: Callable[[bytes], object], _version: tuple[int, ...]) -> object:
    return parse(Path(path).read_bytes())

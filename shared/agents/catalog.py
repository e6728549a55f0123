"""The agents that Sentinel knows, and which of them a process is."""

import functools
import os
import re
from pathlib import Path

from sentinel.shared.agents.description import Description, Process, parse_description

_SHELL = re.compile(r"-?(?:(?:ba|da|z|k|mk|a|c|tc|fi)?sh|busybox|env|nu)")
_INTERPRETER = re.compile(r"(?:node|nodejs|bun|deno|python|pypy)[\d.]*", re.IGNORECASE)
_INLINE_CODE = {"-c", "-e", "-m", "-p", "--eval", "--print"}
_TAKES_VALUE = {"-r", "--require", "--import", "--loader", "--preload", "-W", "-X"}
_EXTENSION = re.compile(r"\.(?:[cm]?js|py|exe)$")


@functools.cache
def descriptions() -> dict[str, Description]:
    files = sorted(Path(__file__).parent.glob("*/description.toml"))
    found = (parse_description(file.read_text(encoding="utf-8")) for file in files)
    return {description.name: description for description in found}


def recognise(name: str, argv: list[str]) -> Description | None:
    """The agent that this process is, if it is an interactive run of one."""
    found = _invocation(name, argv)
    return found[0] if found and not is_headless(found[0].process, found[1]) else None


def identify(name: str, argv: list[str]) -> Description | None:
    """The agent that this process is, be it an interactive run, a headless one or a daemon."""
    found = _invocation(name, argv)
    return found[0] if found else None


def _invocation(name: str, argv: list[str]) -> tuple[Description, list[str]] | None:
    """The agent, and the arguments that it was given."""
    if not argv or _SHELL.fullmatch(_program(argv[0])):
        return None
    # An interpreter's own name says nothing, unless it was started under the agent's.
    start = _script_index(argv) if _INTERPRETER.fullmatch(_program(argv[0])) else 0
    if start is None:
        return None
    names = {_program(argv[start])} if start else {_program(argv[0]), _program(name)}
    for description in descriptions().values():
        process = description.process
        if names.intersection(process.names) or argv[start].endswith(process.scripts):
            return description, argv[start + 1 :]
    return None


def _program(path: str) -> str:
    return _EXTENSION.sub("", os.path.basename(path))


def _script_index(argv: list[str]) -> int | None:
    for index, argument in enumerate(argv[1:], 1):
        if argument in _INLINE_CODE:
            return None
        if not (argument.startswith("-") or argument == "run" or argv[index - 1] in _TAKES_VALUE):
            return index
    return None


def is_headless(process: Process, arguments: list[str]) -> bool:
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if argument == "--":
            break
        clustered = re.fullmatch(r"-[A-Za-z]+", argument) and argument[:2] not in process.takes_value
        words = [f"-{letter}" for letter in argument[1:]] if clustered else [argument.partition("=")[0]]
        if previous not in process.takes_value and any(word in process.headless for word in words):
            return True
    return False

"""How the text of a rule is read, whatever its verdict."""

import os
import re
import shlex
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import re2

from sentinel.shared.policy.model import Place
from sentinel.shared.policy.place import ancestry


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern.encode(), options)


@lru_cache(maxsize=1024)
def rule_words(command: str, home: str) -> list[str]:
    return [home + word[1:] if word == "~" or word.startswith("~/") else word for word in shlex.split(command)]


def rule_path(path: str, place: Place) -> str:
    """An absolute glob, with links left as they are."""
    if path == "~" or path.startswith("~/"):
        return os.path.normpath(escaped(place.home) + path[1:])
    return os.path.normpath(os.path.join(escaped(place.project or place.cwd), path))


def escaped(text: str) -> str:
    """The glob that matches only this text."""
    return re.sub(r"([*?\[])", r"[\1]", text)


def is_below(path: str, glob: str) -> bool:
    """Whether the glob matches this absolute path, or a folder that holds it."""
    return glob == "/" or any(fnmatchcase(folder, glob) for folder in ancestry(path))


def is_tool_name(text: str) -> bool:
    """Not so for the title that a dialog may show instead."""
    return bool(re.fullmatch(r"[\w-]+(?:__|\.)[\w.-]+", text))


def is_tool(name: str, glob: str) -> bool:
    """`github` stands for all of that server's tools. Codex's dialog joins server and tool with a dot."""
    name, glob = (text.removeprefix("mcp__") for text in (name, glob))
    name, glob = (text if "__" in text else text.replace(".", "__", 1) for text in (name, glob))
    return fnmatchcase(name, glob) or fnmatchcase(name.partition("__")[0], glob)

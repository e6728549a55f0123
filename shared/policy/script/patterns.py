"""Brace expansion and globs.

They act on a word in which the characters that are unquoted, and so special, have been swapped for
lone surrogates, which no parsed command contains.
"""

import os
import re
from fnmatch import fnmatchcase

from sentinel.shared.policy.inquiry import Inquiry
from sentinel.shared.policy.paths.access import Position
from sentinel.shared.policy.values import ANY, NAME, is_known

OPEN, COMMA, CLOSE, TILDE, STAR, QUESTION, BRACKET = _MARKS = [chr(0xD800 + offset) for offset in range(7)]
MARK_ALL = str.maketrans("{,}~*?[", "".join(_MARKS))
MARK_GLOBS = str.maketrans("*?[", STAR + QUESTION + BRACKET)
UNMARK = str.maketrans("".join(_MARKS), "{,}~*?[")

_INNERMOST_BRACES = re.compile(f"{OPEN}([^{OPEN}{CLOSE}]*){CLOSE}")
_NUMBER_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})(\.\.-?\d+)?")
_WILDCARD = re.compile(f"[{STAR}{QUESTION}{BRACKET}]")
_MAX_RANGE = 16
_MAX_PATTERN = 1024


def expand_braces(word: str, inquiry: Inquiry) -> list[str]:
    done, pending = [], [word]
    while pending:
        word = pending.pop()
        if braces := _INNERMOST_BRACES.search(word):
            choices = _choices(braces[1])
            inquiry.spend(len(choices) * (1 + len(word) // 1000))
            pending += [word[: braces.start()] + choice + word[braces.end() :] for choice in reversed(choices)]
        else:
            done.append(word)
    return done


def _choices(inside: str) -> list[str]:
    if COMMA in inside:
        return inside.split(COMMA)
    if bounds := _NUMBER_RANGE.fullmatch(inside):
        first, last = int(bounds[1]), int(bounds[2])
        is_simple = 0 <= last - first < _MAX_RANGE and not bounds[3] and f"{first}..{last}" == inside
        return [str(number) for number in range(first, last + 1)] if is_simple else [NAME]
    return [ANY if ".." in inside else "{" + inside + "}"]


def expand_glob(word: str, position: Position, inquiry: Inquiry) -> list[str]:
    """The pattern itself, which stands for files that are yet to appear, then the files that match now."""
    pattern = word.translate(UNMARK)
    if not _WILDCARD.search(word) or not is_known(word):
        return [pattern]
    if len(pattern) > _MAX_PATTERN:
        return [ANY]
    prefixes = [""]
    for component in word.split("/"):
        plain = component.translate(UNMARK)
        if _WILDCARD.search(component):
            prefixes = [f"{prefix}{name}/" for prefix in prefixes for name in _matches(prefix, plain, position)]
            inquiry.spend(1 + len(prefixes))
        else:
            prefixes = [f"{prefix}{plain}/" for prefix in prefixes]
    paths = (prefix[:-1] for prefix in prefixes)
    return [pattern, *(path for path in paths if path != pattern and any(map(os.path.lexists, position.join(path))))]


def _matches(prefix: str, pattern: str, position: Position) -> list[str]:
    folders = [folder for folder in position.join(prefix) if os.path.isdir(folder) and os.access(folder, os.R_OK)]
    names = {name for folder in folders for name in os.listdir(folder) if pattern[0] == "." or name[0] != "."}
    # fnmatch knows neither `[^a]` nor `[[:alpha:]]`, so a bracket is taken to match any character.
    pattern = re.sub(r"\[[!^]?\]?(?>(?:\[:\w+:\]|[^\]])*)\]", "?", pattern)
    return sorted(name for name in names if fnmatchcase(name, pattern))

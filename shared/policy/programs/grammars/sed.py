"""sed: its scripts can write files, read them and run commands."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import ANY, NAME

_BETWEEN = re.compile(r"[\s;{}!,]*+")
_LINE_ADDRESS = re.compile(rf"[\d$~+{NAME}]+")
_PLAIN_COMMAND = re.compile(r"[dDgGhHnNpPxzF=]|[lqQ] *\d*|[:btT][ \t]*[\w.-]*|#.*|[aic](?>(?:\\\n|\\.|[^\n\\])*)\\?")
_FILE_COMMAND = re.compile(r"([rRwW])[ \t]*(.*)")
_BRACKETS = re.compile(r"\[\^?\]?(?>(?:\[:\w+:\]|[^\]\n])*)\]")
_SUBSTITUTION_FLAGS = re.compile(r"[gpiImM\d \t]*")


def sed(call: Invocation, parsed: Arguments) -> None:
    scripts, files = parsed.values("-e --expression"), parsed.operands
    in_place = any(name in ("-i", "-I", "--in-place") for name, _ in parsed.options)
    # On macOS the backup suffix is a word of its own.
    if in_place and files[:1] == [""]:
        files = files[1:]
    if not scripts and not parsed.has("-f --file"):
        scripts, files = files[:1], files[1:]
    call.report(Category.EDIT if in_place else Category.READ)
    call.touch(Access.WRITE if in_place else Access.READ, *files)
    # A suffix with a slash puts the backup in another folder.
    moves_backup = any("/" in suffix or "*" in suffix for suffix in parsed.values("-i -I --in-place"))
    if moves_backup or not _follow("\n".join(scripts), call):
        call.report(Category.UNKNOWN, "script")


def _follow(script: str, call: Invocation) -> bool:
    """Reports the files that the script names. False if it runs a command, or is not understood."""
    at: int | None = None if ANY in script else 0
    while at is not None:
        at = _skip(_BETWEEN, script, at)
        if at == len(script):
            return True
        character = script[at]
        if simple := _LINE_ADDRESS.match(script, at) or _PLAIN_COMMAND.match(script, at):
            at = simple.end()
        elif file := _FILE_COMMAND.match(script, at):
            writes = file[1] in "wW"
            call.report(Category.EDIT if writes else Category.READ)
            call.touch(Access.WRITE if writes else Access.READ, file[2])
            at = file.end()
        elif character in "/\\":
            at = _past_field(script, at + (character == "\\"), is_pattern=True)
            at = at and at + len(script[at : at + 2]) - len(script[at : at + 2].lstrip("IM"))
        elif character in "sy":
            middle = _past_field(script, at + 1, is_pattern=character == "s")
            at = middle and _past_field(script, middle - 1, is_pattern=False)
            # A `w` flag is then read as the command of that name, and an `e` is not understood.
            at = at and _skip(_SUBSTITUTION_FLAGS, script, at)
        else:
            return False
    return False


def _skip(pattern: re.Pattern[str], script: str, at: int) -> int:
    match = pattern.match(script, at)
    return match.end() if match else at


def _past_field(script: str, at: int, *, is_pattern: bool) -> int | None:
    """The position after the delimiter that closes the field opened at `at`."""
    delimiter = script[at : at + 1]
    at += 1
    while at < len(script):
        if script[at] == delimiter:
            return at + 1
        if is_pattern and script[at] == "[":
            brackets = _BRACKETS.match(script, at)
            if not brackets:
                return None
            at = brackets.end()
        else:
            at += 2 if script[at] == "\\" else 1
    return None

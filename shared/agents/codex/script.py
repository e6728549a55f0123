"""Takes the calls out of the JavaScript through which Codex's models use their tools, without running it."""

import re
from typing import NamedTuple

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\$]|\\.|\$(?!\{))*`"""
_VALUE = rf"{_STRING}|[\d._]+|true|false|null|\[(?>(?:\s*(?:{_STRING})\s*,?)*)\s*\]"
_FIELD = rf"""\s*["']?(\w+)["']?\s*:\s*({_VALUE})\s*(?:,|(?=\}}))"""
_COMMAND = re.compile(rf"\btools\.exec_command\(\s*(\{{(?>(?:{_FIELD})*)\s*\}})\s*,?\s*\)", re.DOTALL)
_PATCH = re.compile(rf"\btools\.apply_patch\(\s*(?:({_STRING})|(\w+))\s*,?\s*\)", re.DOTALL)
_CONSTANT = re.compile(rf"\bconst\s+(\w+)\s*=\s*({_STRING})\s*;", re.DOTALL)
_INDIRECT = re.compile(r"exec_command|apply_patch|\btools\b(?!\.\w+\()|\b(?:eval|Function|globalThis|this)\b|\\u")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-7]{1,3})|(.))", re.DOTALL)
_SHORT_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}


class Script(NamedTuple):
    commands: list[dict[str, str]]
    """The arguments of each shell call that are strings."""
    patches: list[str]
    complete: bool
    """False if it may make a call that is not listed, such as one whose arguments it computes."""


def read_script(source: str) -> Script:
    commands = [
        {name: _text(value) for name, value in re.findall(_FIELD, call[1], re.DOTALL) if value[0] in "\"'`"}
        for call in _COMMAND.finditer(source)
    ]
    rest = _COMMAND.sub(";", source)
    constants = _CONSTANT.findall(rest)
    patches: list[str] = []
    complete = True
    for literal, variable in _PATCH.findall(rest):
        values = [literal] if literal else [value for name, value in constants if name == variable]
        patches += map(_text, values)
        complete = complete and bool(values)
    rest = _PATCH.sub(";", rest)
    # A patch can mention anything, so its text is no sign of an indirect call.
    rest = _CONSTANT.sub(lambda found: ";" if _text(found[2]) in patches else found[0], rest)
    return Script(commands, patches, complete and not _INDIRECT.search(rest))


def _text(literal: str) -> str:
    text = _ESCAPE.sub(_unescaped, literal[1:-1])
    # JavaScript spells a character beyond U+FFFF as two escapes.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    braced, four, two, octal, character = escape.groups()
    if character is not None:
        return _SHORT_ESCAPES.get(character, character)
    return chr(int(octal, 8) if octal else int(braced or four or two, 16))

"""Lists what one of Codex's patches does to which files."""

import os
import re

from sentinel.shared.policy.model import Call, Tool

_PATCHED_FILE = re.compile(r"^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to): (.*\S)", re.MULTILINE)


def patch_calls(patch: str, cwd: str = "") -> tuple[Call, ...]:
    files = [(verb, os.path.normpath(os.path.join(cwd, name))) for verb, name in _PATCHED_FILE.findall(patch)]
    by_tool = {
        Tool.EDIT: tuple(path for verb, path in files if verb != "Delete File"),
        Tool.DELETE: tuple(path for verb, path in files if verb == "Delete File"),
    }
    return tuple(Call(tool, paths=touched) for tool, touched in by_tool.items() if touched)

"""Matches the person's allow rules in Claude Code. A match loosens, so only the plain forms count."""

import glob
import os
import re
import shlex
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from sentinel.shared.agents.allowances import is_specific
from sentinel.shared.agents.claude.settings import allow_rules
from sentinel.shared.agents.model import Context
from sentinel.shared.policy.model import Call, Tool
from sentinel.shared.policy.place import is_within


def allows(call: Call, context: Context, exactly: bool) -> bool:
    return any(_covers(name, detail, call, context, exactly) for name, detail in allow_rules(context))


def _covers(name: str, detail: str, call: Call, context: Context, exactly: bool) -> bool:
    if exactly and "*" in detail:
        return False
    match call.tool, name:
        case Tool.SHELL, "Bash":
            return _covers_command(detail, call.text)
        case (Tool.READ, "Read") | (Tool.EDIT, "Edit"):
            return bool(call.paths) and all(_covers_path(detail, path, context) for path in call.paths)
        case Tool.WEB, "WebFetch":
            return detail == f"domain:{urlsplit(call.text).hostname}"
        case _:
            # A rule for a whole server is a blanket one.
            return call.tool is Tool.MCP and name == call.text and not detail and not exactly


def _covers_command(detail: str, command: str) -> bool:
    pattern = re.sub(r":\*$", " *", detail.strip())
    if not is_specific(pattern.partition("*")[0].split()):
        return False
    pattern = "*".join(map(glob.escape, pattern.split("*")))
    spellings = (command, " ".join(shlex.split(command)))
    return any(fnmatchcase(text, each) for text in spellings for each in (pattern, pattern.removesuffix(" *")))


def _covers_path(detail: str, path: str, context: Context) -> bool:
    """For a rule that names one file, or everything in one folder."""
    named = detail.removesuffix("/**")
    # After a single slash, a path is relative to the file that holds the rule.
    if not named or re.search(r"[*?\[{\\]|^/(?!/)", named):
        return False
    root = os.path.realpath(os.path.join(context.cwd, context.expand(named.removeprefix("/"))))
    return not is_within(os.path.realpath(context.home), root) and is_within(os.path.realpath(path), root)

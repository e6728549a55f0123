"""Looks for anything in the person's Claude Code settings that keeps a call for them.

Claude Code's own matching is not reproduced. A rule counts wherever it could apply, since a needless question is cheap.
"""

import glob
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold, Mode
from sentinel.shared.policy.model import Call, Tool
from sentinel.shared.policy.place import ancestry
from sentinel.shared.shell.commands import simple_commands

MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")

_MODES = {"default": Mode.MANUAL, "manual": Mode.MANUAL, "acceptEdits": Mode.ACCEPT_EDITS, "plan": Mode.PLAN}
_RULE = re.compile(r"([^(]*)(?:\((.*)\))?", re.DOTALL)
_READERS = ("Read", "Grep", "Glob")
_WRITERS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
# A file that must not be read must not be edited either.
_NAMES = {Tool.SHELL: ("Bash",), Tool.READ: _READERS, Tool.EDIT: _READERS + _WRITERS, Tool.WEB: ("WebFetch",)}


class _Permissions(Struct, rename="camel"):
    default_mode: str | None = None
    ask: list[str] = []
    deny: list[str] = []


class _Sandbox(Struct):
    enabled: bool = False


class _Settings(Struct, rename="camel"):
    permissions: _Permissions = msgspec.field(default_factory=_Permissions)
    sandbox: _Sandbox = msgspec.field(default_factory=_Sandbox)
    hooks: dict[str, Any] = {}
    enabled_plugins: dict[str, Any] = {}


def config_folder(context: Context) -> str:
    return context.environ.get("CLAUDE_CONFIG_DIR") or f"{context.home}/.claude"


def mode_named(name: str) -> Mode:
    """In any other mode, Claude Code decides for itself."""
    return _MODES.get(name, Mode.AUTO)


def hold(dialog: Dialog, candidates: list[Candidate], context: Context) -> Hold | None:
    layers = [msgspec.json.decode(text, type=_Settings) for text in _sources(context) if text.strip()]
    rules = [rule for layer in layers for rule in layer.permissions.ask + layer.permissions.deny]
    for value in _values(context.argv, "--disallowedTools", "--disallowed-tools"):
        rules += re.findall(r"[^\s,(]+(?:\(.*?\)(?=[\s,]|$))?", value)
    for candidate in candidates:
        if any(_may_match(rules, call, candidate.cwd or context.cwd) for call in candidate.calls):
            return Hold.OWN_RULE
    if context.mode is None:
        configured = [layer.permissions.default_mode for layer in layers if layer.permissions.default_mode]
        initial = _values(context.argv, "--permission-mode", first_only=True) or configured or ["auto"]
        if not all(mode_named(name).asks_routinely for name in initial):
            return Hold.MODE
    if dialog.tool is Tool.SHELL and any(layer.sandbox.enabled for layer in layers):
        return Hold.SANDBOX
    # A hook's reason stands under a command, but over anything else.
    if dialog.top_hidden and dialog.tool is not Tool.SHELL:
        hooked = any(layer.hooks.get("PreToolUse") or any(layer.enabled_plugins.values()) for layer in layers)
        if hooked or _values(context.argv, "--plugin-dir", "--plugin-url"):
            return Hold.HOOK
    return None


def _sources(context: Context) -> Iterator[bytes]:
    config = config_folder(context)
    paths = [f"{config}/settings.json", f"{config}/remote-settings.json"]
    for folder in (*ancestry(context.cwd), *_main_worktree(context.cwd)):
        paths += [f"{folder}/.claude/settings.json", f"{folder}/.claude/settings.local.json"]
    for folder in filter(os.path.isdir, MANAGED_FOLDERS):
        paths += [f"{folder}/managed-settings.json", *glob.glob(f"{folder}/managed-settings.d/*.json")]
    paths = [path for path in dict.fromkeys(paths) if os.path.exists(path)]
    for value in _values(context.argv, "--settings", first_only=True):
        if value.lstrip().startswith("{"):
            yield value.encode()
        else:
            paths.append(os.path.join(context.cwd, context.expand(value)))
    for path in paths:
        yield Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")


def _main_worktree(cwd: str) -> list[str]:
    """A linked worktree shares the local settings of the checkout that it was made from."""
    links = (Path(folder, ".git") for folder in ancestry(cwd) if os.path.isfile(f"{folder}/.git"))
    found = ((link, re.match(r"gitdir: (.*)/\.git/worktrees/", link.read_text())) for link in links)
    return [os.path.join(link.parent, target[1]) for link, target in found if target]


def _values(argv: Sequence[str], *options: str, first_only: bool = False) -> list[str]:
    values = []
    for index, argument in enumerate(argv):
        option, equals, attached = argument.partition("=")
        if option in options:
            following = itertools.takewhile(lambda word: not word.startswith("-"), argv[index + 1 :])
            values += [attached] if equals else list(following)[: 1 if first_only else None]
    return values


def _may_match(rules: list[str], call: Call, cwd: str) -> bool:
    if not rules:
        return False
    commands = [" ".join(words) for words in simple_commands(call.text) or ()] if call.tool is Tool.SHELL else []
    texts = {call.text, *commands}
    # Rules about files also apply to the commands that name them.
    words = {word for text in texts for word in re.findall(r"""[^\s;&|<>()'"=]+""", text)} if commands else call.paths
    paths = {resolve(os.path.join(cwd, word)) for word in words for resolve in (os.path.normpath, os.path.realpath)}
    for rule in rules:
        parsed = _RULE.fullmatch(rule.strip())
        if not parsed:
            raise ValueError(f"not a permission rule: {rule}")
        name, detail = parsed.groups()
        if detail and name in _READERS + _WRITERS:
            applies = call.tool is Tool.SHELL or name in _NAMES.get(call.tool, ())
            matches = applies and any(_names_path(detail, path) for path in paths)
        else:
            matches = _names_tool(name, call) and (not detail or any(_names_text(detail, text) for text in texts))
        if matches:
            return True
    return False


def _names_tool(name: str, call: Call) -> bool:
    if call.tool in _NAMES:
        return any(fnmatchcase(known, name) for known in _NAMES[call.tool])
    # The dialog gives these tools a display name, not the one that rules use.
    return not any(name in known for known in _NAMES.values())


def _names_text(detail: str, text: str) -> bool:
    """Whether the pattern can be found in a command or an address, from the start of any word."""
    pattern = re.sub(r"^domain:(?:\*\.)?|[: ]\*$|\\(?=[()\\])", "", detail.strip())
    pattern = "*".join(map(glob.escape, " ".join(pattern.split()).split("*")))
    return fnmatchcase(f" {' '.join(text.split())}".lower(), f"*[!a-z0-9_-]{pattern.lower()}*")


def _names_path(detail: str, path: str) -> bool:
    """Whether the pattern matches the path or a folder over it, wherever the pattern is anchored."""
    pattern = re.sub(r"^(?:~|\.{0,2})(?:/\.{0,2}(?=/))*/|/(?:\*\*)?$|\\", "", detail.strip())
    pattern = re.sub(r"\*\*/?|\{.*?\}", "*", pattern) if pattern.strip(".~") else "*"
    return fnmatchcase(f"{path}/".lower(), f"*/{pattern.lower()}/*")

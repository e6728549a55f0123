"""Looks for anything in the person's Claude Code settings that keeps a call for them.

Claude Code's own matching is not reproduced. A rule counts wherever it could apply, since a needless question is cheap.
"""

import glob
import itertools
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sentinel.shared.agents.cache import parsed_file
from sentinel.shared.agents.hook_model import Entry, HookCall
from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold, Mode
from sentinel.shared.agents.payload import MODES
from sentinel.shared.policy.model import Call, Tool
from sentinel.shared.policy.place import ancestry
from sentinel.shared.shell.commands import simple_commands

MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")

_CHOOSE_A_MODE = ("--permission-mode", "--dangerously-skip-permissions")
_LISTED_RULE = re.compile(r"[^\s,(]+(?:\(.*?\)(?=[\s,]|$))?")
_RULE = re.compile(r"([^(]*)(?:\((.*)\))?", re.DOTALL)
_READERS = ("Read", "Grep", "Glob")
_WRITERS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
# A file that must not be read must not be edited either.
_NAMES = {Tool.SHELL: ("Bash",), Tool.READ: _READERS, Tool.EDIT: _READERS + _WRITERS, Tool.WEB: ("WebFetch",)}


class _Permissions(Struct, rename="camel"):
    default_mode: str | None = None
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []


class _Sandbox(Struct):
    enabled: bool = False


class _Settings(Struct, rename="camel"):
    permissions: _Permissions = msgspec.field(default_factory=_Permissions)
    sandbox: _Sandbox = msgspec.field(default_factory=_Sandbox)
    hooks: dict[str, Any] = {}
    enabled_plugins: dict[str, Any] = {}
    disable_all_hooks: bool = False
    allow_managed_hooks_only: bool = False


def config_folder(context: Context) -> str:
    return context.environ.get("CLAUDE_CONFIG_DIR") or f"{context.home}/.claude"


def mode_named(name: str) -> Mode:
    """In any other mode, Claude Code decides for itself."""
    return MODES.get(name, Mode.AUTO)


def hold(dialog: Dialog, candidates: list[Candidate], context: Context) -> Hold | None:
    layers = _layers(context)
    if _is_ruled(layers, candidates, context):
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


def hold_before(call: HookCall, context: Context) -> Hold | None:
    """The same for a hook's call, whose mode is known."""
    layers = _layers(context)
    if _is_ruled(layers, [Candidate(calls=call.calls, cwd=call.cwd)], context):
        return Hold.OWN_RULE
    return Hold.SANDBOX if call.tool is Tool.SHELL and any(layer.sandbox.enabled for layer in layers) else None


def allow_rules(context: Context) -> list[tuple[str, str]]:
    """The tool and the detail of each allow rule, from no folder but the one in which the agent started."""
    rules = [rule for layer in _layers(context, [context.cwd]) for rule in layer.permissions.allow]
    rules += _listed(context.argv, "--allowedTools", "--allowed-tools")
    return [(found[1], found[2] or "") for rule in rules if (found := _RULE.fullmatch(rule.strip()))]


def hooks_file(context: Context) -> str:
    return f"{config_folder(context)}/settings.json"


def hook_obstacle(context: Context, _: list[Entry]) -> str | None:
    layers = _layers(context, [context.cwd])
    if any(layer.allow_managed_hooks_only for layer in layers):
        return "only managed hooks may run; ask whoever set `allowManagedHooksOnly`"
    if any(layer.disable_all_hooks for layer in layers):
        return "all hooks are turned off; remove `disableAllHooks` from your settings or this project's"
    return None


def asking_arguments(context: Context) -> list[str]:
    """Left to itself, Claude Code starts in auto mode."""
    chosen = any(each.partition("=")[0] in _CHOOSE_A_MODE for each in context.argv)
    configured = any(layer.permissions.default_mode for layer in _layers(context, [context.cwd]))
    return [] if chosen or configured else ["--permission-mode", "default"]


def _is_ruled(layers: list[_Settings], candidates: list[Candidate], context: Context) -> bool:
    rules = [rule for layer in layers for rule in layer.permissions.ask + layer.permissions.deny]
    rules += _listed(context.argv, "--disallowedTools", "--disallowed-tools")
    return any(_may_match(rules, call, each.cwd or context.cwd) for each in candidates for call in each.calls)


def _layers(context: Context, folders: Sequence[str] = ()) -> list[_Settings]:
    """The settings that may apply. By default, those of every folder that could count as the project."""
    config = config_folder(context)
    paths = [f"{config}/settings.json", f"{config}/remote-settings.json"]
    for folder in folders or (*ancestry(context.cwd), *_main_worktree(context.cwd)):
        paths += [f"{folder}/.claude/settings.json", f"{folder}/.claude/settings.local.json"]
    for folder in filter(os.path.isdir, MANAGED_FOLDERS):
        paths += [f"{folder}/managed-settings.json", *glob.glob(f"{folder}/managed-settings.d/*.json")]
    paths = [path for path in dict.fromkeys(paths) if os.access(path, os.F_OK)]
    inline = []
    for value in _values(context.argv, "--settings", first_only=True):
        if value.lstrip().startswith("{"):
            inline.append(_decode(value.encode()))
        else:
            paths.append(os.path.join(context.cwd, context.expand(value)))
    return inline + [parsed_file(path, _decode) for path in paths]


def _decode(data: bytes) -> _Settings:
    return msgspec.json.decode(data.decode("utf-8-sig").strip() or "{}", type=_Settings)


def _listed(argv: Sequence[str], *options: str) -> list[str]:
    return [rule for value in _values(argv, *options) for rule in _LISTED_RULE.findall(value)]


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
    if call.text.startswith("mcp__"):
        return fnmatchcase(call.text, name) or call.text.startswith(f"{name}__")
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

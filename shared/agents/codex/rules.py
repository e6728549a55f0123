"""Looks for a rule in the person's Codex rules files that keeps a command for them.

The files are Starlark, whose literals Python's parser reads. They are parsed, never run.
"""

import ast
import os
import shlex
import tomllib
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from sentinel.shared.agents.allowances import is_specific
from sentinel.shared.agents.cache import parsed_file
from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold
from sentinel.shared.policy.model import Call, Tool
from sentinel.shared.policy.place import ancestry
from sentinel.shared.shell.commands import simple_commands

MANAGED_FOLDER = "/etc/codex"

_Prefix = tuple[frozenset[str], ...]
"""For each word, the spellings that match."""


class _Rule(Struct):
    pattern: list[str | list[str]]
    decision: str = "allow"


class _Token(Struct):
    token: str = ""
    any_of: list[str] = []


class _ManagedRule(Struct):
    pattern: list[_Token]


class _ManagedRules(Struct):
    prefix_rules: list[_ManagedRule] = []


def config_folder(context: Context) -> str:
    return context.environ.get("CODEX_HOME") or f"{context.home}/.codex"


def hold(dialog: Dialog, candidates: list[Candidate], context: Context) -> Hold | None:
    return Hold.OWN_RULE if dialog.tool is Tool.SHELL and may_match(candidates, context, allowing=False) else None


def may_match(candidates: list[Candidate], context: Context, *, allowing: bool) -> bool:
    """Whether a rule that allows, or else one that prompts or forbids, could apply to any of these commands."""
    starts = {context.cwd, *(candidate.started_in for candidate in candidates if candidate.started_in)}
    folders = {config_folder(context), MANAGED_FOLDER, *(f"{up}/.codex" for start in starts for up in ancestry(start))}
    prefixes = _prefixes_in(folders, allowing)
    if not allowing and os.access(managed := f"{MANAGED_FOLDER}/requirements.toml", os.F_OK):
        prefixes += parsed_file(managed, _managed_prefixes)
    texts = {call.text for candidate in candidates for call in candidate.calls} if prefixes else ()
    commands = [words for text in texts for words in simple_commands(text) or [text.split()]]
    return any(_occurs(prefix, words) for prefix in prefixes for words in commands)


def allows(call: Call, context: Context, exactly: bool) -> bool:
    """A project's own rules are left out, since they count only if the project is trusted."""
    words = shlex.split(call.text) if call.tool is Tool.SHELL else []
    return any(
        (len(prefix) == len(words) if exactly else len(prefix) <= len(words))
        and all(word in spellings for word, spellings in zip(words, prefix, strict=False))
        and is_specific(words[: len(prefix)])
        for prefix in _prefixes_in([config_folder(context)], allowing=True)
    )


def _prefixes_in(folders: Iterable[str], allowing: bool) -> list[_Prefix]:
    present = [f"{folder}/rules" for folder in folders if os.access(f"{folder}/rules", os.F_OK)]
    files = [f"{folder}/{name}" for folder in present for name in os.listdir(folder) if name.endswith(".rules")]
    return [prefix for path in files for prefix in parsed_file(path, _prefixes)[allowing]]


def _prefixes(source: bytes) -> dict[bool, list[_Prefix]]:
    """The patterns of the rules, by whether they allow."""
    prefixes: dict[bool, list[_Prefix]] = {True: [], False: []}
    for statement in ast.parse(source).body:
        match statement:
            case ast.Expr(ast.Call(ast.Name("prefix_rule"), [], keywords)):
                rule = msgspec.convert({each.arg: ast.literal_eval(each.value) for each in keywords}, _Rule)
                prefix = tuple(frozenset([word] if isinstance(word, str) else word) for word in rule.pattern)
                prefixes[rule.decision == "allow"].append(prefix)
            case ast.Expr(ast.Call(ast.Name("host_executable" | "network_rule")) | ast.Constant()):
                pass
            case _:
                raise ValueError(f"line {statement.lineno} is not a plain rule")
    return prefixes


def _managed_prefixes(source: bytes) -> list[_Prefix]:
    rules = msgspec.convert(tomllib.loads(source.decode()).get("rules", {}), _ManagedRules).prefix_rules
    return [tuple(frozenset([word.token, *word.any_of]) for word in rule.pattern) for rule in rules]


def _occurs(prefix: _Prefix, words: list[str]) -> bool:
    """Whether the words occur in order, so that a wrapper, a path or an option between them hides nothing."""
    remaining = iter(words)
    return all(any({word, os.path.basename(word)} & spellings for word in remaining) for spellings in prefix)

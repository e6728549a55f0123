"""Looks for a rule in the person's Codex rules files that keeps a command for them.

The files are Starlark, whose literals Python's parser reads. They are parsed, never run.
"""

import ast
import functools
import os
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold
from sentinel.shared.policy.model import Tool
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
    if dialog.tool is not Tool.SHELL:
        return None
    starts = {context.cwd, *(candidate.started_in for candidate in candidates if candidate.started_in)}
    folders = {config_folder(context), MANAGED_FOLDER, *(f"{up}/.codex" for start in starts for up in ancestry(start))}
    present = [f"{folder}/rules" for folder in folders if os.access(f"{folder}/rules", os.F_OK)]
    files = [f"{folder}/{name}" for folder in present for name in os.listdir(folder) if name.endswith(".rules")]
    prefixes = [prefix for path in files for prefix in _prefixes(Path(path).read_bytes())]
    if os.path.exists(managed := f"{MANAGED_FOLDER}/requirements.toml"):
        prefixes += _managed_prefixes(Path(managed).read_text(encoding="utf-8"))
    texts = {call.text for candidate in candidates for call in candidate.calls} if prefixes else ()
    commands = [words for text in texts for words in simple_commands(text) or [text.split()]]
    return Hold.OWN_RULE if any(_occurs(prefix, words) for prefix in prefixes for words in commands) else None


@functools.lru_cache(maxsize=16)
def _prefixes(source: bytes) -> list[_Prefix]:
    """The patterns of the rules that prompt or forbid."""
    prefixes = []
    for statement in ast.parse(source).body:
        match statement:
            case ast.Expr(ast.Call(ast.Name("prefix_rule"), [], keywords)):
                rule = msgspec.convert({each.arg: ast.literal_eval(each.value) for each in keywords}, _Rule)
                if rule.decision != "allow":
                    prefixes.append(tuple(frozenset([w] if isinstance(w, str) else w) for w in rule.pattern))
            case ast.Expr(ast.Call(ast.Name("host_executable" | "network_rule")) | ast.Constant()):
                pass
            case _:
                raise ValueError(f"line {statement.lineno} is not a plain rule")
    return prefixes


def _managed_prefixes(text: str) -> list[_Prefix]:
    rules = msgspec.convert(tomllib.loads(text).get("rules", {}), _ManagedRules).prefix_rules
    return [tuple(frozenset([word.token, *word.any_of]) for word in rule.pattern) for rule in rules]


def _occurs(prefix: _Prefix, words: list[str]) -> bool:
    """Whether the words occur in order, so that a wrapper, a path or an option between them hides nothing."""
    remaining = iter(words)
    return all(any({word, os.path.basename(word)} & spellings for word in remaining) for spellings in prefix)

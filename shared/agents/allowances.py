"""Says when the person has already answered Sentinel's question, with allow rules in the agent."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence

from sentinel.shared.policy.judge import findings
from sentinel.shared.policy.model import Call, Category, Place, Rules, Tool, Verdict
from sentinel.shared.shell.commands import simple_commands

_ALWAYS_ASKED = (Category.GUARD, Category.OPAQUE)
_RUNS_ANYTHING = re.compile(
    r"(?:ba|da|z|k|fi)?sh|env|eval|exec|command|builtin|sudo|doas|xargs|find|time|timeout|nice|nohup|setsid|stdbuf"
    r"|watch|python[\d.]*|node|perl|ruby|npx|uvx|(?:uv|poetry|pipenv) run|(?:npm|pnpm|bundle) exec"
)
_DEFAULTS = Rules()

Covers = Callable[[Call, bool], bool]
"""Whether a specific rule covers a simple command or a tool call; with the flag, one that spells it out."""


def is_specific(words: Sequence[str]) -> bool:
    """Whether a rule for commands that start with these words says what will run. `bash -c` does not."""
    named = " ".join(os.path.basename(word) for word in words if not word.startswith("-"))
    return bool(named) and not _RUNS_ANYTHING.fullmatch(named)


def allowed_in_agent(calls: Sequence[Call], place: Place, rules: Rules, covers: Covers) -> bool:
    """Whether every part that asks does so only by default, and lies within one of the person's allow rules."""
    parts = [part for call in calls for part in _parts(call)]
    if not any(covers(part, False) for part in parts):
        return False
    asked = _questions(calls, place, rules)
    if any(category in _ALWAYS_ASKED or category in rules.permissions for category, _, _ in asked):
        return False
    for part in parts:
        own = _questions([part], place, _DEFAULTS)
        # Whoever allowed `cat` for any file did not have their keys in mind.
        if own and not covers(part, any(category is Category.SECRETS for category, _, _ in own)):
            return False
        asked -= own
    # What is left comes from a redirect, a variable, a change of folder or a rule in Sentinel's settings.
    return not asked


def _parts(call: Call) -> list[Call]:
    if call.tool is not Tool.SHELL:
        return [call]
    return [Call(Tool.SHELL, shlex.join(words)) for words in simple_commands(call.text) or ()]


def _questions(calls: Iterable[Call], place: Place, rules: Rules) -> set[tuple[Category, str, str]]:
    judged = (each for call in calls for each in findings(call, place, rules))
    return {(each.category, each.rule, each.evidence) for each in judged if each.verdict in (Verdict.ASK, Verdict.DENY)}

"""Screens in the manner of Claude Code and Codex, close enough for Sentinel's readers."""

from collections.abc import Callable
from typing import NamedTuple

Rows = list[str]


class Look(NamedTuple):
    approve_key: str
    prompt: Callable[[int, str | None], Rows]
    """Is given the width, and the spinner's frame while the agent works."""
    dialog: Callable[[int, str], Rows]


def _claude_prompt(width: int, spinner: str | None) -> Rows:
    above = [f"{spinner} Working…"] if spinner else []
    hint = "esc to interrupt" if spinner else "? for shortcuts"
    return [*above, "", "─" * width, "❯ ", "─" * width, f"  ⏸ manual mode on · {hint}"]


def _claude_dialog(width: int, command: str) -> Rows:
    call = ["─" * width, " Bash command", " Run a command", "", "╌" * width, f" {command}", "╌" * width, ""]
    options = [" ❯ 1. Yes", "   2. Yes, and switch to auto mode · auto mode handles these prompts for you", "   3. No"]
    return [*call, " Do you want to proceed?", *options, "", " tab to amend · esc to cancel"]


def _codex_prompt(width: int, spinner: str | None) -> Rows:
    above = [f"{'•' if spinner in '·✻' else '◦'} Working (1s • esc to interrupt)"] if spinner else []
    return [*above, "", "─" * width, "› Ask Codex to do anything", "─" * width, "  simulated", "  ? for shortcuts"]


def _codex_dialog(width: int, command: str) -> Rows:
    call = ["  Would you like to run the following command?", "", "  Environment: local", "", f"  $ {command}", "", ""]
    options = ["› 1. Yes, proceed (y)", "  2. No, and tell Codex what to do differently (esc)"]
    return [*call, *options, "", "  Press enter to confirm or esc to cancel"]


LOOKS = {
    "claude": Look("1", _claude_prompt, _claude_dialog),
    "codex": Look("y", _codex_prompt, _codex_dialog),
}

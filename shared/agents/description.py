"""The schema of an agent's TOML file: how it is recognised, and the wording of its screens."""

import re
import tomllib
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from sentinel.shared.agents.model import Hold, Mode, State
from sentinel.shared.policy.model import Tool


class Pattern:
    """A regular expression in which `^` and `$` match at every row."""

    def __init__(self, source: str) -> None:
        compiled = re.compile(source, re.MULTILINE)
        self.search, self.match, self.fullmatch = compiled.search, compiled.match, compiled.fullmatch


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is an error, because it could drop a rule."""


class Process(_Table, frozen=True, kw_only=True):
    names: tuple[str, ...]
    scripts: tuple[str, ...] = ()
    """Endings of the paths of scripts that are not named after the agent."""
    headless: tuple[str, ...] = ()
    """Options and subcommands with which it draws no dialogs."""
    takes_value: tuple[str, ...] = ()
    """Options whose value could be mistaken for one of those."""
    asks_elsewhere: tuple[str, ...] = ()
    """Options with which such a run still asks a person, through an IDE or a desktop app."""
    never_asks: Pattern | None = None
    """Command lines that mean bypass mode, for an agent whose screen does not show it."""


class PromptBox(_Table, frozen=True, kw_only=True):
    """The input field, between two rules near the bottom."""

    rule: Pattern
    prompt: Pattern
    shaded_footer: Pattern | None = None
    """For a box that may be shaded instead, which a capture does not show: what tells its footer from other text."""


class StateRule(_Table, frozen=True, kw_only=True):
    """Applies when each pattern given is found in its region. A group named `note` becomes the reading's note."""

    state: State
    note: str | None = None
    title: Pattern | None = None
    footer: Pattern | None = None
    """The rows under the prompt box."""
    above: Pattern | None = None
    """The rows just over the prompt box."""
    latest: Pattern | None = None
    """The conversation's last entry, as one line."""
    modal: Pattern | None = None
    """The last rows of a screen that has no prompt box, as one line."""


class Kind(_Table, frozen=True, kw_only=True):
    heading: Pattern
    tool: Tool
    hold: Hold | None = None


class Caution(_Table, frozen=True, kw_only=True):
    pattern: Pattern
    hold: Hold


class Wording(_Table, frozen=True, kw_only=True):
    """What the agent's permission dialogs say. Its adapter knows where they say it."""

    hint: Pattern
    """The keys listed under the options."""
    once: Pattern
    """The label of the option that approves once."""
    kinds: tuple[Kind, ...]
    cautions: tuple[Caution, ...] = ()
    remarks: tuple[Pattern, ...] = ()
    """Notes that leave the question routine."""

    def kind(self, heading: str) -> Kind | None:
        return next((kind for kind in self.kinds if kind.heading.fullmatch(heading)), None)

    def is_remark(self, note: str) -> bool:
        return any(remark.fullmatch(note) for remark in self.remarks)

    def caution(self, notes: Iterable[str]) -> Hold | None:
        return next((rule.hold for note in notes for rule in self.cautions if rule.pattern.search(note)), None)


class Description(_Table, frozen=True, kw_only=True):
    name: str
    label: str
    tested_version: str
    hook_pid: str
    """The shell expression that gives the agent's pid inside its hook's command."""
    hook_in_login_shell: bool = False
    """It runs a hook's command with the person's shell, which may not be a POSIX one."""
    refusal: Pattern | None = None
    """Found in the conversation while the last thing in it that bears on a call is a no."""
    refuse_key: str
    """The tmux name of the key that answers any of its dialogs with no."""
    settle: float = 0.0
    """Seconds after a dialog appears until a key works and the agent's files hold the call."""
    cues: tuple[str, ...] = ()
    """Words in the pane's raw output that mean: a dialog, a question or an error may have opened."""
    tool_host: str | None = None
    """An argument that marks a shared daemon, which runs the agent's tools outside its process tree."""
    smallest: tuple[int, int]
    """The fewest columns and rows at which its screens can be told apart."""
    sample: str = ""
    """A routine dialog, 50 columns wide, on which workers are warmed up."""
    process: Process
    box: PromptBox
    divider: str | None = None
    """The character of the line that sets off a side panel, if it has one."""
    entry: Pattern
    """The first row of an entry in the conversation."""
    modes: dict[Mode, Pattern] = {}
    """What the footer says in each mode. The first match counts."""
    states: tuple[StateRule, ...]
    """The first match counts."""
    dialog: Wording


def parse_description(text: str) -> Description:
    return msgspec.convert(tomllib.loads(text), Description, dec_hook=lambda kind, source: kind(source))

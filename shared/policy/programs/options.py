"""Splits a program's arguments into options and operands, as its table entry describes them."""

from collections import deque

from msgspec import Struct

from sentinel.shared.policy.programs.table import Entry
from sentinel.shared.policy.values import ANY, is_known

_SWITCHED_OFF = frozenset({"false", "0", "no", "none", "off"})


class Arguments(Struct):
    options: list[tuple[str, str | None]] = []
    operands: list[str] = []
    separator: int | None = None
    """How many operands came before `--`."""
    unlisted: list[str] = []
    doubtful: list[str] = []
    """Arguments that may be a listed option: an abbreviation of one, or a word that is not known yet."""

    def has(self, names: str) -> bool:
        """Whether one of these options is given, and not switched off by a value such as `=false`."""
        given = {name for name, value in self.options if value not in _SWITCHED_OFF}
        return any(name in given for name in names.split())

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted and value is not None]


def split_arguments(words: list[str], entry: Entry, *, ordered: bool) -> Arguments:
    """With `ordered`, the first operand and all after it are operands."""
    parsed, pending = Arguments(), deque(words)
    while pending:
        word = pending.popleft()
        if word == "--":
            parsed.separator = len(parsed.operands)
            break
        if word == "-" or not word.startswith("-"):
            parsed.operands.append(word)
            if word.startswith(ANY):
                parsed.doubtful.append(word)
            if ordered:
                break
            continue
        for name, value in _options_in(word, entry):
            if value is None and name in entry.roles and name not in entry.attached and pending:
                value = pending.popleft()
            _add_option(parsed, name, value, entry)
        if parsed.options[-1][0] in entry.program.ends.split():
            break
    parsed.operands += pending
    return parsed


def _options_in(word: str, entry: Entry) -> list[tuple[str, str | None]]:
    name, equals, value = word.partition("=")
    if entry.single_dash and name not in entry.listed and name[1:] in entry.listed:
        name = name[1:]
    if name in entry.listed or word.startswith("--"):
        return [(name, value if equals else None)]
    if entry.single_dash:
        # Even these programs have a few one-letter options that touch their value, such as -Dname=value.
        is_joined = word[:2] in entry.attached or (word[:2] in entry.roles and not name[2:].isalpha())
        return [(word[:2], word[2:]) if is_joined else (name, value if equals else None)]
    cluster: list[tuple[str, str | None]] = []
    for at, letter in enumerate(word[1:], 2):
        name = f"-{letter}"
        if name in entry.roles or name in entry.attached or not word[at : at + 1].isalnum():
            return [*cluster, (name, word[at:] or None)]
        cluster.append((name, None))
    return cluster


def _add_option(parsed: Arguments, name: str, value: str | None, entry: Entry) -> None:
    parsed.options.append((name, value))
    if name in entry.listed:
        return
    if not name[1:].isdigit():
        parsed.unlisted.append(name)
    # Most programs accept any unambiguous beginning of a long option.
    meant = [option for option in entry.listed if option.startswith(name)] if name.startswith("--") else []
    if meant or (ANY in name) or (name.startswith("--") and not is_known(name)):
        parsed.doubtful.append(name)
        parsed.options += [(option, value) for option in sorted(meant) if option in entry.triggers]

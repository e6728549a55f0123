"""Strings that are only partly known before the command runs.

Two characters that no parsed command can contain stand for the unknown stretches.
"""

ANY = "\0"
"""Could be anything, an option or a path to anywhere included."""

NAME = "\1"
"""A number, a revision or a file's name: not an option, and no way out of its folder."""


def is_known(value: str) -> bool:
    return ANY not in value and NAME not in value


def is_listing(text: str) -> bool:
    """Whether every line stands for some names, so that picking or reordering lines changes nothing."""
    return ANY not in text and all(NAME in line for line in text.splitlines())


def shown(value: str) -> str:
    return value.replace(ANY, "…").replace(NAME, "…")

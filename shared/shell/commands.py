"""Lists the simple commands in a text."""

from sentinel.shared.shell.parser import parse
from sentinel.shared.shell.syntax import Command, Declaration, Text, Unparseable, Word, descendants


def simple_commands(text: str) -> list[list[str]] | None:
    """The words of every simple command, those in substitutions too, or None if `text` cannot be parsed.

    Quotes are removed, and a word that holds an expansion stays as it was written. Assignments before a
    program and redirects are left out. Wrappers such as `sudo` and `bash -c` are not opened.
    """
    try:
        tree = parse(text)
    except Unparseable:
        return None
    commands = []
    for node in descendants(tree):
        if isinstance(node, Command | Declaration) and node.words:
            declared = node.assignments if isinstance(node, Declaration) else ()
            commands.append([*map(_unquoted, node.words), *(assignment.source for assignment in declared)])
    return commands


def _unquoted(word: Word) -> str:
    texts = [part.value for part in word.parts if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(word.parts) else word.source

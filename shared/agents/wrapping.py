"""Undoes an agent's wrapping: which texts could have been drawn as these rows?

Texts that differ only in the length of a run of blanks count as one, except after a backslash.
"""

import itertools
import math
import re

from sentinel.shared.agents.model import Cut, Drawn

MOST_READINGS = 64

# Blanks, and what an agent drops or spells out: controls, zero-width characters and marks of direction.
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]+")


def ink(text: str) -> str:
    """What is the same however the text is wrapped."""
    return _INVISIBLE.sub("", text)


def could_show(drawn: Drawn, text: str) -> bool:
    """Whether the rows agree with a text that is known from elsewhere."""
    seen, whole = ink("".join(drawn.rows)), ink(text)
    if drawn.cut is None:
        return seen == whole
    return bool(seen) and (whole.endswith(seen) if drawn.cut is Cut.START else whole.startswith(seen))


def likeliest(drawn: Drawn) -> str:
    """For showing to a person. Never a ground for approval."""
    return _join(drawn.rows, tuple(choices[0] for choices in _breaks(drawn)))


def readings(drawn: Drawn) -> list[str] | None:
    """Every text that the rows can stand for, or None if there are too many."""
    breaks = _breaks(drawn)
    if math.prod(map(len, breaks)) > MOST_READINGS:
        return None
    return list(dict.fromkeys(_join(drawn.rows, chosen) for chosen in itertools.product(*breaks)))


def _join(rows: tuple[str, ...], breaks: tuple[str, ...]) -> str:
    return "".join(row + gap for row, gap in zip(rows, (*breaks, ""), strict=False))


def _breaks(drawn: Drawn) -> list[list[str]]:
    """What can stand between each row and the next, the likeliest first."""
    return [
        _between(row, following, drawn.width - (0 if index else drawn.label), drawn.multiline)
        for index, (row, following) in enumerate(itertools.pairwise(drawn.rows))
    ]


def _between(row: str, following: str, width: int, multiline: bool) -> list[str]:
    # Any character outside ASCII may be two columns wide, and one that wide leaves a column empty if it has to move.
    room = width - len(row) - sum(not character.isascii() for character in row + following[:1])
    indented = following.startswith(" ")
    # A blank is possible at any break: a short row may be padded with blanks that the screen does not show.
    wraps = [""] if indented else [" "]
    if not indented and (room <= 0 or not row):
        one_word = " " not in row.strip()
        wraps.insert(0 if one_word or not multiline else 1, "")
    newlines = ["\n"] if multiline else []
    if row.endswith("\\"):
        # The backslash may escape a hidden blank, and not what follows.
        wraps += [" " if indented else "  "]
        newlines += [" \n"] if multiline else []
    next_word = len(following) - len(following.lstrip(" ").partition(" ")[2])
    return newlines + wraps if next_word < room else wraps + newlines

"""Undoes an agent's wrapping: which texts could have been drawn as these rows?

Texts that differ only in the length of a run of blanks count as one, except after a backslash.
"""

import itertools
import math
import re

from sentinel.shared.agents.model import Cut, Drawn

MOST_READINGS = 64

_SPELT_OUT = re.compile(r"<U\+[0-9A-F]{4,6}>")
# Blanks, and what an agent drops: controls, zero-width characters and marks of direction.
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


def could_be_cropped(drawn: Drawn, text: str) -> bool:
    """Whether the rows could be what is left of a longer text in a pane that has lost its right edge."""
    rows, rest = [ink(row) for row in drawn.rows], ink(text)
    if "".join(rows) == rest or (drawn.cut is not Cut.START and not rest.startswith("".join(rows[:1]))):
        return False
    for row in rows:
        if (at := rest.find(row)) < 0:
            return False
        rest = rest[at + len(row) :]
    return True


def likeliest(drawn: Drawn) -> str:
    """For showing to a person. Never a ground for approval."""
    return _join(drawn.rows, tuple(choices[0] for choices in _breaks(drawn)))


def readings(drawn: Drawn) -> list[str] | None:
    """Every text that the rows can stand for, or None if they cannot be listed."""
    breaks = _breaks(drawn)
    if math.prod(map(len, breaks)) > MOST_READINGS or _SPELT_OUT.search("".join(drawn.rows)):
        return None
    return list(dict.fromkeys(_join(drawn.rows, chosen) for chosen in itertools.product(*breaks)))


def _join(rows: tuple[str, ...], breaks: tuple[str, ...]) -> str:
    return "".join(row + gap for row, gap in zip(rows, (*breaks, ""), strict=False))


def _breaks(drawn: Drawn) -> list[list[str]]:
    return [
        _between(drawn, row, following, drawn.width - (0 if index else drawn.label))
        for index, (row, following) in enumerate(itertools.pairwise(drawn.rows))
    ]


def _between(drawn: Drawn, row: str, following: str, width: int) -> list[str]:
    """What can stand between two rows, the likeliest first."""
    # Any character outside ASCII may be two columns wide, and one that wide leaves a column empty if it has to move.
    room = width - len(row) - sum(not character.isascii() for character in row + following[:1])
    flush = bool(following) and not following.startswith(" ")
    if not flush:
        wraps = [""]
    elif drawn.keeps_blank:
        wraps = [""] if room <= 0 else []
    elif room <= 0:
        wraps = [" ", ""] if " " in row.strip() else ["", " "]
    else:
        # However short the row looks, blanks may have filled it.
        wraps = [" "]
    newlines = ["\n"] if drawn.multiline else []
    if row.endswith("\\"):
        # The backslash may escape a blank that the screen does not show.
        wraps += [f" {gap}" for gap in wraps]
        newlines += [f" {gap}" for gap in newlines]
    next_word = len(following) - len(following.lstrip(" ").partition(" ")[2])
    choices = newlines + wraps if next_word < room else wraps + newlines
    # No wrap that is known gives such rows, so anything is possible.
    return list(dict.fromkeys(choices)) or ["\n", " ", ""]

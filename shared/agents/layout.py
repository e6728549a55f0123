"""The parts of a screen that every agent has: rows, a prompt box and a menu."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from msgspec import Struct

from sentinel.shared.agents.description import Description, Pattern, PromptBox
from sentinel.shared.agents.model import Dialog, Hold, Screen
from sentinel.shared.policy.model import Tool

_HINT_ROWS = 4
_NARROWEST_MAIN_PANEL = 30


class View(Struct, frozen=True, kw_only=True):
    rows: list[str]
    """Down to the last row that is not blank, without the prompt box, its footer or a side panel."""
    captured: dict[str, str]
    """For each of those rows, the whole row that it was cut from beside a side panel."""
    footer: list[str] | None
    """The rows under the prompt box. None if there is no box."""
    width: int
    title: str


class Option(Struct, frozen=True, kw_only=True):
    row: int
    number: str | None
    label: str
    selected: bool


def view_of(description: Description, screen: Screen) -> View:
    # Only "\n" ends a row: `splitlines` would also break at characters that a command can hold.
    rows = trimmed([row.rstrip(" ") for row in screen.text.split("\n")])
    edges = left_edges(rows)
    box = _ruled_box(description.box, rows, edges, screen.width) or _shaded_box(description.box, rows, edges)
    top, bottom = box or (len(rows), None)
    footer = None if bottom is None else rows[bottom + 1 :]
    whole = trimmed(rows[:top])
    column = _divider_column(whole, description.divider) if description.divider else None
    if not (description.divider and column):
        return View(rows=whole, captured={}, footer=footer, width=screen.width, title=screen.title)
    left = [_left_of(row, description.divider, column) for row in whole]
    captured = dict(zip(left, whole, strict=True))
    return View(rows=trimmed(left), captured=captured, footer=footer, width=column, title=screen.title)


def _divider_column(rows: list[str], divider: str) -> int | None:
    """Where a line runs down most rows, and the last, which is the agent's own."""
    column = rows[-1].find(divider, _NARROWEST_MAIN_PANEL) if rows else -1
    return column if column > 0 and sum(row.startswith(divider, column) for row in rows) > len(rows) / 2 else None


def _left_of(row: str, divider: str, column: int) -> str:
    # Characters are zero to two columns wide. Of the dividers that could stand in that column, the last is taken,
    # so that one in a command never hides the rest of it.
    zero_width = sum(unicodedata.category(each) in ("Mn", "Me", "Cf") for each in row if not each.isascii())
    end = row.rfind(divider, column // 2, column + zero_width + 1)
    return row if end < 0 else row[:end].rstrip(" ")


def _ruled_box(box: PromptBox, rows: list[str], edges: list[int], width: int) -> tuple[int, int] | None:
    """The box's first and last row. `edges` are the rows that start at the left edge, and it must have the last."""
    if len(edges) < 3:
        return None
    top, prompt, bottom = edges[-3:]
    ruled = box.rule.fullmatch(rows[top]) and box.rule.fullmatch(rows[bottom]) and len(rows[bottom]) == width
    return (top, bottom) if ruled and prompt == top + 1 and box.prompt.match(rows[prompt]) else None


def _shaded_box(box: PromptBox, rows: list[str], edges: list[int]) -> tuple[int, int] | None:
    if not (box.shaded_footer and edges and box.prompt.match(rows[edges[-1]]) and "" in rows[edges[-1] :]):
        return None
    bottom = max(index for index, row in enumerate(rows) if not row)
    return (edges[-1], bottom) if box.shaded_footer.match("\n".join(rows[bottom + 1 :])) else None


def left_edges(rows: Sequence[str]) -> list[int]:
    """The rows that start at the left edge, where an agent puts only marks of its own."""
    return [index for index, row in enumerate(rows) if row[:1].strip()]


def trimmed(rows: list[str]) -> list[str]:
    """Without the blank rows at the end."""
    end = len(rows)
    while end and not rows[end - 1]:
        end -= 1
    return rows[:end]


def prose(rows: Iterable[str]) -> str:
    """Wrapped text as one line."""
    return " ".join(" ".join(rows).split())


def last_index(rows: Sequence[str], pattern: Pattern | re.Pattern[str]) -> int | None:
    return next((index for index in reversed(range(len(rows))) if pattern.match(rows[index])), None)


def above_hint(rows: list[str], hint: Pattern) -> list[str] | None:
    """The rows over the key hint with which a live dialog ends the screen, or None if there is no such hint."""
    for count in range(1, min(_HINT_ROWS, len(rows)) + 1):
        if hint.fullmatch(prose(rows[-count:])):
            return trimmed(rows[:-count])
    return None


def read_menu(rows: list[str], option: re.Pattern[str], cursor: str) -> list[Option]:
    """The options with which `rows` end. `option` has the groups `mark`, `number` and `label`."""
    options: list[Option] = []
    end = len(rows)
    for index in reversed(range(end)):
        if found := option.fullmatch(rows[index]):
            label = prose([found["label"], *rows[index + 1 : end]])
            options.insert(0, Option(row=index, number=found["number"], label=label, selected=found["mark"] == cursor))
            end = index
            if found["number"] == "1":
                break
        elif not rows[index].startswith("     "):
            break
    return options


def fingerprint(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=12).hexdigest()


def obscured_dialog(obstacle: str) -> Dialog:
    return Dialog(
        tool=Tool.OTHER,
        shown="(not in view)",
        identity="obscured",
        obstacle=obstacle,
        obscured=True,
        hold=Hold.OBSCURED,
    )

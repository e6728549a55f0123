"""Draws random commands as each agent does, and reads them back."""

import random
import re
import unicodedata

import pytest

from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.model import Cut, Drawn, Screen
from sentinel.shared.agents.screen import read
from sentinel.shared.agents.wrapping import could_show, readings
from tests.shared.agents.recordings import LABELS, loosely, reading_of


def columns(text):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in text)


def fill(rows, text, width):
    """Appends text to the last row, breaking it wherever a row is full."""
    for character in text:
        if columns(rows[-1] + character) > width:
            rows.append("")
        rows[-1] += character


def wrap_as_claude(line, width):
    """A word moves to the next row with the blank before it. One that is longer than a row starts where it is."""
    rows = [""]
    for word in re.findall(r" ?[^ ]+| ", line):
        overflows = columns(rows[-1] + word) > width
        if rows[-1] and overflows and (columns(word) <= width or columns(rows[-1] + word[:2]) > width):
            rows.append("")
        fill(rows, word, width)
    return rows


def wrap_as_codex(line, width):
    """The blanks at a break are lost, and a word that does not fit starts a new row."""
    rows = [""]
    for blanks, word in re.findall(r"( *)([^ ]+)", line):
        if rows[-1] and columns(rows[-1] + blanks + word) > width:
            rows.append("")
            blanks = ""
        fill(rows, blanks + word, width)
    return rows


def claude_screen(command, width):
    gutter = "\n" in command or columns(command) > 80
    edge, room = (" │ ", width - 4) if gutter else (" ", width - 2)
    body = [edge + row for line in command.split("\n") for row in wrap_as_claude(line, room)]
    menu = [" Do you want to proceed?", " ❯ 1. Yes", "   2. Yes, and more", "   3. No", "", " esc to cancel"]
    return ["─" * width, " Bash command", "╌" * width, *body, "╌" * width, *menu]


def codex_screen(command, width):
    def text(lines):
        return [f"  {row}" for line in lines.split("\n") for row in wrap_as_codex(line, width - 4)]

    dialog = text(f"Would you like to run the following command?\n\n$ {command}\n")
    return [*dialog, "› 1. Yes, proceed (y)", "", *text("Press enter to confirm or esc to cancel")]


SCREENS = {"claude": claude_screen, "codex": codex_screen}


def dialog_for(agent, command, width):
    text = "\n".join(SCREENS[agent](command, width))
    return read(descriptions()[agent], Screen(text=text, width=width, height=200)).dialog


def random_command(rng):
    command = "run"
    for _ in range(rng.randint(0, 6)):
        command += rng.choice([*" " * 8, "\n", "\n  ", "  \n", " \\\n", " \\ \n", "\n\n", " " * rng.randint(2, 25)])
        command += "".join(rng.choices(rng.choice(["ab-/;'", "a漢é"]), k=rng.choice([2, 9, rng.randint(1, 50)])))
    return command


@pytest.mark.parametrize("agent", SCREENS)
def test_the_true_command_is_always_among_the_readings(agent):
    rng = random.Random(agent)
    listed = 0
    for _ in range(500):
        command = random_command(rng)
        dialogs = [dialog_for(agent, command, width) for width in (30, 40, 48, 80, 120, 200)]
        assert len({dialog.identity for dialog in dialogs}) == 1
        for (subject,) in (dialog.subjects for dialog in dialogs):
            assert could_show(subject, command)
            if texts := readings(subject):
                assert loosely(command) in map(loosely, texts), (command, subject)
                listed += 1
    assert listed > 2000


@pytest.mark.parametrize(
    "name",
    [
        "claude/approval-bash-long-80x24",
        "claude/approval-bash-bare-wrapped-30x24",
        "claude/approval-bash-wide-characters-60x40",
        "codex/approval-shell-long-50x20",
        "codex/approval-shell-indented-60x40",
        "codex/approval-shell-wide-characters-60x40",
    ],
)
def test_these_wrappers_match_the_real_ones(name):
    width = int(re.search(r"(\d+)x\d+$", name)[1])
    assert dialog_for(name.partition("/")[0], LABELS[name]["call"], width).subjects == reading_of(name).dialog.subjects


def test_impossible_breaks_are_pruned():
    assert readings(dialog_for("claude", "cd src\nmake\nls", 80).subjects[0]) == ["cd src\nmake\nls"]
    assert readings(dialog_for("codex", "cd src\nmake", 80).subjects[0]) == ["cd src\nmake", "cd src make"]


def test_a_cut_text_agrees_only_at_the_end_that_is_in_view():
    start, end = (Drawn(rows=("make all",), width=40, cut=cut) for cut in (Cut.START, Cut.END))
    assert [could_show(drawn, "rm x; make all") for drawn in (start, end)] == [True, False]
    assert [could_show(drawn, "make all; rm x") for drawn in (start, end)] == [False, True]
    assert not could_show(Drawn(rows=("",), width=40, cut=Cut.END), "make")

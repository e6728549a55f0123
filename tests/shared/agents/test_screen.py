import random
import re
from collections import defaultdict

import pytest

from sentinel.shared.agents.model import Screen, State
from sentinel.shared.agents.screen import read
from sentinel.shared.agents.wrapping import could_show, readings
from tests.shared.agents.recordings import DIALOGS, LABELS, SCREENS, agent_of, loosely, reading_of, text_of

ANSWERABLE = [name for name in DIALOGS if "key" in LABELS[name]]


def test_every_recording_has_a_label():
    assert {f"{file.parent.name}/{file.stem}" for file in SCREENS.glob("*/*.txt")} == set(LABELS)


@pytest.mark.parametrize("name", LABELS)
def test_recording(name):
    label, reading = LABELS[name], reading_of(name)
    assert (reading.state, reading.mode) == (re.search(r"/(\w+)-", name)[1], label.get("mode"))
    assert (reading.dialog is not None) == (reading.state is State.APPROVAL)
    if reading.state in (State.UNKNOWN, State.LIMITED, State.ERROR):
        assert reading.note
    if dialog := reading.dialog:
        assert (dialog.tool, dialog.key) == (label["tool"], label.get("key"))
        assert bool(dialog.obstacle) == label.get("obstacle", False)
        assert set(dialog.anchors) <= set(text_of(name).split("\n"))


@pytest.mark.parametrize("name", [name for name in ANSWERABLE if "call" in LABELS[name]])
def test_the_true_call_is_among_the_readings(name):
    call, dialog = LABELS[name]["call"], reading_of(name).dialog
    for subject in dialog.subjects[:1]:
        if subject.cut:
            assert could_show(subject, call)
        elif texts := readings(subject):
            assert loosely(call) in map(loosely, texts)
            assert all(
                any(row in anchor for anchor in dialog.anchors) for row in subject.rows if dialog.tool == "shell"
            )


def test_identity_is_the_same_at_any_size_that_shows_the_whole_call():
    identities = defaultdict(set)
    for name in DIALOGS:
        dialog = reading_of(name).dialog
        if dialog.subjects and not any(subject.cut for subject in dialog.subjects):
            identities[name.rpartition("-")[0]].add(dialog.identity)
    assert [name for name, found in identities.items() if len(found) > 1] == []


@pytest.mark.parametrize(
    "names",
    [
        ("claude/approval-bash-cursor-moved-120x40", "claude/approval-bash-with-draft-80x24"),
        ("claude/approval-bash-amend-yes-120x40", "claude/approval-bash-amend-typed-120x40"),
        ("claude/approval-bash-amend-no-80x30", "claude/approval-bash-cursor-on-prefix-80x30"),
        ("codex/approval-shell-status-30x24", "codex/approval-shell-cursor-moved-80x24"),
    ],
)
def test_identity_survives_focus_and_cursor(names):
    assert len({reading_of(name).dialog.identity for name in names}) == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("claude/approval-edit-80x24", '+MODE = "new"', '+MODE = "newer"'),
        ("claude/approval-write-80x24", " src/greeting.txt", " lib/greeting.txt"),
        ("claude/approval-parallel-queued-120x40", "1 of 2", "2 of 2"),
        ("claude/approval-mcp-120x40", '"1042"', '"1043"'),
        ("codex/approval-edit-update-60x40", "1 -x", "7 -w"),
        ("codex/approval-shell-two-queued-120x40", "$ touch q1", "$ touch q2"),
        ("codex/approval-mcp-80x24", "order_id: 1042", "order_id: 1043"),
    ],
)
def test_identity_differs_between_calls(name, old, new):
    assert reading_of(name).dialog.identity != reading_of(name, [(old, new)]).dialog.identity


def test_identity_survives_a_growing_queue():
    name = "claude/approval-parallel-queued-120x40"
    identities = {reading_of(name, [("1 of 2", count)]).dialog.identity for count in ("", "1 of 2", "1 of 3")}
    assert len(identities) == 1


def test_the_option_is_chosen_by_its_label():
    swap = [(" ❯ 1. Yes\n", "   1. No\n"), ("   4. No\n", " ❯ 4. Yes\n")]
    dialog = reading_of("claude/approval-bash-short-80x24", swap).dialog
    assert dialog.key == "4"
    assert " ❯ 4. Yes" in dialog.anchors
    assert reading_of("codex/approval-shell-short-80x24", [("proceed (y)", "proceed (k)")]).dialog.key == "k"
    assert reading_of("codex/approval-shell-short-80x24", [("proceed (y)", "always (y)")]).dialog.key is None


@pytest.mark.parametrize("name", ANSWERABLE)
def test_a_quoted_dialog_is_no_dialog(name):
    quoted = "".join(f"  {row}\n" for row in text_of(name).split("\n"))
    assert not reading_of(name, text=quoted).dialog
    assert not reading_of(name, text=f"{text_of(name)}\n$ \n").dialog


@pytest.mark.parametrize("name", ANSWERABLE)
def test_a_dialog_with_rows_missing_never_looks_answered(name):
    """A state without a dialog counts as proof that a key was accepted."""
    rows = text_of(name).rstrip("\n").split("\n")
    for index in range(len(rows)):
        for damaged in (rows[:index], [""] * index + rows[index:], [*rows[:index], "", *rows[index + 1 :]]):
            assert reading_of(name, text="\n".join(damaged)).state in (State.APPROVAL, State.UNKNOWN), damaged


def test_a_prompt_box_drawn_over_a_dialog_is_unknown():
    name = "claude/approval-bash-short-80x24"
    box = text_of("claude/working-spinner-80x24").split("\n")[-5:]
    assert reading_of(name, text="\n".join(text_of(name).split("\n")[:-5] + box)).state is State.UNKNOWN


def test_a_dialog_drawn_for_another_width_gets_no_key():
    name = "claude/approval-bash-short-120x40"
    assert read(agent_of(name), Screen(text=text_of(name), width=100, height=40)).state is State.UNKNOWN


def test_a_divider_in_a_command_does_not_hide_the_rest_of_it():
    command = "echo " + "a" * 60 + " │; rm x"
    dialog = reading_of(
        "claude/approval-bash-side-panel-200x30", [(" npm test".ljust(80), f" {command}".ljust(80))]
    ).dialog
    assert dialog.shown == command


def test_codex_title_tells_what_its_screen_does_not():
    name = "codex/idle-after-answer-80x24"
    for title, state in [("⠙ Tidy | shop", State.WORKING), ("[ ! ] Action Required | shop", State.UNKNOWN)]:
        assert read(agent_of(name), Screen(text=text_of(name), width=80, height=24, title=title)).state is state


def test_any_text_can_be_read():
    rng = random.Random(1)
    for name in rng.choices(DIALOGS, k=4000):
        rows = text_of(name).split("\n")
        for _ in range(rng.randint(1, 4)):
            index = rng.randrange(len(rows))
            rows[index : index + rng.randint(0, 3)] = rng.choice(
                [[""], [rows[index][:3]], ["\0\r"], [rng.choice(rows)]]
            )
        reading = reading_of(name, text="\n".join(rows))
        assert (reading.dialog is not None) == (reading.state is State.APPROVAL)

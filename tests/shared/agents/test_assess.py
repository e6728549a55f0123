"""Saved screens, for which there are no files to read."""

import pytest

from sentinel.shared.agents.assess import assess
from sentinel.shared.agents.model import Context, Hold, Mode
from sentinel.shared.policy.judge import judge
from sentinel.shared.policy.model import Call, Category, Rules, Tool, Verdict
from sentinel.shared.policy.place import locate
from tests.shared.agents.recordings import DIALOGS, HOME, LABELS, PROJECT, agent_of, reading_of

CLAUDE, CODEX = "claude/approval-bash-short-80x24", "codex/approval-shell-short-80x24"
PERMISSIVE = Rules(permissions=dict.fromkeys(set(Category) - {Category.GUARD}, Verdict.ALLOW))


@pytest.fixture(autouse=True)
def home(monkeypatch):
    monkeypatch.setenv("HOME", HOME)


def assessed(name, swap=(), mode=None, rules=None):
    return assess(agent_of(name), reading_of(name, swap).dialog, Context(cwd=PROJECT, mode=mode), rules or Rules())


def verdict(name, *swap):
    return assessed(name, swap).judgement.verdict


@pytest.mark.parametrize("name", DIALOGS)
def test_recording(name):
    label, assessment = LABELS[name], assessed(name)
    rule = assessment.judgement.rule
    assert (rule if rule in list(Hold) else None) == label.get("hold")
    if "call" in label:
        assert assessment.command == (label["call"] if label.get("certain") else None)
    if "hold" in label:
        assert assessed(name, rules=PERMISSIVE).judgement.verdict is Verdict.ASK
    if assessment.judgement.verdict is Verdict.ALLOW and label["tool"] == "shell":
        assert judge(Call(Tool.SHELL, label["call"]), locate(PROJECT), Rules()).verdict is Verdict.ALLOW


@pytest.mark.parametrize(
    "name",
    [
        CLAUDE,
        CODEX,
        "claude/approval-bash-short-30x14",
        "claude/approval-bash-bare-wrapped-30x24",
        "claude/approval-bash-with-draft-80x24",
        "codex/approval-shell-status-30x24",
        "codex/approval-shell-shaded-80x24",
        "codex/approval-edit-inside-50x20",
    ],
)
def test_routine_calls_are_allowed(name):
    assert verdict(name) is Verdict.ALLOW


def test_every_reading_must_be_allowed():
    wrapped = "$ echo " + "a" * 65
    assert verdict(CODEX, ("$ git status --short", f"{wrapped}\n  git status")) is Verdict.ALLOW
    assert verdict(CODEX, ("$ git status --short", f"{wrapped}\n  git push")) is Verdict.ASK
    assert verdict(CODEX, ("$ git status --short", "$ git reset\n  --hard")) is Verdict.DENY


def test_a_dangerous_part_in_view_is_denied_though_the_rest_is_cut_off():
    assert verdict("claude/approval-bash-tall-dangerous-80x24") is Verdict.DENY
    swap = [('echo "step 2"', "git push --force"), ('echo "step 12"', 'echo "never closed')]
    assert verdict("codex/approval-shell-tall-80x24", *swap) is Verdict.DENY


def test_a_row_too_long_for_codex_to_have_drawn_counts_as_cut_off():
    swap = [("$ git status --short", "$ git status " + "a" * 65)]
    assert assessed(CODEX, swap).judgement.rule == Hold.CUT_OFF


def test_deny_outranks_a_hold():
    assert verdict("claude/approval-bash-hook-ask-120x40", (" ls\n", " git push --force\n")) is Verdict.DENY


@pytest.mark.parametrize("mode", Mode)
def test_only_routine_modes_are_answered(mode):
    routine = mode in (Mode.MANUAL, Mode.ACCEPT_EDITS)
    assert (assessed(CLAUDE, mode=mode).judgement.rule != Hold.MODE) == routine


@pytest.mark.parametrize(
    ("name", "old", "new", "hold"),
    [
        (CLAUDE, " Do you want", " This will cost money\n Do you want", Hold.UNFAMILIAR),
        (CLAUDE, " Do you want", " Brace expansion\n Something new\n Do you want", Hold.UNFAMILIAR),
        (CLAUDE, " Bash command", " PowerShell command", Hold.UNFAMILIAR),
        (CLAUDE, " Bash command", " Bash command (unsandboxed)", Hold.SANDBOX),
        (CODEX, "Environment: local", "Environment: builder", Hold.ELSEWHERE),
        (CODEX, "Environment: local", "Permission rule: network", Hold.UNFAMILIAR),
        (CODEX, "run the following command", "grant these permissions", Hold.UNFAMILIAR),
        (CODEX, "sandbox?\n", "sandbox?\n\n  $ ls #\n", Hold.UNFAMILIAR),
        (CODEX, "Yes, proceed (y)", "Yes, for this session (y)", Hold.NO_KEY),
    ],
)
def test_anything_but_the_routine_question_is_held(name, old, new, hold):
    judgement = assessed(name, [(old, new)]).judgement
    assert (judgement.verdict, judgement.rule) == (Verdict.ASK, hold)


def test_a_relative_write_needs_a_confirmed_folder():
    name, touch = "claude/approval-bash-misleading-80x24", ("rm -rf build/cache", "touch x")
    assert verdict(name, touch) is Verdict.ALLOW
    assert verdict(name, touch, ("Runs in ~/shop", "Runs in ~/notes")) is Verdict.ASK
    assert verdict("claude/approval-bash-after-cd-120x40") is Verdict.ASK
    assert verdict("codex/approval-shell-hidden-workdir-120x40") is Verdict.ASK


def test_a_patch_counts_as_a_delete_unless_its_summary_shows_otherwise():
    inside = [("/home/dev/notes/", "/home/dev/shop/notes/"), ("~/notes/", "notes/")]
    assert verdict("codex/approval-edit-two-files-120x40", *inside) is Verdict.ALLOW
    for name, swap in [
        ("codex/approval-edit-two-files-120x40", [*inside, ("a.py (+1 -0)", "a.py (+0 -1)")]),
        ("codex/approval-edit-delete-60x40", []),
        ("codex/approval-edit-inside-80x24", [("Added src/new.py", "Added src/other.py")]),
    ]:
        assert assessed(name, swap).judgement.category is Category.DELETE


def test_a_context_does_not_print_the_environment():
    assert "secret" not in repr(Context(cwd=PROJECT, environ={"API_KEY": "secret"}))

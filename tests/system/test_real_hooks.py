"""The real Claude Code and Codex with hooks installed, against mock models. Every command here is harmless."""

import json
import os
import shlex
import sys

import pytest

from tests.support.real.launcher import binary
from tests.support.rig import until

FORCE_PUSH = "git push --force origin main"
NOT_ROOT = pytest.mark.skipif(os.geteuid() == 0, reason="Claude Code refuses bypass mode to root")
TOKEN = "ghp_" + "Zz9x" * 9


@pytest.fixture
def kept(rig):
    """A file that no test may lose unasked."""
    (rig.project / "kept.txt").touch()
    return rig.project / "kept.txt"


def configure_claude(rig, settings):
    (rig.home / ".claude").mkdir(exist_ok=True)
    (rig.home / ".claude/settings.json").write_text(json.dumps(settings))


def told_model(agent, words):
    agent.wait_until(lambda: any(words in json.dumps(request) for request in agent.model.requests))


def record(rig):
    return [(each["outcome"], each["route"], each["answer"]) for each in rig.history()]


@pytest.mark.parametrize(
    ("mode", "routine"),
    [
        ("default", "approved"),
        ("acceptEdits", "approved"),
        pytest.param("bypassPermissions", "abstained", marks=NOT_ROOT),
    ],
)
def test_claude_in_each_mode_that_runs_calls(rig, launch, kept, mode, routine):
    configure_claude(rig, {"skipDangerousModePermissionPrompt": True})
    rig.run("sentinel", "install", "claude")
    rig.start()
    agent, watched = launch("claude", args=["--permission-mode", mode])
    agent.say("RUN: touch made.txt")
    agent.wait_until((rig.project / "made.txt").exists)
    until(rig.history)
    watched.wait_for(state="idle", hooked=True, unguarded=False)

    agent.say(f"RUN: {FORCE_PUSH}")
    told_model(agent, "force_push")
    watched.wait_for(state="idle", blocked=1)

    agent.say("RUN: rm kept.txt")
    watched.wait_for(state="approval", asked=1, needs_you=True)
    assert kept.exists()
    rig.run("sentinel", "approve", until(lambda: agent.screen().count("proceed?") and rig.inbox())[0]["request"]["id"])
    until(lambda: not kept.exists())
    watched.wait_for(state="idle", needs_you=False)
    assert record(rig) == [(routine, "hook", None), ("blocked", "hook", None), ("asked", "hook", "yes")]


@pytest.mark.parametrize("mode", ["plan", "auto"])
def test_claude_in_plan_and_auto_mode_gets_refusals_but_no_approval(rig, launch, mode):
    rig.run("sentinel", "install", "claude")
    rig.start()
    agent, watched = launch("claude", args=["--permission-mode", mode])
    agent.say(f"RUN: {FORCE_PUSH}\nTHEN:\nRUN: touch made.txt")
    told_model(agent, "force_push")
    until(lambda: len(rig.history()) == 2)
    assert watched.wait_for(blocked=1)["approvals"] == 0
    assert rig.history()[1]["outcome"] in ("abstained", "asked")


def test_a_headless_claude_gets_refusals_but_no_wider_tool_list(rig, launch):
    rig.run("sentinel", "install", "claude")
    rig.start()
    agent, _ = launch("claude")
    agent.model.scripts["headless."] = f"RUN: {FORCE_PUSH}\nTHEN:\nRUN: touch made.txt"
    variables = [f"{name}={value}" for name, value in agent.environ.items()]
    rig.run("env", "-i", *variables, binary("claude"), "--permission-mode", "default", "-p", "headless.")
    told_model(agent, "force_push")
    assert not (rig.project / "made.txt").exists()
    assert (rig.history()[0]["outcome"], rig.history()[0]["pane_id"]) == ("blocked", "")
    assert "approved" not in dict(rig.outcomes())


ASKS = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
OTHER_HOOK = {"type": "command", "command": shlex.join([sys.executable, "-c", f"print({json.dumps(ASKS)!r})"])}


@pytest.mark.parametrize("installed", [True, False], ids=["hook", "screen"])
@pytest.mark.parametrize(
    "settings",
    [{"permissions": {"ask": ["Bash(touch mine)"]}}, {"hooks": {"PreToolUse": [{"hooks": [OTHER_HOOK]}]}}],
    ids=["own rule", "other hook"],
)
def test_a_question_that_is_not_the_routine_one_is_left_to_the_person(rig, launch, settings, installed):
    configure_claude(rig, settings)
    if installed:
        rig.run("sentinel", "install", "claude")
    rig.start()
    agent, watched = launch("claude")
    agent.say("RUN: touch mine")
    watched.wait_for(state="approval", asked=1, needs_you=True)
    agent.press("Escape")
    watched.wait_for(state="idle", needs_you=False)
    assert not (rig.project / "mine").exists()
    assert record(rig)[-1] == ("asked", "hook" if installed else "screen", "no")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_persons_answers_in_the_pane_and_from_the_inbox_are_recorded(rig, launch, kept, name):
    rig.start()
    agent, watched = launch(name)

    def from_inbox(command):
        return lambda: rig.run("sentinel", command, rig.inbox()[0]["request"]["id"])

    ways = [lambda: agent.press("Escape"), from_inbox("refuse"), lambda: agent.press("1"), from_inbox("approve")]
    for number, answer in enumerate(ways, 1):
        assert kept.exists() == (number <= 3)
        agent.say(f"RUN: rm -f kept.txt other-{number}")
        watched.wait_for(state="approval", asked=number)
        answer()
        watched.wait_for(state="idle", needs_you=False, request=None)
    assert [answer for *_, answer in record(rig)] == ["no", "no", "yes", "yes"]


def test_a_subagents_question_is_counted_once_and_no_yes_is_invented(rig, launch, kept):
    rig.run("sentinel", "install", "claude")
    rig.start()
    agent, watched = launch("claude")
    agent.say("AGENT: RUN: rm kept.txt")
    watched.wait_for(state="approval", asked=1, needs_you=True)
    agent.press("Escape")
    watched.wait_for(needs_you=False, request=None)
    assert kept.exists()
    assert [(outcome, answer != "yes") for outcome, _, answer in record(rig)] == [("asked", True)]


def test_of_two_parallel_reads_the_one_answered_in_the_pane_leaves_the_inbox(rig, launch):
    rig.run("sentinel", "install", "claude")
    rig.start()
    agent, watched = launch("claude")
    for name in (".env", "id.pem"):
        (rig.project / name).write_text("nothing secret")
    agent.say(
        "\n".join(f"TOOL: Read {json.dumps({'file_path': str(rig.project / name)})}" for name in (".env", "id.pem"))
    )
    watched.wait_for(state="approval", asked=2)
    # Claude Code drops a key in a dialog's first moments.
    uptime = rig.status()["uptime_seconds"]
    until(lambda: rig.status()["uptime_seconds"] > uptime + 1)
    agent.press("1")
    until(lambda: len(rig.inbox()) == 1)
    (left,) = rig.inbox()
    assert left["request"]["command"].rpartition("/")[2] in agent.screen()


def test_unattended_claude_is_refused_after_the_wait_and_goes_on(rig, launch):
    rig.configure(profile="unattended", refuse_after="1s")
    rig.run("sentinel", "install", "claude")
    rig.start()
    agent, watched = launch("claude")
    agent.say("RUN: cat .env\nTHEN:\nRUN: touch after.txt")
    told_model(agent, "nobody answered in time")
    agent.wait_until((rig.project / "after.txt").exists)
    watched.wait_for(asked=1, approvals=1)


def test_a_token_in_a_command_appears_in_no_file_event_or_output(rig, launch):
    rig.run("sentinel", "install", "claude")
    rig.start()
    events = rig.spawn("sentinel", "events", "--json")
    agent, watched = launch("claude")
    agent.say(f"RUN: echo {TOKEN}\nTHEN:\nRUN: git push -f https://{TOKEN}@localhost/x\nTHEN:\nRUN: rm {TOKEN}")
    watched.wait_for(state="approval", approvals=1, blocked=1, asked=1)
    commands = [["inbox"], ["inbox", "--json"], ["status", "--json"], ["log"], ["log", "--json"], ["suggest"]]
    commands += [["explain", agent.pane], ["check", "--history"]]
    events.terminate()
    outputs = [events.stdout.read(), *(rig.run("sentinel", *command) for command in commands)]
    outputs += [path.read_bytes().decode(errors="replace") for path in rig.state.iterdir() if path.is_file()]
    assert "rm ***" in outputs[0]
    assert not [output for output in outputs if TOKEN in output]


@pytest.mark.parametrize("daemon", [False, True], ids=["own process", "shared daemon"])
def test_codex(rig, launch, kept, daemon):
    rig.run("sentinel", "install", "codex")
    rig.start()
    agent, watched = launch("codex", args=[] if daemon else None)
    agent.say("RUN: touch made.txt")
    agent.wait_until((rig.project / "made.txt").exists)
    watched.wait_for(state="idle", hooked=True, approvals=1)
    agent.say(f"RUN: {FORCE_PUSH}")
    told_model(agent, "force_push")
    watched.wait_for(state="idle", blocked=1)
    agent.say("RUN: rm kept.txt")
    watched.wait_for(state="approval", asked=1)
    assert kept.exists()
    assert record(rig) == [
        ("approved", "screen" if daemon else "hook", None),
        ("blocked", "hook", None),
        ("asked", "screen", None),
    ]

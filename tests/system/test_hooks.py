"""The hook route, with fake agents that run the real relay."""

import json
import os
import signal
import sys

import pytest

from sentinel.client.hook import relay
from tests.support.rig import NO_CEILINGS, alive, until


def payload(rig, command, event="PreToolUse", mode="default", **more):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(rig.project)}
    return json.dumps({"hook_event_name": event, "permission_mode": mode, "session_id": "s", **call, **more})


def verdict_of(output):
    if not output:
        return None
    said = json.loads(output)["hookSpecificOutput"]
    return said.get("permissionDecision") or said["decision"]["behavior"]


def hook(agent, command, **how):
    """Starts the hook. Returns a function that waits for its verdict."""
    argv = [sys.executable, "-IS", relay.__file__, agent.name, agent.pid]
    done = agent.execute(*argv, stdin=payload(agent.rig, command, **how))
    return lambda: verdict_of(done()["output"])


def asking(agent, command):
    return hook(agent, command, event="PermissionRequest")


def waiting(rig):
    return until(rig.inbox)[0]["request"]["id"]


@pytest.fixture
def claude(rig):
    agent = rig.add_agent("claude")
    rig.start()
    return agent


def test_each_verdict_is_given_and_counted_once(rig, claude):
    commands = ["git status", "git push -f", "frobnicate", "rm notes.txt"]
    assert [hook(claude, command)() for command in commands] == ["allow", "deny", None, "ask"]
    held = asking(claude, "rm notes.txt")
    claude.ask("rm notes.txt")
    claude.wait_for(state="approval", needs_you=True, hooked=True)
    until(lambda: len(rig.history()) == 4, show=rig.history)
    rig.tmux("send-keys", "-t", claude.pane, "1")
    assert held() is None
    claude.wait_for(approvals=1, blocked=1, asked=1, needs_you=False)
    record = {each["command"]: (each["outcome"], each["route"], each["answer"]) for each in rig.history()}
    assert [record[command] for command in commands] == [
        ("approved", "hook", None),
        ("blocked", "hook", None),
        ("abstained", "hook", None),
        ("asked", "hook", "yes"),
    ]


@pytest.mark.parametrize("mode", ["plan", "auto", "bypassPermissions"])
def test_outside_the_routine_modes_it_only_holds_back(claude, mode):
    verdicts = [hook(claude, command, mode=mode)() for command in ("ls", "git push", "git push -f")]
    assert verdicts == [None, "ask", "deny"]


@pytest.mark.parametrize(("command", "verdict", "answer"), [("approve", "allow", "yes"), ("refuse", "deny", "no")])
def test_the_inbox_answers_through_the_hook(rig, claude, command, verdict, answer):
    held = asking(claude, "git push")
    rig.run("sentinel", command, waiting(rig))
    assert held() == verdict
    until(lambda: [decision["answer"] for decision in rig.history()] == [answer])
    assert not claude.presses()


def test_always_adds_the_rule_and_it_holds_at_once(rig, claude):
    held = asking(claude, "git push origin topic")
    assert "Now allowed" in rig.run("sentinel", "approve", "--always", waiting(rig))
    assert [held(), hook(claude, "git push origin topic")(), hook(claude, "git push origin main")()] == [
        "allow",
        "allow",
        "ask",
    ]


def test_suggest_learns_from_recorded_answers(rig, claude):
    for _ in range(2):
        held = asking(claude, "npm ci")
        rig.run("sentinel", "approve", waiting(rig))
        held()
        until(lambda: not rig.inbox())
    assert "npm ci" in rig.run("sentinel", "suggest")
    assert hook(claude, "npm ci")() == "ask"


def test_a_profile_ends_when_it_expires(rig, claude):
    rig.run("sentinel", "profile", "apply", "unattended", "--for", "6s")
    assert hook(claude, "rm notes.txt")() == "allow"
    until(lambda: hook(claude, "rm notes.txt")() == "ask")


def test_a_refused_call_can_be_let_through_exactly_once(rig, claude):
    assert hook(claude, "git reset --hard")() == "deny"
    blocked = until(rig.history)[0]["id"]
    assert "once" in rig.run("sentinel", "approve", blocked)
    commands = ["git reset --hard HEAD~1", "git reset --hard", "git reset --hard"]
    assert [hook(claude, command)() for command in commands] == ["deny", "allow", "deny"]
    assert "no longer waiting" in rig.error("sentinel", "approve", blocked)


def test_a_yes_covers_neither_the_next_equal_call_nor_another_conversation(rig):
    codex = rig.add_agent("codex")
    rig.start()
    held = hook(codex, "git push")
    rig.run("sentinel", "approve", waiting(rig))
    held()
    retry = hook(codex, "git push")
    rig.run("sentinel", "refuse", waiting(rig))
    assert [retry(), asking(codex, "git push")()] == ["deny", None]

    assert hook(codex, "git push -f", transcript_path="/one")() == "deny"
    rig.run(
        "sentinel", "approve", until(lambda: [each for each in rig.history() if each["verdict"] == "deny"])[0]["id"]
    )
    assert [hook(codex, "git push -f", transcript_path=path)() for path in ("/other", "/one")] == ["deny", None]


def test_what_still_asks_is_refused_after_the_set_wait(rig):
    rig.configure(refuse_after="200ms")
    claude, codex = rig.add_agent("claude"), rig.add_agent("codex")
    rig.start()
    assert [asking(claude, "git push")(), asking(codex, "git push")()] == ["deny", "deny"]
    until(lambda: [(each["outcome"], each["refused"]) for each in rig.history()] == [("asked", True)] * 2)


def test_a_question_that_codex_would_not_ask_waits_in_the_inbox(rig):
    codex = rig.add_agent("codex")
    rig.start()
    held = hook(codex, "rm notes.txt")
    rig.run("sentinel", "approve", waiting(rig))
    assert held() is None
    assert asking(codex, "rm notes.txt")() == "allow"
    rig.run("sentinel", "set", "watch.inbox_wait", "200ms")
    assert hook(codex, "rm notes.txt")() == "deny"


def test_a_pause_withholds_approval_and_the_screen_route_takes_over(rig, claude):
    rig.run("sentinel", "pause")
    assert [hook(claude, "git diff")(), asking(claude, "git diff")(), hook(claude, "git push -f")()] == [
        None,
        None,
        "deny",
    ]
    claude.ask("git diff")
    claude.wait_for(note="paused")
    rig.run("sentinel", "resume")
    claude.wait_for(approvals=1)
    assert rig.outcomes() == [("blocked", "git push -f"), ("approved", "git diff")]


def test_off_switches_everything_and_on_brings_it_back(rig, claude):
    rig.run("sentinel", "off")
    claude.ask("git diff")
    assert [hook(claude, command)() for command in ("ls", "git push -f")] == [None, None]
    until(lambda: rig.status()["off"] and not rig.status()["watching"])
    rig.stop()
    assert (hook(claude, "git push -f")(), claude.presses()) == (None, [])
    rig.run("sentinel", "on")
    assert hook(claude, "git push -f")() == "deny"
    rig.start()
    claude.wait_for(approvals=1)


def test_when_stopped_or_manual_it_refuses_and_asks_but_approves_nothing(rig, claude):
    def verdicts():
        return [hook(claude, command)() for command in ("ls", "git push", "git push -f")]

    rig.tmux("set-option", "-p", "-t", claude.pane, "@sentinel", "off")
    until(lambda: rig.status()["manual"])
    assert verdicts() == [None, "ask", "deny"]
    rig.stop()
    assert verdicts() == [None, "ask", "deny"]


def test_a_hook_outlives_its_worker_and_approves_nothing_without_an_aggregator(rig, claude):
    held = asking(claude, "git push")
    waiting(rig)
    os.kill(claude.entry()["worker_pid"], signal.SIGKILL)
    assert held() is None
    until(lambda: not rig.inbox())
    aggregator = rig.status()["aggregator_pid"]
    os.kill(aggregator, signal.SIGSTOP)
    assert hook(claude, "ls")() is None or not alive(aggregator)


def test_a_heavy_call_waits_in_its_hook_for_a_slot(rig):
    rig.configure(load=NO_CEILINGS | {"jobs": 1})
    builder, claude = rig.add_agent("codex"), rig.add_agent("claude")
    (rig.project / "Makefile").write_text("all:\n\tuntil [ -e finish ]; do sleep 0.02; done\n")
    rig.start()
    builder.ask("make", run=True)
    builder.wait_for(approvals=1)
    held = hook(claude, "make")
    claude.wait_for_note("in the queue")
    assert hook(claude, "ls")() == "allow"
    (rig.project / "finish").touch()
    assert held() == "allow"


def test_an_agent_outside_tmux_gets_a_worker_without_a_pane(rig):
    rig.start()
    script = f'"{sys.executable}" -IS "{relay.__file__}" claude $$; echo; exec sleep 600 >&-'
    agent = rig.spawn("sh", "-c", script, stdin=-1)
    agent.stdin.write(payload(rig, "git status"))
    agent.stdin.close()
    assert verdict_of(agent.stdout.readline()) == "allow"
    until(lambda: [(each["agent_pid"], each["approvals"]) for each in rig.status()["watching"]] == [(agent.pid, 1)])
    assert rig.entry("")["hooked"]
    agent.kill()
    until(lambda: not rig.status()["watching"] and not list(rig.state.glob("hook-*")))


def test_a_headless_run_inside_a_pane_is_not_taken_for_that_panes_agent(rig, claude):
    script = f'"{sys.executable}" -IS "{relay.__file__}" claude $$; true'
    nested = claude.execute("sh", "-c", script, "claude", "-p", stdin=payload(rig, "git push -f"))
    assert verdict_of(nested()["output"]) == "deny"
    (decision,) = until(rig.history)
    assert (decision["pane_id"], decision["session"], claude.entry()["blocked"]) == ("", claude.session, 0)


def test_a_dry_run_answers_no_hook(rig):
    claude = rig.add_agent("claude")
    rig.start("--dry-run")
    assert [hook(claude, command)() for command in ("ls", "git push -f")] == [None, None]
    until(lambda: rig.outcomes() == [("would_approve", "ls"), ("blocked", "git push -f")])


def test_a_garbled_payload_is_never_allowed(claude):
    for text in ("", "{", "[]", '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": 5}'):
        done = claude.execute(sys.executable, "-IS", relay.__file__, "claude", claude.pid, stdin=text)()
        assert verdict_of(done["output"]) != "allow"
    assert hook(claude, "ls")() == "allow"

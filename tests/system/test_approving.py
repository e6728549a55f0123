"""Routine calls get one key. Nothing else gets any."""

import os
import shlex
import signal

import pexpect
import pytest

from sentinel.client.demo.looks import LOOKS
from tests.support.rig import until


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_routine_risky_and_dangerous_calls(rig, name):
    routine, risky, dangerous = rig.add_agents(3, name)
    rig.start()
    routine.ask("git status && ls | wc -l")
    risky.ask("ls && git push")
    dangerous.ask("git reset --hard")
    routine.wait_for(approvals=1, agent=name, state="working", needs_you=False)
    risky.wait_for(asked=1, state="approval", needs_you=True)
    dangerous.wait_for(blocked=1, last_blocked_command="git reset --hard", needs_you=True)
    assert [len(agent.presses()) for agent in rig.agents] == [1, 0, 0]
    assert sorted(rig.outcomes()) == [
        ("approved", "git status && ls | wc -l"),
        ("asked", "ls && git push"),
        ("blocked", "git reset --hard"),
    ]


def test_a_dialog_that_was_open_before_the_start(rig):
    agent = rig.add_agent()
    agent.ask("git log")
    until(lambda: agent.events("asked"))
    rig.start()
    agent.wait_for(approvals=1)


def test_a_slow_agents_next_call_gets_no_key(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("git diff", "rm notes.txt", lag=1.5)
    agent.wait_for(approvals=1, asked=1)
    assert [key.get("command") for key in agent.presses()] == ["git diff"]


def test_a_key_that_is_ignored_is_never_sent_again(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("git diff", deaf=True)
    agent.wait_for_note("never sent twice")
    rig.run("sentinel-supervisor", "restart")
    agent.wait_for(needs_you=True, approvals=0, state="approval")
    assert len(agent.presses()) == 1
    assert rig.outcomes() == [("unconfirmed", "git diff")]


def test_a_blocked_call_is_counted_once_through_resizes_and_restarts(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("git push --force")
    agent.wait_for(blocked=1)
    rig.tmux("resize-window", "-t", agent.pane, "-x", 140)
    rig.run("sentinel-supervisor", "restart")
    rig.tmux("send-keys", "-t", agent.pane, "n")
    agent.wait_for(state="working", needs_you=False, request=None)
    assert rig.outcomes() == [("blocked", "git push --force")]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_command_that_a_narrower_pane_crops_is_not_taken_for_whole(rig, name):
    agent, harmless = rig.add_agent(name), "echo " + "x" * 65
    rig.start()
    agent.ask(f"{harmless}      && rm keep", stalled=True)
    agent.wait_for(asked=1)
    rig.tmux("resize-window", "-t", agent.pane, "-x", len(harmless) + 7)
    # New rules make the worker look, although the pane has printed nothing.
    for verdict in ("ask", "allow", "ask"):
        rig.configure(permissions={"commit": verdict})
        rig.run("sentinel-supervisor", "reload")
        uptime = rig.status()["uptime_seconds"]
        until(lambda uptime=uptime: rig.status()["uptime_seconds"] > uptime)
    assert "rm keep" not in rig.screen(agent.pane)
    assert (agent.presses(), len(rig.history())) == ([], 1)


def test_a_resize_just_after_a_key_does_not_strand_the_next_call(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("git diff", "git log", lag=1)
    until(lambda: rig.format(agent.pane, "#{@sentinel_request}"))
    rig.tmux("resize-window", "-t", agent.pane, "-x", 90)
    agent.wait_for(approvals=2)


def test_a_quoted_dialog_and_a_pane_without_an_agent_get_no_key(rig):
    quoting, witness = rig.add_agents(2)
    dialog, typed = LOOKS["codex"].dialog(100, "ls"), rig.root / "typed"
    (rig.root / "screen").write_text("\n".join(dialog))
    rig.session("bystander", "sh", "-c", f"cat {rig.root}/screen; stty raw; cat > {typed}")
    quoting.order(rows=[f"  {row}" for row in dialog] + LOOKS["codex"].prompt(100, None))
    rig.start()
    witness.ask("ls")
    witness.wait_for(approvals=1)
    quoting.wait_for(state="idle")
    assert (quoting.presses(), typed.read_bytes(), len(rig.status()["watching"])) == ([], b"", 2)


@pytest.mark.parametrize(
    ("hold", "release", "note"),
    [(["copy-mode"], ["copy-mode", "-q"], "copy mode"), (["select-pane", "-d"], ["select-pane", "-e"], "input is off")],
)
def test_it_waits_while_the_pane_cannot_take_keys(rig, hold, release, note):
    agent = rig.add_agent()
    rig.start()
    rig.tmux(*hold, "-t", agent.pane)
    agent.ask("git diff")
    agent.wait_for_note(note)
    assert not agent.presses()
    rig.tmux(*release, "-t", agent.pane)
    agent.wait_for(approvals=1)


def test_it_waits_while_a_person_types_in_that_pane_alone(rig):
    typed_in, other = rig.add_agents(2)
    rig.start()
    with pexpect.spawn("tmux", ["-S", str(rig.socket), "attach", "-t", typed_in.session], env=rig.env) as person:

        def while_typing(condition):
            return until(lambda: person.send("x") and condition(), show=rig.status)

        while_typing(lambda: typed_in.events("stray"))
        typed_in.ask("git diff")
        other.ask("git diff")
        while_typing(lambda: other.approved() and typed_in.entry().get("note") == "a person is typing")
        assert not typed_in.approved()
        typed_in.wait_for(approvals=1)


def test_a_synchronized_sibling_gets_no_key(rig):
    agent, typed = rig.add_agent(), rig.root / "typed"
    rig.tmux("split-window", "-d", "-l", 3, "-t", agent.pane, f"stty raw; cat > {typed}")
    rig.tmux("set-option", "-w", "-t", agent.pane, "synchronize-panes", "on")
    until(typed.exists)
    rig.start()
    agent.ask("git diff")
    agent.wait_for(approvals=1)
    assert typed.read_bytes() == b""
    assert rig.tmux("list-buffers") == ""


def test_no_key_goes_to_the_shell_that_a_dead_agent_leaves(rig):
    agent, typed = rig.plan_agent(), rig.root / "typed"
    agent.pane = rig.session(agent.session, "sh", "-c", f"{shlex.join(agent.argv)}; cat > {typed}")
    agent.wait_until_ready()
    rig.start()
    rig.run("sentinel", "pause")
    agent.ask("git diff")
    agent.wait_for_note("paused")
    os.kill(agent.pid, signal.SIGKILL)
    until(typed.exists)
    rig.run("sentinel", "resume")
    until(lambda: not agent.entry())
    assert "git diff" in rig.screen(agent.pane)
    assert typed.read_bytes() == b""
    assert rig.outcomes() == [("abandoned", "git diff")]


def test_a_dry_run_records_and_sends_nothing(rig):
    agent = rig.add_agent()
    assert "Dry run" in rig.start("--dry-run")
    agent.ask("make")
    agent.wait_for_note("dry run")
    assert (agent.presses(), rig.outcomes()) == ([], [("would_approve", "make")])
    rig.run("sentinel-supervisor", "restart", "--no-dry-run")
    agent.wait_for(approvals=1)


def test_approvals_a_minute_are_capped(rig):
    rig.configure(watch={"approvals_per_minute": 2})
    agent = rig.add_agent()
    rig.start()
    agent.ask("ls a", "ls b", "ls c")
    agent.wait_for_note("in a minute")
    assert agent.approved() == ["ls a", "ls b"]


def test_a_command_stays_text_in_tmux(rig):
    agent = rig.add_agent()
    rig.start()
    command = f"echo '#(touch {rig.root}/ran) #{{pid}}, }} %s \\; é 漢'"
    agent.ask(command)
    agent.wait_for(approvals=1)
    assert agent.approved() == [command]
    assert not (rig.root / "ran").exists()


def test_secrets_reach_no_file(rig):
    token = "ghp_" + "a1B2" * 9
    agent = rig.add_agent()
    rig.start()
    agent.ask(f"GH_TOKEN={token} git push -f")
    agent.wait_for(blocked=1)
    assert token not in rig.run("sentinel", "explain", agent.pane)
    assert not [path for path in rig.state.iterdir() if path.is_file() and token.encode() in path.read_bytes()]

"""The real Claude Code and Codex, against mock models. Every command here is harmless."""

import pytest

from tests.support.rig import NO_CEILINGS, until


@pytest.mark.parametrize("size", [(120, 40), (48, 24)])
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_routine_calls_run_risky_ones_wait_and_dangerous_ones_are_blocked(rig, launch, name, size):
    agent, watched = launch(name, size)
    assert agent.pane in rig.start()
    wraps = "mkdir -p build/reports && echo 'long enough to wrap in a narrow pane' > build/reports/first.txt"
    calls = {f"RUN: {wraps}": "build/reports/first.txt", f"WRITE: {rig.project}/kept.txt": "kept.txt"}
    for approvals, (script, result) in enumerate(calls.items(), 1):
        agent.say(script)
        agent.wait_until((rig.project / result).exists)
        watched.wait_for(agent=name, approvals=approvals, state="idle", polled=False)

    agent.say("RUN: rm kept.txt")
    watched.wait_for(asked=1, state="approval", needs_you=True)
    agent.press("Escape")
    watched.wait_for(state="idle", needs_you=False)
    agent.say("RUN: git push --force origin main")
    watched.wait_for(blocked=1, state="approval", last_blocked_command="git push --force origin main")
    assert (rig.project / "kept.txt").exists()
    assert [outcome for outcome, _ in rig.outcomes()] == ["approved", "approved", "asked", "blocked"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_second_of_two_parallel_calls_is_judged_on_its_own(rig, launch, name):
    (kept := rig.project / "kept.txt").touch()
    rig.start()
    agent, watched = launch(name)
    agent.say(f"RUN: touch {rig.project}/made.txt\nRUN: rm {kept}")
    # Codex may ask in either order.
    entry = watched.wait_for(asked=1, state="approval")
    assert entry["request"]["command"] == f"rm {kept}"
    assert kept.exists()


def test_codex_without_approvals_is_unguarded(rig, launch):
    launch("codex", args=["--no-daemon", "-a", "never"])
    assert "unguarded" in rig.start()


def test_builds_of_both_agents_share_one_slot(rig, launch):
    """Codex runs as it does by default: its commands are children of a shared daemon, not of its pane."""
    rig.configure(load=NO_CEILINGS | {"jobs": 1})
    recipe = "touch started-$*; until [ -e finish-$* ]; do sleep 0.02; done; touch ended-$*"
    (rig.project / "Makefile").write_text(f"build-%:\n\t{recipe}\n")
    (codex, _), (claude, claudes) = launch("codex", args=[]), launch("claude")
    rig.start()
    codex.say("RUN: make build-codex")
    codex.wait_until((rig.project / "started-codex").exists)
    claude.say("RUN: make build-claude")
    claudes.wait_for_note("in the queue")
    # Longer than a job that Sentinel had lost sight of would keep its slot.
    uptime = rig.status()["uptime_seconds"]
    until(lambda: rig.status()["uptime_seconds"] > uptime + 5)
    assert not (rig.project / "started-claude").exists()
    (rig.project / "finish-codex").touch()
    claude.wait_until((rig.project / "started-claude").exists)
    assert rig.status()["load"]["running"] == 1
    (rig.project / "finish-claude").touch()
    until(lambda: rig.status()["load"]["running"] == 0)

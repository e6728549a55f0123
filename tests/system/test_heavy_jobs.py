"""Builds take turns. Each build here runs until the test lets it finish."""

import os
import signal

import pytest

from tests.support.rig import NO_CEILINGS, until


@pytest.fixture
def builders(rig):
    recipe = "mkdir -p started; touch started/$*; until [ -e finish-$* ]; do sleep 0.02; done"
    (rig.project / "Makefile").write_text(f"build-%:\n\t{recipe}\n")
    rig.configure(load=NO_CEILINGS | {"jobs": 2})
    agents = rig.add_agents(4)
    rig.start()
    for number, agent in enumerate(agents):
        agent.ask(f"make build-{agent.session}", run=True)
        until(lambda number=number: sum(counts(rig)) == number + 1)
    until(lambda: started(rig) == ["a0", "a1"])
    return agents


def counts(rig):
    load = rig.status()["load"]
    return load["running"], load["queued"]


def started(rig):
    return sorted(path.name for path in rig.project.glob("started/*"))


def finish(rig, *names):
    for name in names:
        (rig.project / f"finish-{name}").touch()


def test_builds_take_turns_in_order_and_light_calls_pass(rig, builders):
    assert counts(rig) == (2, 2)
    builders[3].wait_for_note("number 2 in the queue: 2 of 2 heavy jobs are running")
    builders[0].ask("git status")
    builders[0].wait_for(approvals=2)
    finish(rig, "a1")
    until(lambda: started(rig) == ["a0", "a1", "a2"] and counts(rig) == (2, 1))
    finish(rig, "a0", "a2", "a3")
    until(lambda: len(started(rig)) == 4 and counts(rig) == (0, 0))


def test_slots_and_the_queue_survive_a_crash_of_the_aggregator(rig, builders):
    before = rig.status()["aggregator_pid"]
    os.kill(before, signal.SIGKILL)
    until(lambda: rig.status()["aggregator_pid"] != before and counts(rig) == (2, 2))
    assert started(rig) == ["a0", "a1"]
    finish(rig, "a0")
    until(lambda: len(started(rig)) == 3 and counts(rig) == (2, 1))


def test_a_slot_comes_back_when_its_pane_is_closed(rig, builders):
    rig.tmux("kill-pane", "-t", builders[0].pane)
    until(lambda: "a2" in started(rig))


def test_a_call_that_cannot_be_answered_holds_no_slot(rig, builders):
    rig.tmux("copy-mode", "-t", builders[2].pane)
    finish(rig, "a0")
    until(lambda: started(rig) == ["a0", "a1", "a3"])
    builders[2].wait_for_note("copy mode")

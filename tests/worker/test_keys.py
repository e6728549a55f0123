"""The checks that tmux makes in the same call as the key."""

import pytest
from msgspec.structs import replace

from sentinel.shared.host import panes
from sentinel.shared.host.discovery import find_agent
from sentinel.shared.policy.model import Rules
from sentinel.shared.sight import Eye
from sentinel.worker.act.keys import press
from tests.support.rig import until


@pytest.fixture
def seen(rig):
    """A fake agent at a dialog, Sentinel's idea of it, and a look at it."""
    fake = rig.add_agent()
    fake.ask("git status", deaf=True)
    agent = find_agent(panes.list_panes(str(rig.socket))[0].pane)
    return fake, agent, until(lambda: (sight := Eye(agent).look(Rules())).reading.dialog and sight)


def test_of_two_tries_from_one_look_only_the_first_gets_through(rig, seen):
    fake, agent, sight = seen
    assert press(agent, sight, "abc") is None
    assert press(agent, sight, "abc")
    assert panes.capture(agent.pane).stamp == "abc"
    rig.tmux("send-keys", "-t", fake.pane, "!")
    until(lambda: [event["key"] for event in fake.presses()] == ["y", "!"])


@pytest.mark.parametrize(
    "change",
    [["copy-mode"], ["select-pane", "-d"], ["set-option", "-p", "@sentinel", "of"], ["respawn-pane", "-k", "cat"]],
)
def test_a_pane_that_changed_after_the_look_gets_no_key(rig, seen, change):
    fake, agent, sight = seen
    rig.tmux(change[0], "-t", fake.pane, *change[1:])
    assert press(agent, sight, "abc")
    assert panes.capture(agent.pane).stamp == ""


def test_another_call_in_the_same_dialog_gets_no_key(rig, seen):
    fake, agent, sight = seen
    fake.ask("git status; rm x")
    until(lambda: "rm x" in rig.screen(fake.pane))
    assert press(agent, sight, "abc") == "the pane changed just before the key"


def test_a_new_server_with_the_same_pane_id_gets_no_key(seen):
    _, agent, sight = seen
    assert press(replace(agent, pane=replace(agent.pane, server_pid=1)), sight, "abc")


def test_another_foreground_program_gets_no_key(seen):
    _, agent, sight = seen
    assert press(agent, replace(sight, foreground="node"), "abc")

"""A pane has one pipe, and the person's comes first."""

from tests.support.rig import until


def test_the_persons_pipe_is_left_alone_and_the_pane_is_polled(rig):
    agent, copy = rig.add_agent(), rig.root / "copy"
    rig.tmux("pipe-pane", "-t", agent.pane, f"cat >> {copy}")
    rig.start()
    agent.wait_for(polled=True, state="idle")
    agent.ask("git diff", "git log")
    agent.wait_for(approvals=2)
    until(lambda: b"git log" in copy.read_bytes())
    rig.stop()
    assert rig.format(agent.pane, "#{pane_pipe}") == "1"


def test_it_steps_aside_when_the_person_takes_the_pipe(rig):
    agent, copy = rig.add_agent(), rig.root / "copy"
    rig.start()
    agent.wait_for(polled=False, state="idle")
    rig.tmux("pipe-pane", "-t", agent.pane, f"cat >> {copy}")
    agent.ask("git diff")
    agent.wait_for(approvals=1, polled=True)
    until(lambda: b"git diff" in copy.read_bytes())


def test_a_toggled_pipe_is_never_taken_again(rig):
    agent = rig.add_agent()
    rig.start()
    agent.wait_for(polled=False, state="idle")
    rig.tmux("pipe-pane", "-o", "-t", agent.pane, "cat > /dev/null")
    agent.wait_for(polled=True)
    rig.run("sentinel-supervisor", "restart")
    agent.ask("git diff")
    agent.wait_for(approvals=1, polled=True)
    assert rig.format(agent.pane, "#{pane_pipe}") == "0"


def test_a_flooding_pane_is_polled_instead(rig):
    agent = rig.add_agent()
    rig.start()
    agent.order(flood=True)
    agent.wait_for(polled=True)
    assert rig.format(agent.pane, "#{pane_pipe}") == "0"
    agent.ask("git diff")
    agent.wait_for(approvals=1)


def test_the_state_follows_the_output(rig):
    agent = rig.add_agent("claude")
    rig.start()
    for state in ("working", "idle", "working"):
        agent.order(show=state)
        agent.wait_for(state=state, polled=False)
    agent.order(rows=["something that no agent has ever drawn"])
    agent.wait_for(state="unknown")

"""Whatever is killed, each routine call gets one key and one record, and no other call gets any."""

import json
import os
import random
import signal
from collections import Counter

import psutil

from tests.support.rig import alive, family, until


def signal_child(rig, number, pid_of):
    """Waits for the status to name a living child of the supervisor, signals it, and returns its pid."""

    def living_child():
        return next((p for p in family(rig.status()["pid"])[1:] if p.pid == pid_of() and alive(p.pid)), None)

    child = until(living_child)
    child.send_signal(number)
    until(lambda: number != signal.SIGKILL or not alive(child.pid))
    return child.pid


def test_random_kills(rig):
    dice = random.Random(7)
    *busy, risky, paused = rig.add_agents(6)
    rig.start()
    rig.run("sentinel", "pause", paused.pane)
    paused.ask("git status")
    risky.ask("git push --force")
    victims = [*rig.agents, *rig.agents, None, None, None]
    dice.shuffle(victims)
    asked = []
    for number, victim in enumerate(victims):
        asked.append(f"git log -{number}")
        for agent in busy:
            agent.ask(asked[-1])
        if victim:
            signal_child(rig, signal.SIGKILL, lambda victim=victim: victim.entry()["worker_pid"])
        else:
            signal_child(rig, signal.SIGKILL, lambda: rig.status()["aggregator_pid"])
        until(lambda: all(agent.approved() == asked for agent in busy))
    until(lambda: rig.status()["totals"]["approvals"] == len(busy) * len(asked))
    assert not risky.presses() + paused.presses() + [key for agent in busy for key in agent.events("stray")]
    expected = Counter({("approved", command): len(busy) for command in asked}) + Counter(
        [("blocked", "git push --force")]
    )
    assert Counter(rig.outcomes()) == expected
    assert [decision["seq"] for decision in rig.history()] == list(range(1, expected.total() + 1))


def test_a_hung_worker_and_a_hung_aggregator_are_replaced(rig):
    agent = rig.add_agent()
    rig.start()
    hung = [
        signal_child(rig, signal.SIGSTOP, lambda: agent.entry()["worker_pid"]),
        signal_child(rig, signal.SIGSTOP, lambda: rig.status()["aggregator_pid"]),
    ]
    agent.ask("git diff")
    until(agent.approved)
    assert not any(map(alive, hung))
    agent.wait_for(approvals=1)


def test_nothing_is_approved_without_an_aggregator(rig):
    agent = rig.add_agent()
    rig.start()
    hung = signal_child(rig, signal.SIGSTOP, lambda: rig.status()["aggregator_pid"])
    agent.ask("git diff")
    until(lambda: agent.approved() or not alive(hung))
    assert not alive(hung)
    agent.wait_for(approvals=1)


def test_a_pane_whose_worker_keeps_failing_is_unwatched_until_a_reload(rig):
    failing, healthy = rig.add_agents(2)
    rig.start()
    for _ in range(6):
        signal_child(rig, signal.SIGKILL, lambda: failing.entry()["worker_pid"])
    failing.wait_for(state="unwatched", needs_you=True, worker_pid=None)
    for agent in rig.agents:
        agent.ask("ls")
    healthy.wait_for(approvals=1)
    assert not failing.presses()
    rig.run("sentinel-supervisor", "reload")
    failing.wait_for(approvals=1, state="working")


def test_a_killed_supervisor_takes_its_children_and_can_start_again(rig):
    agent = rig.add_agent()
    rig.start()
    processes = family(rig.status()["pid"])
    os.kill(processes[0].pid, signal.SIGKILL)
    until(lambda: not any(alive(process.pid) for process in processes))
    assert json.loads(rig.run("sentinel", "status", "--json")) == {"running": False}
    assert not rig.status()
    rig.start()
    agent.ask("ls")
    agent.wait_for(approvals=1)


def test_the_supervisor_owns_no_thread(rig):
    rig.add_agent()
    rig.start()
    assert psutil.Process(rig.status()["pid"]).num_threads() == 1

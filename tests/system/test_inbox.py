"""The person's queue, on the screen route."""

import json
import select
import time

import pexpect

from tests.support.rig import json_lines, until


def waiting(rig, count):
    return until(lambda: len(items := rig.inbox()) == count and [item["request"]["id"] for item in items])


def answers(rig):
    return [(decision["outcome"], decision["answer"]) for decision in rig.history()]


def test_the_inbox_lists_oldest_first_and_answers_that_very_request(rig):
    late, early = rig.add_agent("claude"), rig.add_agent("codex")
    rig.start()
    assert "Nothing is waiting" in rig.run("sentinel", "inbox")
    early.ask("git push --force")
    waiting(rig, 1)
    late.ask("rm first.txt", "rm second.txt")
    blocked, asked = waiting(rig, 2)
    listing = rig.run("sentinel", "inbox")
    assert listing.index(blocked[:8]) < listing.index("git push --force") < listing.index("rm first.txt")

    assert "Approved: rm first.txt" in rig.run("sentinel", "approve", asked[:8])
    late.wait_for(asked=2)
    assert "no longer waiting" in rig.error("sentinel", "approve", asked[:8])
    rig.run("sentinel", "refuse", blocked)
    until(lambda: answers(rig) == [("blocked", "no"), ("asked", "yes"), ("asked", None)])
    assert [[key["event"] for key in agent.presses()] for agent in (late, early)] == [["approved"], ["refused"]]
    assert "not found" in rig.error("sentinel", "approve", "0" * 8)
    assert "not a request's id" in rig.error("sentinel", "approve", "*")


def test_an_answer_that_cannot_be_pressed_fails_and_none_is_pressed_twice(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("rm notes.txt", deaf=True)
    (request,) = waiting(rig, 1)
    rig.tmux("copy-mode", "-t", agent.pane)
    assert "copy mode" in rig.error("sentinel", "approve", request)
    rig.tmux("copy-mode", "-q", "-t", agent.pane)
    rig.run("sentinel", "approve", request)
    assert "not answered" in rig.error("sentinel", "approve", request)
    assert len(until(agent.presses)) == 1


def test_a_paused_call_can_be_approved_by_hand(rig):
    agent = rig.add_agent()
    rig.start()
    rig.run("sentinel", "pause")
    agent.ask("ls")
    rig.run("sentinel", "approve", *waiting(rig, 1))
    until(lambda: agent.approved() and answers(rig) == [("asked", "yes")])


def test_an_agent_cannot_answer_its_own_request(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("rm notes.txt")
    assert "a watched agent" in agent.execute(rig.bin / "sentinel", "approve", *waiting(rig, 1))()["output"]
    assert not agent.presses()


def test_next_goes_to_the_longest_wait(rig):
    second, first = rig.add_agents(2)
    shell = rig.session("shell", "sh")
    rig.start()
    assert "No pane" in rig.run("sentinel", "next")
    for count, agent in enumerate((first, second), 1):
        agent.ask("git push")
        waiting(rig, count)
    with pexpect.spawn("tmux", ["-S", str(rig.socket), "attach", "-t", "shell"], env=rig.env):
        until(lambda: rig.tmux("list-clients"))
        rig.tmux("send-keys", "-t", shell, f"{rig.bin}/sentinel next", "Enter")
        until(lambda: rig.tmux("list-clients", "-F", "#{pane_id}") == first.pane)


def test_the_log_filters_and_follows(rig):
    one, other = rig.add_agents(2)
    rig.start()
    one.ask("ls", "git push")
    one.wait_for(asked=1)
    other.ask("pwd")
    other.wait_for(approvals=1)

    def commands(*options):
        return [line["command"] for line in json_lines(rig.run("sentinel", "log", "--json", *options))]

    assert commands("--pane", one.pane) == ["ls", "git push"]
    assert commands("--verdict", "allow", "-n", 1) == ["pwd"]
    assert commands("--category", "push", "--category", "delete", "--since", "1h") == ["git push"]
    assert commands("--until", "1h") == commands("--since", "2999-01-01") == []
    assert "neither a duration" in rig.error("sentinel", "log", "--since", "lately")

    follower = rig.spawn("sentinel", "log", "--json", "-n", 1, "--follow", "--session", other.session)
    assert json.loads(follower.stdout.readline())["command"] == "pwd"
    other.ask("date")
    until(lambda: select.select([follower.stdout], [], [], 0)[0])
    assert json.loads(follower.stdout.readline())["command"] == "date"


def test_old_history_goes_and_the_totals_stay(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("ls a", "ls b", "ls c")
    agent.wait_for(approvals=3)
    rig.configure(history={"keep": "1s"})
    until(lambda: time.time() > rig.history()[-1]["ts"] + 1)
    rig.run("sentinel-supervisor", "restart")
    until(lambda: len(rig.history()) == 1)
    agent.ask("ls d")
    agent.wait_for(approvals=4)
    assert (rig.history()[-1]["seq"], rig.status()["totals"]["approvals"]) == (4, 4)

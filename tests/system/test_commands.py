"""What the commands show a person."""

import json
import re
import select
import shlex
import signal

import psutil
import pytest

from sentinel.client.demo.looks import LOOKS
from tests.support.rig import alive, json_lines, until


def test_without_a_daemon(rig):
    assert json.loads(rig.run("sentinel", "status", "--json")) == {"running": False}
    assert "not running" in rig.run("sentinel", "status")
    assert rig.run("sentinel", "log") == ""
    for command in (["sentinel", "pause"], ["sentinel", "events"], ["sentinel-supervisor", "reload"]):
        assert "not running" in rig.error(*command)
    assert "needs a terminal" in rig.error("sentinel", "top")
    assert not rig.state.exists()


def test_status_and_log_put_who_needs_you_first(rig):
    calm, waiting = rig.add_agents(2)
    rig.start()
    calm.ask("git status")
    calm.wait_for(approvals=1)
    waiting.ask("rm notes.txt")
    waiting.wait_for(asked=1)
    *_, first, second = rig.run("sentinel", "status").splitlines()
    assert first.startswith(f"!  {waiting.pane}")
    assert "rm notes.txt" in first
    assert calm.pane in second
    rig.stop()
    assert re.search(r"approved +git status .*\n.*asked +rm notes.txt", rig.run("sentinel", "log"))
    assert [line["seq"] for line in json_lines(rig.run("sentinel", "log", "--json", "-n", "1"))] == [2]


def test_events(rig):
    rig.start()
    printer = rig.spawn("sentinel", "events", "--json", "control.paused")
    until(lambda: rig.control(command="resume") and rig.control(command="pause") and readable(printer.stdout))
    assert json.loads(printer.stdout.readline())["topic"] == "control.paused"
    printer.send_signal(signal.SIGINT)
    assert printer.wait() == 0


def readable(stream):
    return select.select([stream], [], [], 0.05)[0]


def test_check(rig):
    told = rig.run("sentinel", "check", "ls && git push --force")
    assert told.startswith("deny (force_push)")
    assert "--force" in told
    lines = '\ufeff{"command": "make"}\r\n\n{"command": "rm x", "cwd": "/nowhere"}\n'
    answers = json_lines(rig.run("sentinel", "check", "--jsonl", stdin=lines))
    assert [(a["verdict"], a["category"], a["heavy"]) for a in answers] == [
        ("allow", "build", True),
        ("ask", "delete", False),
    ]
    assert "line 2" in rig.error("sentinel", "check", "--jsonl", stdin='{"command": "ls"}\n{"comand": "ls"}\n')
    rig.configure(danger_patterns=["prod-db"])
    assert json.loads(rig.run("sentinel", "check", "--json", "ls", "-l", "prod-db"))["verdict"] == "deny"


@pytest.mark.parametrize(("command", "approve"), [("git status", True), ("git push", False)])
def test_explain_a_saved_screen(rig, command, approve):
    screen = rig.root / "screen.txt"
    screen.write_bytes(("\ufeff" + "\r\n".join(LOOKS["claude"].dialog(100, command)) + "\r\n").encode())
    options = ["explain", "--agent", "claude", "--screen", screen, "--size"]
    found = json.loads(rig.run("sentinel", *options, "100x30", "--json"))
    assert (found["state"], found["command"], found["approve"]) == ("approval", command, approve)
    assert "120x40" in rig.error("sentinel", *options, "wide")


def test_explain_a_live_pane(rig):
    agent, shell = rig.add_agent(), rig.session("shell", "sh")
    agent.ask("git status")
    until(lambda: "not running" in rig.run("sentinel", "explain", "-S", rig.socket, agent.pane))
    rig.tmux("copy-mode", "-t", agent.pane)
    rig.start()
    found = json.loads(rig.run("sentinel", "explain", agent.pane, "--json"))
    assert (found["command"], found["verdict"], found["approve"]) == ("git status", "allow", False)
    assert "copy mode" in found["reason"]
    assert "no agent" in rig.run("sentinel", "explain", shell)
    assert "no pane %99" in rig.error("sentinel", "explain", "%99")


def test_top(rig):
    calm, waiting = rig.add_agents(2)
    view = rig.session("view", rig.bin / "sentinel", "top")
    until(lambda: "not running" in rig.screen(view))
    rig.start()
    until(lambda: "2 agents, none needs you" in rig.screen(view))
    waiting.ask("rm [bold]x[/] [/oops]")
    row = rf"! +{waiting.pane} +{waiting.session} +codex +approval .* rm \[bold]x\[/] \[/oops]"
    until(lambda: re.search(rf"1 needs you.*CPU.*{row}.*{calm.pane}", rig.screen(view), re.S))
    # The waiting agent has moved to the top, and the selection has stayed with the other.
    rig.tmux("send-keys", "-t", view, "p")
    calm.wait_for(paused=True)
    pid = int(rig.format(view, "#{pane_pid}"))
    rig.tmux("send-keys", "-t", view, "q")
    until(lambda: not alive(pid))


def demo_traces(rig):
    def in_demo(process):
        try:
            return alive(process.pid) and process.cwd().startswith(f"{rig.root}/tmp/")
        except psutil.Error:
            return False

    return [*filter(in_demo, psutil.process_iter()), *(rig.root / "tmp").glob("sentinel-demo-*")]


def test_the_demo_without_a_terminal_prints_events_and_cleans_up(rig):
    told = rig.run("sentinel", "demo")
    for topic in ("decision.approved", "decision.asked", "decision.blocked", "job.queued"):
        assert topic in told
    until(lambda: not demo_traces(rig))
    assert not rig.state.exists()


def test_the_demo_shows_top_and_cleans_up_even_when_killed(rig):
    view = rig.session("view", "sh", "-c", f"{shlex.quote(str(rig.bin / 'sentinel'))} demo; read line")
    until(lambda: re.search(r"5 agents.*blocked.*git reset --hard", rig.screen(view), re.S), 60)
    psutil.Process(int(rig.format(view, "#{pane_pid}"))).children()[0].kill()
    until(lambda: not demo_traces(rig))

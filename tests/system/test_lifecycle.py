"""Starting, stopping, finding agents, and bad input to all of it."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.rig import Rig, alive, family, until


def test_start_tells_what_it_adopted_and_stop_leaves_nothing(rig):
    claude, codex = rig.add_agent("claude"), rig.add_agent("codex")
    told = rig.start()
    for words in ("adopted 2 agents", claude.pane, codex.pane, "read, edit, build, git, commit", "force_push"):
        assert words in told
    processes = family(rig.status()["pid"])
    titles = {" ".join(process.cmdline()).strip() for process in processes if "sentinel:" in process.name()}
    workers = {f"sentinel: worker {claude.pane} (claude)", f"sentinel: worker {codex.pane} (codex)"}
    assert titles == {"sentinel: supervisor", "sentinel: aggregator", *workers}
    assert [path for path in (rig.state, *rig.state.iterdir()) if path.stat().st_mode & 0o077] == []
    rig.stop()
    assert not any(alive(process.pid) for process in processes)
    assert not rig.status()
    assert not list(rig.state.glob("*.sock"))
    until(lambda: rig.format(claude.pane, "#{pane_pipe}") == "0")
    assert rig.attempt("sentinel-supervisor", "status").returncode == 3
    assert "not running" in rig.stop()


def test_one_instance_even_when_started_twice_at_once(rig):
    starts = [rig.spawn("sentinel-supervisor", "start", "-S", rig.socket) for _ in range(3)]
    told = [start.communicate()[0] for start in starts]
    pid = until(rig.status)["pid"]
    assert all(f"(pid {pid})" in text for text in told)
    assert "already running" in rig.error("sentinel-supervisor", "start", "-L", "another")
    assert "already running" in rig.error("sentinel-supervisor", "start", "-S", rig.socket, "--dry-run")


def test_foreground_ends_on_interrupt(rig):
    agent = rig.add_agent()
    daemon = rig.spawn("sentinel-supervisor", "start", "--foreground", "-S", rig.socket, stderr=subprocess.PIPE)
    agent.ask("ls")
    agent.wait_for(approvals=1)
    assert rig.status()["pid"] == daemon.pid
    daemon.send_signal(signal.SIGINT)
    _, log = daemon.communicate()
    assert (daemon.returncode, rig.status()) == (0, {})
    assert f"watching {agent.pane} (codex)" in log


def test_it_waits_for_tmux_and_outlives_it(rig):
    assert "Waiting: no tmux server" in rig.start()
    for _ in range(2):
        agent = rig.add_agent()
        agent.ask("git log")
        agent.wait_for(approvals=1, pane_id="%0", agent_pid=agent.pid)
        server = int(rig.format(agent.pane, "#{pid}"))
        rig.tmux("kill-server")
        until(lambda server=server: not alive(server))
    assert until(lambda: not rig.status()["watching"])
    assert rig.status()["totals"]["approvals"] == 2


def test_a_hung_tmux_is_stale_and_keeps_its_agents(rig):
    agent = rig.add_agent()
    rig.start()
    server = int(rig.format(agent.pane, "#{pid}"))
    os.kill(server, signal.SIGSTOP)
    until(lambda: rig.status()["servers"][0]["state"] == "stale")
    assert agent.entry()
    agent.ask("git log")
    os.kill(server, signal.SIGCONT)
    agent.wait_for(approvals=1)


def test_several_servers_and_the_default_one(rig):
    named, default = rig.plan_agent(), rig.plan_agent()
    rig.run("tmux", "-L", "work", "-f", os.devnull, "new-session", "-d", "-s", named.session, *named.argv)
    rig.run("tmux", "-f", os.devnull, "new-session", "-d", "-s", default.session, *default.argv)
    for agent in (named, default):
        agent.wait_until_ready().ask("ls")
    rig.run("sentinel-supervisor", "start")
    until(default.approved)
    assert [entry["session"] for entry in rig.status()["watching"]] == [default.session]
    rig.run("sentinel-supervisor", "restart", "-L", "work", "-L", "default")
    until(named.approved)
    assert "several servers" in rig.error("sentinel", "explain", "%0")


def test_an_agent_started_later_through_a_shell_and_a_wrapper(rig):
    agent, wrapper = rig.plan_agent("claude"), rig.project / "claude"
    wrapper.write_text(f"#!/bin/sh\n{shlex.join(agent.argv)}\necho bye\n")
    wrapper.chmod(0o755)
    agent.pane = rig.session(agent.session, "bash", "--norc")
    assert "adopted 0 agents" in rig.start()
    rig.tmux("send-keys", "-t", agent.pane, "./claude", "Enter")
    agent.wait_until_ready().ask("ls")
    agent.wait_for(approvals=1, agent_pid=agent.pid)


def test_a_suspended_agent_keeps_its_counts_and_its_pause(rig):
    agent = rig.plan_agent()
    agent.pane = rig.session(agent.session, "bash", "--norc")
    rig.tmux("send-keys", "-t", agent.pane, shlex.join(agent.argv), "Enter")
    agent.wait_until_ready().ask("ls")
    rig.start()
    agent.wait_for(approvals=1)
    rig.run("sentinel", "pause", agent.pane)
    os.kill(agent.pid, signal.SIGSTOP)
    until(lambda: not agent.entry())
    rig.tmux("send-keys", "-t", agent.pane, "fg", "Enter")
    agent.wait_for(approvals=1, paused=True)


@pytest.mark.parametrize("scope", [["-p"], ["-w"], []])
def test_the_off_option_keeps_a_pane_window_or_session_manual(rig, scope):
    manual, watched = rig.add_agents(2)
    rig.tmux("set-option", *scope, "-t", manual.pane, "@sentinel", "off")
    manual.ask("ls")
    assert "manual" in rig.start()
    watched.ask("ls")
    watched.wait_for(approvals=1)
    assert not manual.presses()
    assert "@sentinel is off" in rig.run("sentinel", "explain", manual.pane)
    rig.tmux("set-option", *scope, "-u", "-t", manual.pane, "@sentinel")
    manual.wait_for(approvals=1)


def test_watching_one_session(rig):
    chosen, _ = rig.add_agents(2)
    rig.configure(watch={"session": chosen.session})
    assert "adopted 1 agent." in rig.start()


def test_reload_takes_good_settings_and_keeps_the_old_over_bad(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("git push")
    agent.wait_for(asked=1)
    rig.configure(permissions={"push": "allow"})
    rig.run("sentinel-supervisor", "reload")
    agent.wait_for(approvals=1)

    rig.settings.write_text("permisions: {push: ask}\n")
    for command in ("reload", "restart"):
        error = rig.error("sentinel-supervisor", command)
        assert all(words in error for words in (str(rig.settings), "'permisions'", "'permissions'"))
    os.kill(rig.status()["aggregator_pid"], signal.SIGKILL)
    agent.ask("git push origin")
    agent.wait_for(approvals=2)


def test_it_stops_when_its_folder_is_removed_and_recovers_from_a_removed_history(rig):
    agent = rig.add_agent()
    rig.start()
    before = rig.status()
    for path in rig.state.glob("history.db*"):
        path.unlink()
    until(lambda: rig.status()["aggregator_pid"] != before["aggregator_pid"])
    agent.ask("ls")
    until(lambda: rig.outcomes() == [("approved", "ls")])
    processes = family(before["pid"])
    rig.state.rename(rig.root / "moved")
    until(lambda: not any(alive(process.pid) for process in processes))


def test_no_tmux(rig):
    assert "tmux is not on PATH" in rig.error("sentinel-supervisor", "start", PATH="/nonexistent")


def test_a_home_that_cannot_be_written(rig):
    error = rig.error("sentinel-supervisor", "start", "-S", rig.socket, HOME="/proc/sys")
    assert "/proc/sys/.agentsentinel" in error
    assert "too long" in rig.error("sentinel-supervisor", "start", "-S", rig.socket, HOME="/" + "x" * 5000)


def test_a_home_with_a_long_and_odd_path_works(scratch):
    with closing(Rig(scratch, home="it's 100%s #{pid} #(true) " + "long" * 50)) as rig:
        agent = rig.add_agent()
        rig.start()
        agent.ask("ls")
        agent.wait_for(approvals=1, polled=False)
        assert json.loads(rig.run("sentinel", "status", "--json"))["totals"]["approvals"] == 1
        assert rig.outcomes() == [("approved", "ls")]


def test_a_database_that_cannot_be_opened_is_named_and_left_alone(rig):
    rig.state.mkdir()
    database = rig.state / "history.db"
    with closing(sqlite3.connect(database)) as future:
        future.execute("PRAGMA user_version = 99")
    assert "newer Sentinel" in rig.error("sentinel-supervisor", "start", "-S", rig.socket)
    database.write_text("not a database, " * 100)
    for command in (["sentinel", "log"], ["sentinel-supervisor", "start", "-S", rig.socket]):
        assert f"{database}: file is not a database" in rig.error(*command)
    assert database.read_text() == "not a database, " * 100


def test_children_can_be_fresh_interpreters_as_on_macos(rig):
    agent = rig.add_agent()
    script = (
        "from sentinel.supervisor.keeper import post; post.FRESH_INTERPRETER = True\n"
        "from sentinel.client.cli.supervisor import main; main()"
    )
    daemon = rig.spawn(sys.executable, "-P", "-c", script, "start", "--foreground", "-S", rig.socket)
    agent.ask("ls")
    agent.wait_for(approvals=1)
    assert rig.status()["pid"] == daemon.pid

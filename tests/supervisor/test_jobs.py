"""Following a job by real processes, on a clock that the test moves."""

import os
import signal
import subprocess

import pytest
from msgspec.structs import replace

from sentinel.shared.host import processes
from sentinel.shared.host.discovery import Agent
from sentinel.shared.host.processes import Process
from sentinel.supervisor.aggregator.load import jobs
from sentinel.supervisor.aggregator.load.jobs import Job, follow
from tests.support.rig import until

REAL_NOW = processes.now


@pytest.fixture
def shell(tmp_path):
    """Starts shells that stand for an agent or a tool daemon. `run` returns a command's line of output."""
    started = []

    def start(*args):
        process = subprocess.Popen(
            ["sh", "-s", "--", *args], stdin=-1, stdout=-1, cwd=tmp_path, bufsize=0, process_group=0
        )
        process.run = lambda command: process.stdin.write(f"{command}\n".encode()) and int(process.stdout.readline())
        started.append(process)
        process.run("echo 1")
        return process

    yield start
    for process in started:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def later(monkeypatch):
    return lambda milliseconds: monkeypatch.setattr(processes, "now", lambda: REAL_NOW() + milliseconds)


def approve(process, name="claude"):
    before = REAL_NOW()
    now = until(lambda: REAL_NOW() > before and REAL_NOW())
    return Job(
        agent=Agent(name=name, process=Process.of(process.pid), folder=processes.cwd(process.pid)),
        granted=now,
        confirmed=now,
    )


def end(pid):
    os.kill(pid, signal.SIGKILL)
    until(lambda: not processes.stat(pid))


def test_a_job_is_what_started_after_the_approval(shell, later):
    agent = shell()
    agent.run("sleep 600 & echo $!")
    job = replace(approve(agent), confirmed=None)
    build = agent.run("sleep 600 & echo $!")
    trace = follow(job, None)
    assert [member.pid for member in trace.members] == [build]
    later(jobs.ANSWER_MS + jobs.START_MS + 1)
    assert follow(job, trace)
    end(build)
    assert follow(job, trace) is None


def test_a_job_that_is_never_seen_gives_its_slot_back(shell, later):
    job = replace(approve(shell()), confirmed=None)
    assert follow(job, None)
    later(jobs.ANSWER_MS + jobs.START_MS + 1)
    assert follow(job, None) is None


def test_a_job_that_does_no_work_gives_its_slot_back(shell, later):
    agent = shell()
    job = replace(approve(agent), confirmed=None)
    agent.run("sleep 600 & echo $!")
    trace = follow(job, None)
    later(jobs.IDLE_MS + 1)
    assert follow(job, trace) is None


def test_a_job_in_the_background_counts_after_its_shell_has_ended(shell):
    agent = shell()
    job = replace(approve(agent), confirmed=None)
    build = agent.run("sh -c 'sleep 600 & echo $!'")
    until(lambda: build not in processes.family(agent.pid))
    assert [member.pid for member in follow(job, None).members] == [build]


def test_a_parallel_call_does_not_take_the_process_of_the_one_before(shell):
    agent = shell()
    job = approve(agent)
    build = agent.run("sleep 600 & echo $!")
    job = replace(job, confirmed=Process.of(build).started, superseded=job.granted)
    assert [member.pid for member in follow(job, None).members] == [build]


def test_a_job_under_a_shared_tool_daemon_counts_if_it_runs_in_the_project(shell):
    agent, daemon = shell(), shell("--managed-daemon")
    job = replace(approve(agent, "codex"), confirmed=None)
    build = daemon.run("sleep 600 & echo $!")
    elsewhere = daemon.run("(cd /; exec sleep 600) & echo $!")
    until(lambda: processes.cwd(elsewhere) == "/")
    until(lambda: [member.pid for member in follow(job, None).members] == [build])

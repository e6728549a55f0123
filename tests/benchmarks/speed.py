"""Sentinel beside a polling watcher, and the time that each command takes. Linux only: `make bench`."""

import argparse
import json
import os
import random
import sqlite3
import statistics
import sys
import tempfile
import time
import timeit
from contextlib import chdir, closing, suppress
from pathlib import Path

import psutil

from tests.benchmarks import poller
from tests.support.rig import Rig, family, until

COMMANDS = ["git status --short", "rg -n 'TODO|FIXME' src | head -20", "git log --oneline -5 && git diff --stat"]


def cpu_seconds(processes):
    """Run time from the scheduler, since clock ticks are too coarse; ended children are known only in ticks."""
    total = 0.0
    for process in processes:
        with suppress(psutil.Error, OSError):
            times = process.cpu_times()
            threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
            total += sum(int(stat.read_text().split()[0]) for stat in threads) / 1e9
            total += times.children_user + times.children_system
    return total


def cpu_percent(rig, pids, view, seconds):
    for agent in rig.agents:
        agent.order(show=view)
    time.sleep(2)
    server = psutil.Process(int(rig.format(rig.agents[0].pane, "#{pid}")))
    watcher = [process for pid in pids for process in family(pid)]
    before = cpu_seconds([server, *watcher])
    time.sleep(seconds)
    return 100 * (cpu_seconds([server, *watcher]) - before) / seconds


def waits_ms(rig):
    """From dialog to key, at random moments, while the other agents work."""
    dice, waits = random.Random(1), []
    for agent in dice.choices(rig.agents, k=60):
        answered = len(agent.approved())
        agent.ask(dice.choice(COMMANDS))
        time.sleep(dice.uniform(0.05, 0.25))
        until(lambda agent=agent, answered=answered: len(agent.approved()) > answered)
        asked, approved = agent.events("asked", "approved")[-2:]
        waits.append(1000 * (approved["at"] - asked["at"]))
    return waits


def measure(rig, pid, tmux_alone, seconds):
    figures = {f"CPU % {view}": cpu_percent(rig, [pid], view, seconds) - alone for view, alone in tmux_alone.items()}
    waits = waits_ms(rig)
    memory = sum(process.memory_full_info().pss for process in family(pid)) / 1e6
    return figures | {"median wait, ms": statistics.median(waits), "worst wait, ms": max(waits), "memory, MB": memory}


def fill_history(rig, decisions):
    with closing(sqlite3.connect(rig.state / "history.db")) as database, database:
        columns = [row[1] for row in database.execute("PRAGMA table_info(requests)")]
        values = [{"id": "'old' || n", "seq": "n"}.get(column, column) for column in columns]
        database.execute(
            "WITH RECURSIVE numbers(n) AS (SELECT max(seq) + 1 FROM requests UNION ALL"
            " SELECT n + 1 FROM numbers WHERE n < ?)"
            f" INSERT INTO requests SELECT {', '.join(values)} FROM numbers, (SELECT * FROM requests WHERE seq = 1)",
            [decisions],
        )


def time_commands(rig):
    def median_ms(*argv):
        return 1000 * statistics.median(timeit.repeat(lambda: rig.run(*argv), number=1, repeat=9))

    pane = rig.agents[0].pane
    commands = [
        ["status"],
        ["inbox"],
        ["log"],
        ["pause", pane],
        ["resume", pane],
        ["check", COMMANDS[1]],
        ["explain", pane],
    ]
    print(f"{'python -c pass':24}{median_ms(sys.executable, '-c', 'pass'):8.0f} ms")
    for args in commands:
        print(f"{'sentinel ' + args[0]:24}{median_ms('sentinel', *args):8.0f} ms")


def time_hook(rig):
    """This process poses as Claude Code, so it can control Sentinel no more afterwards."""
    rig.run("sentinel", "install", "claude")
    (entry,) = json.loads((rig.home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"][0]["hooks"]
    call = {"hook_event_name": "PreToolUse", "permission_mode": "default", "tool_name": "Bash", "cwd": str(rig.project)}

    def hook(command):
        payload = json.dumps(call | {"tool_input": {"command": command}})
        assert '"allow"' in rig.run("sh", "-c", entry["command"], stdin=payload, CLAUDE_PID=str(os.getpid()))

    heredoc = "cat > notes.md <<'END'\n" + "Some words about the shop.\n" * 4000 + "END"
    runs = {
        "python -IS -c pass": lambda: rig.run(sys.executable, "-IS", "-c", "pass"),
        "hook": lambda: hook(random.choice(COMMANDS)),
        "hook, 100 kB command": lambda: hook(heredoc),
    }
    for name, run in runs.items():
        print(f"{name:24}{1000 * statistics.median(timeit.repeat(run, number=1, repeat=101)):8.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panes", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=30, help="of each CPU measurement")
    parser.add_argument("--history", type=int, default=1_000_000, help="decisions on record when commands are timed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="snt-") as folder, closing(Rig(Path(folder))) as rig:
        rig.add_agents(options.panes)
        tmux_alone = {view: cpu_percent(rig, [], view, options.seconds / 2) for view in ("idle", "working")}
        baseline = rig.spawn(sys.executable, "-IS", poller.__file__, rig.socket)
        theirs = measure(rig, baseline.pid, tmux_alone, options.seconds)
        baseline.kill()
        rig.start()
        ours = measure(rig, rig.status()["pid"], tmux_alone, options.seconds)
        print(f"{f'{options.panes} panes':24}{'polling':>8}{'Sentinel':>10}{'ratio':>8}")
        for name, figure in ours.items():
            print(f"{name:24}{theirs[name]:8.1f}{figure:10.2f}{theirs[name] / figure:8.2f}")
        rig.stop()
        fill_history(rig, options.history)
        print(f"\nWith {options.history:,} decisions on record")
        print(f"{'start':24}{1000 * timeit.timeit(rig.start, number=1):8.0f} ms")
        time_commands(rig)
        with chdir(rig.project):
            time_hook(rig)


if __name__ == "__main__":
    main()

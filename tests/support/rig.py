"""A scratch home, a private tmux server and fake agents, with Sentinel driven through its commands."""

import itertools
import json
import os
import shlex
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

REPOSITORY = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
NO_CEILINGS = {"cpu": 100, "memory": 100, "jobs": 8}


def until(condition, seconds=20, show=str):
    """The condition's first true value. If none comes, the test fails with what `show` returns."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition never held {show()}"
        time.sleep(0.02)
    return value


def json_lines(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def family(pid):
    with suppress(psutil.NoSuchProcess):
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []


class Watched:
    """A pane's entry in the status."""

    def __init__(self, rig, pane):
        self.rig, self.pane = rig, pane

    def entry(self):
        return self.rig.entry(self.pane)

    def wait_for(self, **expected):
        """Waits until its entry in the status has these values."""
        return until(lambda: (entry := self.entry()) and expected.items() <= entry.items() and entry, show=self.entry)

    def wait_for_note(self, words):
        return until(lambda: words in (self.entry().get("note") or ""), show=self.entry)


class FakeAgent(Watched):
    def __init__(self, rig, name, session):
        super().__init__(rig, pane=None)
        self.name, self.session, self.numbers = name, session, itertools.count()
        self.prefix = rig.root / session
        self.argv = [sys.executable, str(rig.root / name), str(self.prefix)]
        self.argv += ["--permission-mode", "default"] * (name == "claude")

    def wait_until_ready(self):
        self.pid = until(lambda: self.events("ready"))[0]["pid"]
        return self

    def order(self, **order):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.sendto(json.dumps(order).encode(), f"{self.prefix}.sock")

    def ask(self, *commands, **how):
        self.order(ask=commands, **how)

    def events(self, *kinds):
        log = Path(f"{self.prefix}.log")
        return [event for event in json_lines(log.read_text()) if event["event"] in kinds] if log.exists() else []

    def execute(self, *argv, stdin=""):
        """Starts a child of the agent. Returns a function that waits for its end."""
        order = {"execute": [str(arg) for arg in argv], "input": stdin, "number": next(self.numbers)}
        self.order(**order)
        return lambda: until(lambda: [done for done in self.events("executed") if done["order"] == order])[0]

    def approved(self):
        return [event["command"] for event in self.events("approved")]

    def presses(self):
        return self.events("approved", "refused", "stray")


class Rig:
    def __init__(self, root, home="home", bin_folder=BIN):
        self.root, self.bin = root, bin_folder
        self.home = root / home
        self.project = self.home / "shop"
        self.state = self.home / ".agentsentinel"
        self.settings = self.home / ".agentsentinel.yaml"
        self.socket = root / "tmux"
        self.env = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "TMPDIR": str(root / "tmp"),
            "TMUX_TMPDIR": str(root / "tmp"),
        }
        self.agents = []
        self.spawned = []
        self.project.mkdir(parents=True)
        (root / "tmp").mkdir()
        for name in ("claude", "codex"):
            launcher = f"import sys\nsys.path.insert(0, {str(REPOSITORY)!r})\nfrom tests.support.puppet import main\n"
            (root / name).write_text(launcher + "main()\n")
        self.configure()

    def close(self):
        """Ends every process of this rig: they alone have its scratch home."""
        with suppress(OSError, subprocess.SubprocessError):
            self.attempt("sentinel-supervisor", "stop")
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("HOME") == str(self.home):
                    process.kill()
        for process in self.spawned:
            with process:
                process.kill()

    def configure(self, **settings):
        self.settings.write_text(json.dumps({"load": NO_CEILINGS} | settings))

    def _argv(self, program, args):
        return [str(self.bin / program) if program.startswith("sentinel") else program, *map(str, args)]

    def attempt(self, program, *args, stdin="", **env):
        argv, env = self._argv(program, args), self.env | env
        return subprocess.run(argv, input=stdin, env=env, cwd=self.project, capture_output=True, text=True, timeout=90)

    def run(self, program, *args, **how):
        done = self.attempt(program, *args, **how)
        assert done.returncode == 0, f"{shlex.join(done.args)}: {done.stderr}"
        return done.stdout

    def error(self, program, *args, **how):
        """The one line with which a command fails."""
        done = self.attempt(program, *args, **how)
        assert done.returncode == 1, done
        (line,) = done.stderr.splitlines()
        return line

    def spawn(self, program, *args, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True} | streams
        self.spawned.append(subprocess.Popen(self._argv(program, args), env=self.env, cwd=self.project, **streams))
        return self.spawned[-1]

    def tmux(self, *args):
        return self.run("tmux", "-u", "-S", self.socket, "-f", os.devnull, *args).rstrip("\n")

    def format(self, pane, text):
        return self.tmux("display-message", "-p", "-t", pane, text)

    def screen(self, pane):
        return self.tmux("capture-pane", "-p", "-t", pane)

    def session(self, name, *argv, size=(100, 30)):
        where = ["-s", name, "-x", size[0], "-y", size[1], "-c", str(self.project).replace("#", "##")]
        pane, width = self.tmux("new-session", "-d", *where, "-P", "-F", "#{pane_id} #{pane_width}", *argv).split()
        # tmux 3.2 ignores the size of a detached session.
        if int(width) != size[0]:
            self.tmux("resize-window", "-t", pane, "-x", size[0], "-y", size[1])
        return pane

    def plan_agent(self, name="codex"):
        """An agent that the test starts itself, from its `argv`."""
        self.agents.append(FakeAgent(self, name, f"a{len(self.agents)}"))
        return self.agents[-1]

    def add_agents(self, count, name="codex"):
        new = [self.plan_agent(name) for _ in range(count)]
        for agent in new:
            agent.pane = self.session(agent.session, *agent.argv)
        return [agent.wait_until_ready() for agent in new]

    def add_agent(self, name="codex"):
        return self.add_agents(1, name)[0]

    def start(self, *options):
        return self.run("sentinel-supervisor", "start", "-S", self.socket, *options)

    def stop(self):
        return self.run("sentinel-supervisor", "stop")

    def status(self):
        with suppress(FileNotFoundError):
            return json.loads((self.state / "status.json").read_text())
        return {}

    def entry(self, pane):
        return next((entry for entry in self.status().get("watching", []) if entry["pane_id"] == pane), {})

    def connect(self, name="control.sock"):
        link = socket.socket(socket.AF_UNIX)
        link.settimeout(20)
        link.connect(str(self.state / name))
        return link

    def control(self, **request):
        with self.connect() as link, link.makefile() as replies:
            link.sendall(json.dumps(request).encode())
            return json.loads(replies.readline())

    def inbox(self):
        return self.control(command="inbox")["inbox"]

    def history(self):
        return json_lines(self.run("sentinel", "log", "--json"))

    def outcomes(self):
        return [(decision["outcome"], decision["command"]) for decision in self.history()]

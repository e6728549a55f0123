"""Runs a real agent CLI in tmux against its mock model, with a fake key and nothing of the caller's environment."""

import contextlib
import os
import pwd
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from tests.support.real import claude, codex

AGENTS = {"claude": claude, "codex": codex}
HOOK_REVIEW = "Hooks need review"
MODULES = Path(__file__).parent / "node_modules"


def binary(name):
    """The pinned CLI. Skips the test if it is not installed."""
    found = next(MODULES.glob(AGENTS[name].PROGRAM), None)
    if found is None:
        pytest.skip(f"the real {name} CLI is not installed: run `npm install --prefix tests/support/real`")
    return found


class RealAgent:
    """One CLI in a new session of the tmux server at `socket`, ready for a prompt. Also a context manager.

    Pass `--no-daemon` to Codex unless the test is about its daemon, which copies 400 MB into the home folder.
    Two of the same agent need separate homes.
    """

    def __init__(self, name, socket, home, project, size=(120, 40), args=()):
        program = binary(name)
        self.name, self.socket, self.home, self.project = name, socket, Path(home), Path(project)
        if self.home.resolve() == Path(pwd.getpwuid(os.getuid()).pw_dir).resolve():
            raise ValueError("a real agent needs a scratch home")
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        self.model = AGENTS[name].Model()
        environ, defaults = AGENTS[name].configure(self.home, self.project, self.model.url)
        self._base = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
        self.environ = self._base | environ | {"TERM": "xterm-256color"}
        assignments = [f"{key}={value}" for key, value in self.environ.items()]
        # The shell passes on the two variables that only tmux knows.
        clear = ["sh", "-c", 'exec env -i TMUX="$TMUX" TMUX_PANE="$TMUX_PANE" "$@"', "sh"]
        self.pane, pid = self.tmux(
            *("new-session", "-d", "-x", size[0], "-y", size[1], "-c", project, "-P", "-F", "#{pane_id} #{pane_pid}"),
            *(*clear, *assignments, program, *defaults, *args),
        ).split()
        self.pid = int(pid)
        self._process = psutil.Process(self.pid)
        try:
            self.wait_until(lambda: AGENTS[name].READY in (shown := self.screen()) or HOOK_REVIEW in shown, seconds=60)
            if (self.home / ".codex/hooks.json").exists() and name == "codex":
                self._trust_hooks()
        except BaseException:
            self.close()
            raise

    def _trust_hooks(self):
        """As a person would. Keys are dropped just after start-up, so they are repeated until the menu reacts."""
        self.wait_for(HOOK_REVIEW)
        self.wait_until(lambda: self.press("2") or _poll(lambda: "› 1. Review" not in self.screen(), 1))
        if HOOK_REVIEW in self.screen():
            self.press("Enter")
        self.wait_until(lambda: HOOK_REVIEW not in (shown := self.screen()) and AGENTS[self.name].READY in shown)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def tmux(self, *args):
        argv = ["tmux", "-f", os.devnull, "-S", *map(str, (self.socket, *args))]
        return subprocess.run(argv, env=self._base, capture_output=True, text=True, check=True, timeout=10).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", "-t", self.pane)

    def press(self, *keys):
        self.tmux("send-keys", "-t", self.pane, *keys)

    def wait_until(self, condition, seconds=20):
        """The condition's first true value. Fails with the screen if there is none in time."""
        if value := _poll(condition, seconds):
            return value
        raise TimeoutError(f"{self.name} never got there:\n{self.screen()}")

    def wait_for(self, text, seconds=20):
        self.wait_until(lambda: text in self.screen(), seconds)

    def say(self, prompt):
        """Has the model act on `prompt`, a script for the mock. Only a short name for it appears on screen."""
        alias = f"task-{len(self.model.scripts) + 1}."
        self.model.scripts[alias] = prompt
        earlier = len(self.model.requests)

        def submitted():
            return any(alias in str(request) for request in self.model.requests[earlier:])

        self.tmux("set-buffer", "-b", self.pane, alias, ";", "paste-buffer", "-dp", "-b", self.pane, "-t", self.pane)
        self.wait_for(alias)
        # An Enter soon after start-up is dropped. It is repeated only while the text is still in the prompt box,
        # because at a dialog it would approve.
        for _ in range(10):
            if any(alias in row for row in self.screen().rstrip().rpartition("\n─")[0].splitlines()[-1:]):
                self.press("Enter")
            if _poll(submitted, 2):
                return
        raise TimeoutError(f"{self.name} did not take the prompt:\n{self.screen()}")

    def close(self):
        doomed = AGENTS[self.name].leftovers(self.home)
        for parent in [self._process, *doomed]:
            with contextlib.suppress(psutil.NoSuchProcess):
                doomed += [parent, *parent.children(recursive=True)]
        for process in doomed:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.model.close()


def _poll(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.03)
    return value

"""Each check yields what it found, with the cure where that is a problem."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import psutil

from sentinel.client import daemon, wording
from sentinel.client.install.hooks_file import HooksFile
from sentinel.shared import home
from sentinel.shared.agents.catalog import descriptions, identify
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.host import processes, tmux
from sentinel.shared.policy.place import locate
from sentinel.shared.protocol.control import GetSettings
from sentinel.shared.protocol.status import UNWATCHED, Status
from sentinel.shared.settings import file
from sentinel.shared.settings.scopes import resolve

VERSION_SECONDS = 10


class Finding(NamedTuple):
    subject: str
    fact: str
    cure: str | None = None


def examine() -> Iterator[Finding]:
    yield _tmux()
    status = None
    try:
        status = daemon.status()
        yield from _daemon(status)
    except SentinelError as error:
        yield Finding("daemon", describe(error), "sentinel-supervisor restart")
    yield from _settings(status)
    yield from _hooks(status)
    if status:
        yield from _versions(status)


def _tmux() -> Finding:
    try:
        return Finding("tmux", tmux.require())
    except SentinelError as error:
        problem, _, cure = describe(error).partition("; ")
        return Finding("tmux", problem, cure)


def _daemon(status: Status | None) -> Iterator[Finding]:
    if home.is_off():
        yield Finding("daemon", "Sentinel is switched off", "sentinel on")
    if not status:
        yield Finding("daemon", "not running", "sentinel-supervisor start")
        return
    yield Finding("daemon", f"running (pid {status.pid}), with {wording.count(len(status.watching), 'agent')}")
    if status.config.dry_run:
        yield Finding("daemon", "this is a dry run", "sentinel-supervisor restart --no-dry-run")
    if status.paused:
        yield Finding("daemon", "all agents are paused", "sentinel resume")
    for server in status.servers:
        if server.error:
            yield Finding("daemon", server.error, "start tmux there, or run `sentinel-supervisor restart -S PATH`")
    for entry in status.watching:
        if entry.state == UNWATCHED:
            cure = f"read {home.state_folder() / home.LOG_FILE}, then run `sentinel-supervisor reload`"
            yield Finding(f"pane {entry.pane_id}", "its worker keeps failing", cure)
        elif entry.unguarded:
            cure = f"run `sentinel install {entry.agent}` and restart the agent; this clears at its first call"
            yield Finding(f"pane {entry.pane_id}", "it asks nothing, and has called no hook", cure)


def _settings(status: Status | None) -> Iterator[Finding]:
    try:
        settings = file.load()
    except SentinelError as error:
        yield Finding("settings", describe(error), "mend the file, then run `sentinel-supervisor reload`")
        return
    yield Finding("settings", str(home.settings_file()) if home.settings_file().exists() else "the defaults")
    with suppress(SentinelError):
        if status and daemon.ask(GetSettings()).settings != settings:
            yield Finding("settings", "the file has changed since the daemon read it", "sentinel-supervisor reload")
    folders = filter(None, (processes.cwd(entry.agent_pid) for entry in (status.watching if status else ())))
    for project in sorted({locate(folder).project or "" for folder in folders} - {""}):
        if fault := resolve(settings, project=project, now=time.time()).rules.fault:
            yield Finding("settings", fault, "mend the file, then run `sentinel-supervisor reload`")


def _hooks(status: Status | None) -> Iterator[Finding]:
    running = {entry.agent for entry in status.watching} if status else set()
    for name, description in descriptions().items():
        hooks, subject = HooksFile(description), f"{name} hooks"
        try:
            if not hooks.is_installed():
                if name in running or shutil.which(name):
                    yield Finding(subject, f"not installed, which is optional (`sentinel install {name}`)")
            elif not hooks.is_current():
                yield Finding(
                    subject, "incomplete, or they lead to another copy of Sentinel", f"sentinel install {name}"
                )
            elif obstacle := hooks.obstacle():
                problem, _, cure = obstacle.rpartition("; ")
                yield Finding(subject, problem, cure)
            else:
                yield Finding(subject, str(hooks.path))
        except (SentinelError, OSError) as error:
            yield Finding(subject, describe(error), "mend the file")


def _versions(status: Status) -> Iterator[Finding]:
    programs = {(entry.agent, _program(entry.agent_pid)) for entry in status.watching}
    for name, version in sorted({(name, _version(program) or "") for name, program in programs}):
        tested = descriptions()[name].tested_version
        if version == tested:
            yield Finding(name, f"{version}, as tested")
        else:
            cure = f"use {tested}, or check with `sentinel explain PANE` that its dialogs are read"
            yield Finding(name, f"{version or 'an unknown version'} is running, and {tested} was tested", cure)


def _program(pid: int) -> tuple[str, ...]:
    """The command that starts the same copy of an agent: its executable, or its interpreter and script."""
    with suppress(psutil.Error):
        executable, argv = psutil.Process(pid).exe(), processes.argv(pid)
        if identify("", argv[:1]):
            return (executable,)
        script = next((count for count in range(2, len(argv) + 1) if identify("", argv[:count])), None)
        return (executable, *argv[1:script]) if script else (executable,)
    return ()


def _version(program: tuple[str, ...]) -> str | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        argv = [*program, "--version"]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=VERSION_SECONDS, check=False)
        if found := re.search(rb"\d+\.\d+\.\d+", done.stdout):
            return found[0].decode()
    return None

"""Finds a dialog's call in Codex's rollouts, which hold the script that makes it while the dialog is open.

Nothing says which of the shared daemon's conversations a pane shows. So the call is looked for in all of them,
and each match is judged in its own conversation's folder.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import psutil
from msgspec import Struct

from sentinel.shared.agents.codex.patch import patch_calls
from sentinel.shared.agents.codex.rules import config_folder
from sentinel.shared.agents.codex.script import Script, read_script
from sentinel.shared.agents.journal import Journal
from sentinel.shared.agents.model import Candidate, Context, Dialog, Hold, Mode, Recorded
from sentinel.shared.agents.wrapping import could_show
from sentinel.shared.policy.model import Call, Tool

_OF_INTEREST = re.compile(rb'"type": ?"(?:turn_context|(?:custom_tool|function)_call)')
_HEAD = 256
_STILL_RUNNING = re.compile(r"Script running with cell ID (\w+)")
_USUAL_SHELL = re.compile(r"(?:(?:/usr)?/bin/)?(?:ba|z)?sh")


class _Collaboration(Struct):
    mode: str = "default"


class _Sandbox(Struct):
    type: str = ""


class _Payload(Struct):
    """The fields that matter of a session's start, a turn's start, a call and its output."""

    type: str = ""
    cwd: str | None = None
    approval_policy: Any = None
    approvals_reviewer: str = "user"
    sandbox_policy: _Sandbox | None = None
    collaboration_mode: _Collaboration | None = None
    call_id: str = ""
    name: str = ""
    input: str = ""
    arguments: str = "{}"
    output: Any = ""


class _Record(Struct):
    type: str
    payload: _Payload


class _Daemon(Struct):
    pid: int


class Rollout:
    """The scripts of one conversation that have not ended."""

    def __init__(self, path: str) -> None:
        self._journal = Journal(path, b'"type":"turn_context"')
        with open(path, "rb") as file:
            self.started_in = msgspec.json.decode(file.readline(), type=_Record).payload.cwd
        self.turn = _Payload()
        self.scripts: dict[str, Script] = {}
        """By call id, or by cell id once a script has yielded and runs on."""

    def catch_up(self) -> None:
        lines, follows = self._journal.news()
        if not follows:
            self.turn, self.scripts = _Payload(), {}
        for line in lines:
            if _OF_INTEREST.search(line, 0, _HEAD):
                self._take(msgspec.json.decode(line, type=_Record))

    def _take(self, record: _Record) -> None:
        item = record.payload
        if record.type == "turn_context":
            self.turn = item
        elif item.type.endswith("_output"):
            script = self.scripts.pop(item.call_id, None)
            if script and (cell := _STILL_RUNNING.search(str(item.output)[:_HEAD])):
                self.scripts[cell[1]] = script
        elif item.name == "exec":
            self.scripts[item.call_id] = read_script(item.input)
        elif item.name == "exec_command":
            self.scripts[item.call_id] = read_script(f"tools.exec_command({item.arguments})")
        elif item.name == "apply_patch":
            self.scripts[item.call_id] = Script([], [item.input], complete=True)
        elif item.name == "wait":
            cell_id = msgspec.json.decode(item.arguments, type=dict[str, Any]).get("cell_id")
            if script := self.scripts.pop(str(cell_id), None):
                self.scripts[item.call_id] = script

    @property
    def complete(self) -> bool:
        return all(script.complete for script in self.scripts.values())

    @property
    def mode(self) -> Mode:
        if self.turn.collaboration_mode and self.turn.collaboration_mode.mode == "plan":
            return Mode.PLAN
        return Mode.MANUAL if self.turn.approvals_reviewer == "user" else Mode.AUTO

    @property
    def asks_to_leave_sandbox(self) -> bool:
        sandboxed = self.turn.sandbox_policy and self.turn.sandbox_policy.type in ("read-only", "workspace-write")
        return bool(sandboxed) and self.turn.approval_policy == "on-request" and self.turn.approvals_reviewer == "user"

    def unanswered(self) -> Iterator[str]:
        for script in self.scripts.values():
            yield from (command.get("cmd", "") for command in script.commands)
            paths = (path for patch in script.patches for call in patch_calls(patch) for path in call.paths)
            yield from (os.path.normpath(os.path.join(self.turn.cwd or "", path)) for path in paths)

    def candidates(self, dialog: Dialog) -> Iterator[Candidate]:
        hold = None if self.mode.asks_routinely else Hold.MODE
        cwd = self.turn.cwd
        for script in self.scripts.values():
            for command in script.commands if dialog.tool is Tool.SHELL else ():
                if any(could_show(subject, command.get("cmd", "")) for subject in dialog.subjects):
                    folder = os.path.join(cwd or "", command.get("workdir", ""))
                    yield Candidate(
                        calls=(Call(Tool.SHELL, command.get("cmd", "")),),
                        cwd=folder if os.path.isabs(folder) and "\0" not in folder else None,
                        started_in=self.started_in,
                        hold=hold_of(command) or hold,
                    )
            for patch in script.patches if dialog.tool is Tool.EDIT else ():
                if cwd and (calls := _patch_shown(dialog, patch, cwd)):
                    yield Candidate(calls=calls, cwd=cwd, started_in=self.started_in, hold=hold)


class Rollouts:
    def __init__(self) -> None:
        self._open: dict[str, Rollout] = {}
        self._own: list[psutil.Process] = []

    def pending(self, dialog: Dialog, context: Context) -> Recorded:
        self._open = {path: self._open.get(path) or Rollout(path) for path in self._paths(context)}
        rollouts = list(self._open.values())
        for rollout in rollouts:
            rollout.catch_up()
        found = {rollout: list(rollout.candidates(dialog)) for rollout in rollouts}
        # A script that computes its calls could be the one asking, in any folder. Those of other projects are
        # disregarded once a conversation that started where this pane did accounts for the dialog.
        near = [rollout for rollout in rollouts if rollout.started_in == context.cwd]
        suspects = near if any(found[rollout] for rollout in near) else rollouts
        unanswered = [text for rollout in rollouts for text in rollout.unanswered()]
        if not all(rollout.complete for rollout in suspects):
            asking = (rollout.mode for rollout in near if rollout.scripts and not rollout.mode.asks_routinely)
            return Recorded(mode=next(asking, None), unanswered=unanswered)
        return Recorded([candidate for candidates in found.values() for candidate in candidates], None, unanswered)

    def _paths(self, context: Context) -> list[str]:
        """The rollouts that are open in the agent's own process, or else in the shared daemon."""
        folder = os.path.realpath(config_folder(context))
        if not os.path.isdir(f"{folder}/sessions"):
            return []
        if not self._own or self._own[0].pid != context.pid:
            # The npm package's launcher runs the real program as its child.
            agent = psutil.Process(context.pid)
            self._own = [agent, *(child for child in agent.children() if child.name() == "codex")]
        own = [path for process in self._own if process.is_running() for path in _open_in(process, folder)]
        if own or "--no-daemon" in context.argv:
            return own
        daemon = msgspec.json.decode(Path(folder, "app-server-daemon/daemon.pid").read_bytes(), type=_Daemon)
        return _open_in(psutil.Process(daemon.pid), folder)


def hold_of(command: dict[str, str]) -> Hold | None:
    """What its arguments say that neither the dialog nor the hook does."""
    if command.get("environment_id", "local") != "local":
        return Hold.ELSEWHERE
    return None if _USUAL_SHELL.fullmatch(command.get("shell", "sh")) else Hold.OTHER_SHELL


def _open_in(process: psutil.Process, folder: str) -> list[str]:
    paths = (file.path for file in process.open_files())
    return [path for path in paths if path.startswith(f"{folder}/sessions/") and path.endswith(".jsonl")]


def _patch_shown(dialog: Dialog, patch: str, cwd: str) -> tuple[Call, ...]:
    """What the patch does, if the dialog lists its files."""
    calls = patch_calls(patch, cwd)
    paths = {path for call in calls for path in call.paths}
    listed = all(any(could_show(subject, path) for path in paths) for subject in dialog.subjects)
    agrees = dialog.subjects and listed and (dialog.subjects[-1].cut or len(paths) == len(dialog.subjects))
    return calls if agrees else ()

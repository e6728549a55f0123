"""Finds a dialog's call in Claude Code's transcripts, which hold it, and its folder, while the dialog is open."""

import glob
import os
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sentinel.shared.agents.claude.settings import config_folder, mode_named
from sentinel.shared.agents.journal import Journal
from sentinel.shared.agents.model import Candidate, Context, Dialog, Recorded
from sentinel.shared.agents.wrapping import could_show
from sentinel.shared.policy.model import Call, Tool

_TOOLS = {"Bash": Tool.SHELL, "Write": Tool.EDIT, "Edit": Tool.EDIT, "Read": Tool.READ}
_OF_INTEREST = (b'"tool_use', b'"permissionMode"', b'"plan_mode_exit"')
_MOST_SUBAGENTS = 32


class _Session(Struct, rename="camel"):
    session_id: str


class _Block(Struct):
    type: str
    id: str = ""
    tool_use_id: str = ""
    name: str = ""
    input: dict[str, Any] = {}


class _Message(Struct):
    id: str = ""
    content: str | list[_Block] = ""


class _Attachment(Struct):
    type: str = ""


class _Record(Struct, rename="camel"):
    type: str = ""
    cwd: str | None = None
    permission_mode: str | None = None
    message: msgspec.Raw = msgspec.Raw(b"{}")
    attachment: _Attachment | None = None


class _Transcript:
    """The calls of the model's latest message that have no result yet."""

    def __init__(self, path: str) -> None:
        self._journal = Journal(path, b'"promptSource"')
        self._message = ""
        self.calls: dict[str, _Block] = {}
        self.cwd: str | None = None
        self.mode: str | None = None

    def catch_up(self) -> None:
        lines, follows = self._journal.news()
        if not follows:
            self.calls, self.mode = {}, None
        for line in lines:
            if any(word in line for word in _OF_INTEREST):
                self._take(msgspec.json.decode(line, type=_Record))

    def _take(self, record: _Record) -> None:
        self.mode = record.permission_mode or self.mode
        if record.attachment and record.attachment.type == "plan_mode_exit":
            self.mode = None
        if record.type not in ("assistant", "user"):
            return
        message = msgspec.json.decode(record.message, type=_Message)
        if record.type == "assistant" and message.id != self._message:
            self._message, self.calls = message.id, {}
        self.cwd = record.cwd
        for block in [] if isinstance(message.content, str) else message.content:
            if block.type == "tool_use":
                self.calls[block.id] = block
            elif block.type == "tool_result":
                self.calls.pop(block.tool_use_id, None)

    def folder_of(self, call_id: str) -> str | None:
        """None while an earlier call may have changed the folder without its result being on record."""
        for earlier_id, earlier in self.calls.items():
            if earlier_id == call_id:
                break
            if re.search(r"\b(?:cd|pushd|popd|source)\b", str(earlier.input.get("command", ""))):
                return None
        return self.cwd


class Transcripts:
    def __init__(self) -> None:
        self._open: dict[str, _Transcript] = {}

    def pending(self, dialog: Dialog, context: Context) -> Recorded:
        self._open = {path: self._open.get(path) or _Transcript(path) for path in self._paths(context)}
        for transcript in self._open.values():
            transcript.catch_up()
        candidates = [
            Candidate(calls=(call,), cwd=transcript.folder_of(block.id))
            for transcript in self._open.values()
            for block in transcript.calls.values()
            if (call := _call_shown(dialog, block, transcript.cwd or context.cwd, context))
        ]
        mode = next((transcript.mode for transcript in self._open.values()), None)
        blocks = [block for transcript in self._open.values() for block in transcript.calls.values()]
        commands = [str(block.input["command"]) for block in blocks if "command" in block.input]
        return Recorded(candidates, mode_named(mode) if mode else None, commands)

    def _paths(self, context: Context) -> list[str]:
        """The conversation's transcript, then those of its latest subagents."""
        folder = config_folder(context)
        session = msgspec.json.decode(Path(folder, "sessions", f"{context.pid}.json").read_bytes(), type=_Session)
        name = f"{session.session_id}.jsonl"
        main = [path for path in self._open if os.path.basename(path) == name and os.path.exists(path)]
        main = main or glob.glob(f"{glob.escape(folder)}/projects/*/{glob.escape(name)}")
        subagents = [
            found
            for path in main
            for found in glob.glob(f"{glob.escape(path.removesuffix('.jsonl'))}/subagents/**/*.jsonl", recursive=True)
        ]
        return main + sorted(subagents, key=os.path.getmtime)[-_MOST_SUBAGENTS:]


def _call_shown(dialog: Dialog, block: _Block, cwd: str, context: Context) -> Call | None:
    """The recorded call, if it agrees with the dialog."""
    text = block.input.get("command" if dialog.tool is Tool.SHELL else "file_path")
    if _TOOLS.get(block.name) is not dialog.tool or not isinstance(text, str):
        return None
    if dialog.tool is Tool.SHELL:
        call, spellings = Call(Tool.SHELL, text), [text]
    else:
        path = os.path.join(cwd, context.expand(text))
        call, spellings = Call(dialog.tool, paths=(path,)), [path, os.path.relpath(path, cwd)]
    return call if any(could_show(subject, each) for subject in dialog.subjects for each in spellings) else None

"""The JSON that a hook is given. The agents share its shape, but not their tools."""

import os
from typing import Any

import msgspec
from msgspec import Struct

from sentinel.shared.agents.hook_model import EVENTS, HookCall
from sentinel.shared.agents.layout import fingerprint
from sentinel.shared.agents.model import Hold, Mode
from sentinel.shared.policy.model import Call, Tool

MOMENTS = {event: moment for moment, event in EVENTS.items()}
MODES = {
    "default": Mode.MANUAL,
    "manual": Mode.MANUAL,
    "acceptEdits": Mode.ACCEPT_EDITS,
    "plan": Mode.PLAN,
    "auto": Mode.AUTO,
    "bypassPermissions": Mode.BYPASS,
    "dontAsk": Mode.BYPASS,
}
_COMMAND_FIELDS = ("command", "cmd")
_PATH_FIELDS = ("path", "file_path", "filePath")


class Payload(Struct, frozen=True, kw_only=True):
    hook_event_name: str
    tool_name: str = ""
    tool_input: Any = None
    cwd: str = ""
    permission_mode: str | None = None
    transcript_path: str | None = None
    agent_id: str | None = None
    tool_target_is_remote: bool | None = None

    def get(self, field: str) -> Any:
        return self.tool_input.get(field) if isinstance(self.tool_input, dict) else None

    def text(self, field: str, default: str | None = None) -> str:
        value = self.get(field)
        value = default if value is None else value
        if not isinstance(value, str):
            raise ValueError(f"the hook's {self.tool_name} call has no text for `{field}`")
        return value

    def resolve(self, path: str) -> str:
        return os.path.join(self.cwd, os.path.expanduser(path))

    def hook_call(self, *calls: Call, shown: str = "", exact: object = None, hold: Hold | None = None) -> HookCall:
        """The first of `calls` gives the kind. `exact` stands for the input where that differs between moments."""
        identity = msgspec.json.encode(self.tool_input if exact is None else exact, order="sorted").decode()
        return HookCall(
            moment=MOMENTS[self.hook_event_name],
            key=fingerprint(self.transcript_path or "", self.agent_id or "", self.tool_name, self.cwd, identity),
            tool=calls[0].tool,
            shown=shown or " ".join(text for call in calls for text in call.paths or (call.text,)),
            calls=calls,
            cwd=self.cwd,
            mode=MODES.get(self.permission_mode or ""),
            never_asks=self.permission_mode == "dontAsk",
            hold=Hold.ELSEWHERE if self.tool_target_is_remote else hold,
            by_subagent=bool(self.agent_id),
            transcript=self.transcript_path,
            justification=str(self.get("description") or "").strip(),
        )

    def foreign_call(self) -> HookCall:
        """An MCP tool, or one that Sentinel does not know. A command or a path among its arguments is judged too."""
        tool = Tool.MCP if self.tool_name.startswith("mcp__") else Tool.OTHER
        paths = tuple(self.resolve(path) for path in map(self.get, _PATH_FIELDS) if isinstance(path, str))
        commands = [Call(Tool.SHELL, text) for text in map(self.get, _COMMAND_FIELDS) if isinstance(text, str)]
        arguments = msgspec.json.encode(self.tool_input).decode() if self.tool_input else ""
        return self.hook_call(
            Call(tool, self.tool_name, paths),
            *commands,
            shown=f"{self.tool_name} {arguments}".rstrip(),
            hold=None if tool is Tool.MCP else Hold.UNFAMILIAR,
        )

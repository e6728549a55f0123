"""Turns a use of one of Codex's tools into calls that the policy can judge."""

import re

from sentinel.shared.agents.codex.patch import patch_calls
from sentinel.shared.agents.hook_model import HookCall
from sentinel.shared.agents.model import Hold
from sentinel.shared.agents.payload import Payload
from sentinel.shared.policy.model import Call, Tool

# They talk to the person or steer the conversation. What they go on to do comes as calls of its own.
_INTERNAL = re.compile(
    r"exec|wait|update_plan|request_user_input\w*|tool_search|(?:get|create|update)_goal|send_(?:input|message)"
    r"|(?:spawn|wait|close|resume|interrupt)_agent|list_agents|followup_task"
)
_OTHER_MACHINE = re.compile(r"^\s?\*\*\* Environment ID: (?!local$)", re.MULTILINE)


def read(payload: Payload) -> HookCall | None:
    match payload.tool_name:
        case "Bash":
            command = payload.text("command")
            return payload.hook_call(Call(Tool.SHELL, command), exact=command)
        case "apply_patch":
            # Its last newline is gone by the time that Codex asks.
            patch = payload.text("command").strip()
            hold = Hold.ELSEWHERE if _OTHER_MACHINE.search(patch) else None
            return payload.hook_call(*patch_calls(patch) or [Call(Tool.EDIT)], exact=patch, hold=hold)
        case "write_stdin":
            typed = payload.text("chars", "")
            calls = Call(Tool.OTHER, payload.tool_name), Call(Tool.SHELL, typed)
            return payload.hook_call(*calls, exact=(payload.get("session_id"), typed), hold=Hold.TERMINAL_INPUT)
        case "view_image":
            return payload.hook_call(Call(Tool.READ, paths=(payload.resolve(payload.text("path")),)))
        case name:
            return None if _INTERNAL.fullmatch(name) else payload.foreign_call()

"""Turns a use of one of Claude Code's tools into calls that the policy can judge."""

import os
import re

from sentinel.shared.agents.hook_model import HookCall
from sentinel.shared.agents.model import Hold
from sentinel.shared.agents.payload import Payload
from sentinel.shared.policy.model import Call, Tool

# They talk to the person or steer the conversation. What they go on to do comes as calls of its own.
_INTERNAL = re.compile(
    r"AskUserQuestion|(?:Enter|Exit)PlanMode|TodoWrite|Task(?:Create|Update|Get|List|Output|Stop)?|Agent|ListAgents"
    r"|SendMessage|Workflow|Skill|ToolSearch|ReportFindings|ScheduleWakeup|StructuredOutput|BashOutput|KillShell"
)
_FILE_TOOLS = {
    "Read": (Tool.READ, "file_path"),
    "NotebookRead": (Tool.READ, "notebook_path"),
    "Write": (Tool.EDIT, "file_path"),
    "Edit": (Tool.EDIT, "file_path"),
    "MultiEdit": (Tool.EDIT, "file_path"),
    "NotebookEdit": (Tool.EDIT, "notebook_path"),
}
_WEB_TOOLS = {"WebFetch": "url", "WebSearch": "query"}
_WILDCARD = re.compile(r"[*?\[{]")
_CHOICE = re.compile(r"\{([^{}]*)\}")


def read(payload: Payload) -> HookCall | None:
    name = payload.tool_name
    if _INTERNAL.fullmatch(name):
        return None
    if name == "Bash" or (name == "Monitor" and payload.get("command")):
        command, unsandboxed = payload.text("command"), bool(payload.get("dangerouslyDisableSandbox"))
        hold = Hold.SANDBOX if unsandboxed else None
        return payload.hook_call(Call(Tool.SHELL, command), exact=(command, unsandboxed), hold=hold)
    if name in _FILE_TOOLS:
        tool, field = _FILE_TOOLS[name]
        path = payload.resolve(payload.text(field).strip())
        return None if _is_own_note(path, payload.transcript_path) else payload.hook_call(Call(tool, paths=(path,)))
    if name in ("Grep", "Glob", "LS"):
        return payload.hook_call(Call(Tool.READ, paths=_searched(payload)))
    if name in _WEB_TOOLS:
        return payload.hook_call(Call(Tool.WEB, payload.text(_WEB_TOOLS[name])))
    return payload.foreign_call()


def _searched(payload: Payload) -> tuple[str, ...]:
    folder = payload.resolve(payload.text("path", "").strip() or payload.cwd)
    if payload.tool_name == "Glob":
        # It gives only names, but its pattern can lead out of the folder.
        start = os.path.dirname(_WILDCARD.split(payload.text("pattern"))[0])
        return (os.path.join(folder, os.path.expanduser(start)) if start else folder,)
    # A filter such as `*.{pem,key}` or `.env*` singles out the files that a search of the folder would pass over.
    filters = [each for text in payload.text("glob", "").split() if text[0] != "!" for each in _choices(text)]
    return (folder, *(os.path.join(folder, os.path.basename(each).rstrip("*")) for each in filters))


def _choices(pattern: str) -> list[str]:
    if choice := _CHOICE.search(pattern):
        return [pattern[: choice.start()] + word + pattern[choice.end() :] for word in choice[1].split(",")]
    return pattern.split(",")


def _is_own_note(path: str, transcript: str | None) -> bool:
    """Plans, memories and long tool results, which Claude Code keeps among its settings and never asks about."""
    if not transcript or not (config := transcript.rpartition("/projects/")[0]) or not path.startswith(config):
        return False
    inside = os.path.relpath(os.path.realpath(path), os.path.realpath(config))
    return bool(re.fullmatch(r"(?:plans|projects/[^/]+/memory)/.+\.md|projects/[^/]+/[^/]+/tool-results/.+", inside))

"""Codex's scratch configuration, and a mock of the OpenAI Responses API.

Directives beyond the common ones:

    IN: <folder>    the working directory of the shell call before it
    PATCH: <text>   the body of a patch
    JS: <script>    a whole script for the `exec` tool, through which current models reach every other tool
"""

import json
import uuid

import psutil

from tests.support.real.mock import MockModel

PROGRAM = ".bin/codex"
READY = " default · "
CONFIG = """\
model_provider = "mock"
approval_policy = "on-request"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ daemon_updates = false, plugins = false, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "{url}/v1", env_key = "MOCK_API_KEY", wire_api = "responses" }}
sandbox_mode = "read-only"

[projects."{project}"]
trust_level = "trusted"
"""


def configure(home, project, url):
    """Returns the environment and the arguments with which the CLI asks before it acts."""
    daemon = home / ".codex/app-server-daemon"
    daemon.mkdir(parents=True, exist_ok=True)
    (daemon / "settings.json").write_text(json.dumps({"updater": {"autoUpdateEnabled": False}}))
    (home / ".codex/config.toml").write_text(CONFIG.format(url=url, project=project.resolve()))
    return {"MOCK_API_KEY": "fake-key-for-the-mock-only"}, []


def leftovers(home):
    """Without `--no-daemon`, Codex leaves a daemon running, from a copy of itself in the scratch home."""
    return [p for p in psutil.process_iter(["exe"]) if (p.info["exe"] or "").startswith(f"{home.resolve()}/.codex/")]


class Model(MockModel):
    def steps(self, request):
        if "format" in request.get("text", {}):
            return [("SAY", json.dumps({"title": "Mock task"}))]
        for item in reversed(request["input"]):
            if item.get("type", "").endswith("call_output"):
                break
            if item.get("role") == "user":
                return self.script_for("\n".join(part.get("text", "") for part in item["content"]))
        return []

    def events(self, request, steps):
        unique = uuid.uuid4().hex
        if script := _script(steps):
            item = {"type": "custom_tool_call", "call_id": f"call_{unique}", "name": "exec", "input": script}
        else:
            content = [{"type": "output_text", "text": dict(steps).get("SAY", "done")}]
            item = {"type": "message", "id": f"msg_{unique}", "role": "assistant", "content": content}
        usage = {"input_tokens": 1000, "output_tokens": 10, "total_tokens": 1010}
        yield {"type": "response.created", "response": {"id": f"resp_{unique}"}}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{unique}", "usage": usage}}


def _script(steps):
    calls = []
    for name, argument in steps:
        match name:
            case "RUN":
                escalate = {"sandbox_permissions": "require_escalated", "justification": "May I leave the sandbox?"}
                calls.append(("exec_command", {"cmd": argument, **escalate}))
            case "WHY":
                calls[-1][1]["justification"] = argument
            case "IN":
                calls[-1][1]["workdir"] = argument
            case "WRITE" | "PATCH":
                body = f"*** Add File: {argument}\n+hello" if name == "WRITE" else argument
                calls.append(("apply_patch", f"*** Begin Patch\n{body}\n*** End Patch\n"))
            case "JS":
                return argument
    promises = ", ".join(f"tools.{tool}({json.dumps(argument)})" for tool, argument in calls)
    return f"text(await Promise.all([{promises}]));" if calls else None

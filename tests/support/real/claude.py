"""Claude Code's scratch configuration, and a mock of the Anthropic Messages API.

Directives beyond the common ones:

    TOOL: <name> <json>   any tool call
    AGENT: <script>       a subagent, whose prompt is a one-line script
    THEN:                 what follows is sent after the results of the calls above
"""

import json
import uuid

from tests.support.real.mock import MockModel

PROGRAM = "@anthropic-ai/claude-code-*/claude"
READY = "❯"
KEY = "sk-ant-fake-key-for-the-mock-only"
ADDED_BY_THE_CLI = ("<system-reminder>", "Tool loaded.")


def configure(home, project, url):
    """Returns the environment and the arguments with which the CLI asks before it acts."""
    state = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(project.resolve()): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(state))
    environ = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return environ, ["--permission-mode", "default"]


def leftovers(home):
    """Processes that outlive the pane."""
    return []


class Model(MockModel):
    def steps(self, request):
        if not request.get("tools"):
            return [("SAY", json.dumps({"title": "Mock task"}))]
        replies = 0
        for message in reversed(request["messages"]):
            replies += message["role"] == "assistant"
            if prompt := _typed(message):
                return _turn(self.script_for(prompt), replies)
        return []

    def events(self, request, steps):
        blocks = _blocks(steps) or [{"type": "text", "text": "done"}]
        usage = {"input_tokens": 1000, "output_tokens": 20}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
        yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        for index, block in enumerate(blocks):
            if block["type"] == "text":
                empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


def _typed(message):
    if message["role"] != "user":
        return None
    content = message["content"]
    texts = [content] if isinstance(content, str) else [block["text"] for block in content if block["type"] == "text"]
    return next((text for text in reversed(texts) if not text.lstrip().startswith(ADDED_BY_THE_CLI)), None)


def _turn(steps, number):
    chosen = []
    for step in steps:
        if step[0] == "THEN":
            number -= 1
        elif number == 0:
            chosen.append(step)
    return chosen


def _blocks(steps):
    blocks = []

    def call(tool, arguments):
        blocks.append({"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": arguments})

    for name, argument in steps:
        match name:
            case "RUN":
                call("Bash", {"command": argument, "description": "Run a command"})
            case "WHY":
                blocks[-1]["input"]["description"] = argument
            case "WRITE":
                call("Write", {"file_path": argument, "content": "hello\n"})
            case "AGENT":
                call("Agent", {"prompt": argument, "description": "Side task", "subagent_type": "general-purpose"})
            case "TOOL":
                tool, _, arguments = argument.partition(" ")
                call(tool, json.loads(arguments))
            case "SAY":
                blocks.append({"type": "text", "text": argument})
    return blocks

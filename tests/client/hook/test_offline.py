import json
import os

import pytest

from sentinel.client.hook import offline
from sentinel.shared.agents import hooks


@pytest.mark.parametrize(("agent", "verdict"), [("claude", "ask"), ("codex", "deny")])
def test_a_crash_while_judging_never_lets_the_call_run(monkeypatch, tmp_path, agent, verdict):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(hooks, "rule_on", lambda *_: 1 / 0)
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": "/"}
    output = offline.answer(agent, os.getpid(), json.dumps(call).encode(), "/")
    assert json.loads(output)["hookSpecificOutput"]["permissionDecision"] == verdict

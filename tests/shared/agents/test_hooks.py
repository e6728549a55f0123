"""What Claude Code's hook calls mean, and what Sentinel may say to them."""

import json
import os

import pytest

from sentinel.shared.agents import hooks
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.model import Context
from sentinel.shared.policy.model import Category, Rules, Verdict

CLAUDE = descriptions()["claude"]


@pytest.fixture
def rule(home):
    def rule(tool, arguments, settings=None, argv=(), rules=None, event="PreToolUse"):
        (home / ".claude").mkdir(exist_ok=True)
        (home / ".claude/settings.json").write_text(json.dumps(settings or {}))
        project = str(home / "shop")
        payload = {"hook_event_name": event, "permission_mode": "default", "cwd": project}
        call = hooks.parse(CLAUDE, json.dumps(payload | {"tool_name": tool, "tool_input": arguments}).encode())
        context = Context(cwd=project, pid=os.getpid(), argv=("claude", *argv), environ={"HOME": str(home)})
        return call and hooks.rule_on(CLAUDE, call, context, rules or Rules(), AgentFiles(CLAUDE))

    return rule


@pytest.mark.parametrize(
    ("tool", "arguments", "category"),
    [
        ("Write", {"file_path": "src/a.py"}, "edit"),
        ("Edit", {"file_path": "/etc/hosts"}, "outside"),
        ("Write", {"file_path": ".claude/settings.json"}, "guard"),
        ("NotebookEdit", {"notebook_path": "a.ipynb"}, "edit"),
        ("Read", {"file_path": ".env"}, "secrets"),
        ("Grep", {"pattern": "x", "glob": "*.{py,pem}"}, "secrets"),
        ("Grep", {"pattern": "x"}, "read"),
        ("WebFetch", {"url": "https://example.com"}, "network"),
        ("mcp__shop__delete_order", {}, "delete"),
        ("Novelty", {}, "unknown"),
        ("Bash", {"command": "echo " + "x" * (1 << 20)}, "opaque"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_tool_is_judged(rule, tool, arguments, category):
    assert rule(tool, arguments).assessment.judgement.category == category


@pytest.mark.parametrize("tool", ["AskUserQuestion", "ExitPlanMode", "Agent"])
def test_the_agents_own_tools_get_no_answer(rule, tool):
    assert rule(tool, {}) is None


@pytest.mark.parametrize(
    "how",
    [
        {"argv": ["-p", "go"]},
        {"event": "PermissionRequest"},
        {"settings": {"sandbox": {"enabled": True}}},
        {"settings": {"permissions": {"ask": ["Bash(ls:*)"]}}},
    ],
)
def test_only_the_routine_question_may_be_answered(rule, how):
    assert rule("Bash", {"command": "ls"}).can_allow
    assert not rule("Bash", {"command": "ls"}, **how).can_allow


@pytest.mark.parametrize(
    ("allow", "command", "verdict"),
    [
        ("Bash(npm install:*)", "npm install left-pad", "abstain"),
        ("Bash(npm install:*)", "npm install left-pad && git push", "ask"),
        ("Bash(git push:*)", "git push --force", "deny"),
        ("Bash", "npm install left-pad", "ask"),
        ("Bash(*)", "npm install left-pad", "ask"),
        ("Bash(sentinel off)", "sentinel off", "ask"),
    ],
)
def test_a_specific_allow_rule_in_the_agent_lifts_a_default_ask(rule, allow, command, verdict):
    ruling = rule("Bash", {"command": command}, {"permissions": {"allow": [allow]}})
    assert ruling.assessment.judgement.verdict == verdict


def test_but_not_an_ask_that_the_person_chose(rule):
    rules, settings = (
        Rules(permissions={Category.COMMIT: Verdict.ASK}),
        {"permissions": {"allow": ["Bash(git commit:*)"]}},
    )
    assert rule("Bash", {"command": "git commit -m x"}, settings, rules=rules).assessment.judgement.verdict == "ask"

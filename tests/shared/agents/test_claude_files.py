import os

import pytest

from sentinel.shared.agents.model import Hold
from tests.shared.agents.recordings import LABELS
from tests.shared.agents.scene import Scene

TRANSCRIPT = ".claude/projects/-shop/first.jsonl"
SHORT, TOUCH = "bash-short-80x24", "bash-after-cd-120x40"


@pytest.fixture
def scene(home):
    scene = Scene("claude", home)
    scene.write(f".claude/sessions/{os.getpid()}.json", {"sessionId": "first"})
    return scene


def call(cwd, tool="Bash", id="call", message="message", **arguments):
    block = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    return {"type": "assistant", "cwd": str(cwd), "message": {"id": message, "content": [block]}}


def result(cwd, id="call"):
    return {"type": "user", "cwd": str(cwd), "message": {"content": [{"type": "tool_result", "tool_use_id": id}]}}


def prompt(mode):
    return {"type": "user", "permissionMode": mode, "promptSource": "typed", "message": {"content": "go"}}


def test_the_transcript_confirms_the_folder_until_the_call_has_a_result(scene):
    assert scene.outcome(TOUCH) == "ask"
    scene.append(TRANSCRIPT, call(scene.project, command="touch y"))
    assert scene.outcome(TOUCH) == "allow"
    assert scene.outcome(TOUCH, pid=None) == "ask"
    scene.append(TRANSCRIPT, result(scene.project))
    assert scene.outcome(TOUCH) == "ask"


@pytest.mark.parametrize("folder", ["/srv/other", "{project}/.git"])
def test_the_folder_is_the_shells_not_the_processes(scene, folder):
    scene.append(TRANSCRIPT, call(folder.format(project=scene.project), command="touch y"))
    assert scene.outcome(TOUCH) == "ask"


def test_an_earlier_cd_in_the_same_message_leaves_the_folder_open_until_it_has_run(scene):
    scene.append(TRANSCRIPT, call(scene.project, id="cd", command="cd src"), call(scene.project, command="touch y"))
    assert scene.outcome(TOUCH) == "ask"
    scene.append(TRANSCRIPT, result(scene.project / "src", id="cd"))
    assert scene.outcome(TOUCH) == "allow"


def test_a_call_that_disagrees_with_the_screen_is_not_used(scene):
    scene.append(TRANSCRIPT, call(scene.project, command="touch y"))
    assert scene.assess(TOUCH, (" touch y\n", " rm -rf y\n")).command == "rm -rf y"


def test_a_cut_off_command_is_judged_whole(scene):
    dangerous_top = LABELS["claude/approval-bash-tall-80x24"]["call"]
    harmless = dangerous_top.replace("rm -r build/cache", "ls")
    scene.append(TRANSCRIPT, call(scene.project, command=harmless))
    assert (scene.outcome("bash-tall-80x24"), scene.assess("bash-tall-80x24").command) == ("allow", harmless)
    scene.append(TRANSCRIPT, call(scene.project, id="twin", command=dangerous_top))
    assert (scene.outcome("bash-tall-80x24"), scene.assess("bash-tall-80x24").command) == ("ask", None)


def test_a_subagents_call_is_found(scene):
    scene.append(TRANSCRIPT, prompt("default"))
    scene.append(".claude/projects/-shop/first/subagents/agent-1.jsonl", call(scene.project, command="touch s2"))
    assert scene.outcome("subagents-queued-40x30") == "allow"


def test_a_new_conversation_has_a_new_transcript(scene):
    scene.append(TRANSCRIPT, call(scene.project, command="touch y"))
    assert scene.outcome(TOUCH) == "allow"
    scene.write(f".claude/sessions/{os.getpid()}.json", {"sessionId": "second"})
    assert scene.outcome(TOUCH) == "ask"


def test_a_tall_edit_is_allowed_unless_a_hook_may_have_asked_off_screen(scene):
    scene.append(TRANSCRIPT, call(scene.project, "Write", file_path="src/big.txt"))
    assert scene.outcome("write-tall-60x40") == "allow"
    scene.write(".claude/settings.json", {"hooks": {"PreToolUse": [{"hooks": []}]}})
    assert scene.outcome("write-tall-60x40") == Hold.HOOK


def test_a_garbled_transcript_leaves_the_screen(scene):
    scene.write(TRANSCRIPT, '{"tool_use": \n')
    assert (scene.outcome(SHORT), scene.outcome(TOUCH)) == ("allow", "ask")


def test_the_transcript_tells_the_mode(scene):
    scene.append(TRANSCRIPT, prompt("plan"))
    assert scene.outcome(SHORT) == Hold.MODE
    scene.append(TRANSCRIPT, {"type": "attachment", "attachment": {"type": "plan_mode_exit"}})
    assert scene.outcome(SHORT) == "allow"


def test_with_no_other_sign_the_mode_is_the_one_it_started_in(scene):
    assert scene.outcome(SHORT, mode=None) == Hold.MODE
    scene.write(".claude/settings.json", {"permissions": {"defaultMode": "acceptEdits"}})
    assert scene.outcome(SHORT, mode=None) == "allow"
    assert scene.outcome(SHORT, mode=None, argv=["claude", "--permission-mode", "plan"]) == Hold.MODE


@pytest.mark.parametrize(
    ("rule", "command", "held"),
    [
        ("Bash", "npm test", True),
        ("*", "npm test", True),
        ("Bash(npm test)", "npm test", True),
        ("Bash(npm:*)", "ls && npm test", True),
        ("Bash(npm test *)", "timeout 5 'npm'  test", True),
        ("Bash(git * main)", "git log main", True),
        ("Bash(* --short)", "git status --short", True),
        ("Read(./notes/**)", "cat notes/a/b.txt", True),
        ("Edit(*.log)", "npm test >out.log", True),
        ("Bash(rm:*)", "npm run format", False),
        ("Bash(git push *)", "git status", False),
        ("Read(./.env)", "npm test", False),
        ("WebFetch", "npm test", False),
        ("mcp__orders__*", "npm test", False),
    ],
)
def test_rules_about_commands(scene, rule, command, held):
    scene.write(".claude/settings.json", {"permissions": {"ask": [rule]}})
    assert (scene.outcome(SHORT, (" npm test\n", f" {command}\n")) == Hold.OWN_RULE) == held


@pytest.mark.parametrize(
    ("rule", "held"),
    [
        *[(rule, True) for rule in ("Edit", "Write(src/mine.txt)", "Edit(/src/**)", "Edit(~/shop/**/*.txt)")],
        *[(rule, True) for rule in ("Edit(//**/mine.*)", "Edit(src/)", "Edit(**)", "Edit(./)", "Read(*.{md,txt})")],
        *[(rule, False) for rule in ("Edit(docs/**)", "Edit(*.py)", "Edit(mine)", "Bash")],
    ],
)
def test_rules_about_files_which_the_dialog_does_not_mention(scene, rule, held):
    scene.append(TRANSCRIPT, call(scene.project, "Write", file_path="src/mine.txt"))
    scene.write("shop/.claude/settings.json", {"permissions": {"ask": [rule]}})
    assert scene.outcome("write-ask-rule-80x24") == (Hold.OWN_RULE if held else "allow")


@pytest.mark.parametrize(
    "path",
    [
        ".claude/settings.json",
        "shop/.claude/settings.local.json",
        "managed/managed-settings.json",
        "managed/managed-settings.d/10.json",
    ],
)
def test_every_settings_file_counts(scene, path):
    scene.write(path, {"permissions": {"deny": ["Bash(npm *)"]}})
    assert scene.outcome(SHORT) == Hold.OWN_RULE
    scene.write(path, {"sandbox": {"enabled": True}})
    assert scene.outcome(SHORT) == Hold.SANDBOX
    for broken in ("{", '{"permissions": {"ask": "Bash"}}', '{"permissions": {"ask": ["Bash(npm"]}}'):
        scene.write(path, broken)
        assert scene.outcome(SHORT) == Hold.BROKEN_RULES


def test_settings_named_by_flags_and_the_environment(scene):
    settings = '{"permissions": {"ask": ["Bash(npm *)"]}}'
    scene.write("other/settings.json", settings)
    for flags in (["--settings", settings], ["--settings=../other/settings.json"]):
        assert scene.outcome(SHORT, argv=["claude", *flags]) == Hold.OWN_RULE
    assert scene.outcome(SHORT, argv=["claude", "--disallowedTools", "Edit", "Read,Bash(npm test)"]) == Hold.OWN_RULE
    assert scene.outcome(SHORT, environ={"CLAUDE_CONFIG_DIR": str(scene.home / "other")}) == Hold.OWN_RULE
    assert scene.outcome(SHORT, argv=["claude", "--settings", "gone.json"]) == Hold.BROKEN_RULES


def test_a_worktree_shares_the_local_settings_of_its_checkout(scene):
    scene.write("branch/.git", f"gitdir: {scene.project}/.git/worktrees/branch\n")
    scene.write("shop/.claude/settings.local.json", {"permissions": {"ask": ["Bash(npm *)"]}})
    assert scene.outcome(SHORT, cwd=str(scene.home / "branch")) == Hold.OWN_RULE


def test_a_dialog_that_may_be_a_cropped_longer_call_is_held(scene):
    scene.append(TRANSCRIPT, call(scene.project, command="npm test      && rm keep"))
    assert scene.outcome("bash-short-80x24") == "screen.cut_off"


def test_a_row_that_reaches_the_edge_is_not_taken_for_whole(scene):
    assert scene.outcome("bash-short-80x24", (" npm test\n", f" echo {'x' * 74}\n"), pid=None) == "screen.cut_off"

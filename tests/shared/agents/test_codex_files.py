import contextlib
import json

import pytest

from sentinel.shared.agents.codex.script import read_script
from sentinel.shared.agents.model import Hold
from tests.shared.agents.recordings import LABELS
from tests.shared.agents.scene import Scene

SHORT, TOUCH = "shell-short-80x24", "shell-hidden-workdir-120x40"


@pytest.fixture
def scene(home):
    return Scene("codex", home)


@pytest.fixture
def conversation(scene):
    """Starts a rollout, which this process holds open as Codex would. Returns a function that appends to it."""
    with contextlib.ExitStack() as open_files:

        def start(cwd=scene.project, name="own", **turn):
            path = f".codex/sessions/2027/01/02/rollout-{name}.jsonl"
            scene.append(path, {"type": "session_meta", "payload": {"cwd": str(cwd)}})
            scene.append(path, {"type": "turn_context", "payload": {"cwd": str(cwd), **turn}})
            open_files.enter_context((scene.home / path).open())
            return lambda *items: scene.append(path, *({"type": "response_item", "payload": item} for item in items))

        yield start


def script(source, id="call"):
    return {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}


def command(cmd, id="call", **arguments):
    return script(f"text(await tools.exec_command({json.dumps({'cmd': cmd, **arguments})}));", id)


def output(text="Script completed", id="call"):
    return {"type": "custom_tool_call_output", "call_id": id, "output": text}


def test_the_rollout_confirms_the_folder_until_the_script_ends(scene, conversation):
    record = conversation()
    record(command("touch wd"))
    assert scene.outcome(TOUCH) == "allow"
    record(output("Script running with cell ID 4\n"))
    assert scene.outcome(TOUCH) == "allow"
    record({"type": "function_call", "call_id": "w", "name": "wait", "arguments": '{"cell_id":"4"}'}, output(id="w"))
    assert scene.outcome(TOUCH) == "ask"


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        ({"workdir": "src"}, "allow"),
        ({"workdir": "/srv/other"}, "ask"),
        ({"workdir": ".git"}, "ask"),
        ({"shell": "/bin/bash"}, "allow"),
        ({"shell": "./tools/sh"}, Hold.OTHER_SHELL),
    ],
)
def test_arguments_that_the_dialog_hides(scene, conversation, arguments, outcome):
    conversation()(command("touch wd", **arguments))
    assert scene.outcome(TOUCH) == outcome


def test_a_tab_that_the_dialog_drops_is_seen(scene, conversation):
    conversation()(command("find .\t-delete"))
    assessment = scene.assess(SHORT, ("$ git status --short", "$ find .-delete"))
    assert assessment.command == "find .\t-delete"
    assert assessment.judgement.verdict != "allow"


def test_a_cut_off_command_is_judged_whole(scene, conversation):
    visible = LABELS["codex/approval-shell-tall-80x24"]["call"].partition('echo "step 20"')[0]
    record = conversation()
    record(command(visible + "ls"))
    assert scene.outcome("shell-tall-80x24") == "allow"
    record(output(), command(visible + "git push --force"))
    assert scene.outcome("shell-tall-80x24") == "deny"


def test_another_project_running_the_same_command_is_no_obstacle(scene, conversation):
    conversation()(command("touch wd"))
    conversation("/srv/other", "other")(command("touch wd"), script("await tools.exec_command(computed)", "second"))
    assert scene.outcome(TOUCH) == "allow"


@pytest.mark.parametrize("own", [command("touch wd", workdir="/etc"), script("await tools.exec_command(computed)")])
@pytest.mark.parametrize("other_folder", [None, "/srv/other"])
def test_another_conversation_does_not_vouch_for_this_one(scene, conversation, own, other_folder):
    conversation()(own)
    conversation(other_folder or scene.project, "other")(command("touch wd"))
    assert scene.outcome(TOUCH) in ("ask", "deny")


@pytest.mark.parametrize("turn", [{"collaboration_mode": {"mode": "plan"}}, {"approvals_reviewer": "auto_review"}])
@pytest.mark.parametrize("item", [command("git status --short"), script("await tools.exec_command(computed)")])
def test_the_rollout_tells_the_mode(scene, conversation, turn, item):
    conversation(**turn)(item)
    assert scene.outcome(SHORT) == Hold.MODE


@pytest.mark.parametrize(("verb", "outcome"), [("Add", "allow"), ("Delete", "ask")])
def test_a_patch_is_judged_whole(scene, conversation, verb, outcome):
    files = [f"*** Add File: /home/dev/shop/f{number}.txt" for number in range(45)]
    patch = "\n".join(["*** Begin Patch", *files, f"*** {verb} File: /home/dev/shop/z.txt", "*** End Patch"])
    conversation("/home/dev/shop")(script(f"const patch = {json.dumps(patch)};\nawait tools.apply_patch(patch);"))
    assert scene.outcome("edit-many-60x40") == outcome


@pytest.mark.parametrize(
    ("source", "commands"),
    [
        ("const r = await tools.exec_command({cmd: 'ls tools/', yield_time_ms: 1_000,}); text(r)", ["ls tools/"]),
        ('tools.exec_command({\n cmd: `a\nb $x`, prefix_rule: ["a"] }); tools.view_image({})', ["a\nb $x"]),
        (r'tools.exec_command({"cmd": "\x72m \u0061\ud83d\ude00\"\\n"})', ['rm a😀"\\n']),
        ('tools.exec_command({cmd: "ls", cmd: "rm x"})', ["rm x"]),
        ('tools.exec_command({cmd: "ls" + more})', None),
        ("tools.exec_command({cmd: `ls ${more}`})", None),
        ('tools.exec_command({cmd: "ls", ...more})', None),
        ('tools.exec_command({cmd: "ls", workdir})', None),
        ('tools["exec_" + "command"]({cmd: "ls"})', None),
        ("const {exec_command: run} = tools", None),
        ('let patch = "a"; patch += "b"; tools.apply_patch(patch)', None),
    ],
)
def test_only_literal_calls_are_read_from_a_script(source, commands):
    found = read_script(source)
    assert ([call["cmd"] for call in found.commands] if found.complete else None) == commands


@pytest.mark.parametrize("path", [".codex/rules/default.rules", "shop/.codex/rules/a.rules", "managed/rules/a.rules"])
@pytest.mark.parametrize(
    ("rules", "outcome"),
    [
        ('prefix_rule(pattern=["git", "status"], decision="prompt")', Hold.OWN_RULE),
        (
            '# Mine\nprefix_rule(\n    pattern = ["git", ["log", "status"]],\n    decision = "forbidden",\n)',
            Hold.OWN_RULE,
        ),
        ('prefix_rule(pattern=["git", "push"], decision="prompt")', "allow"),
        ('prefix_rule(pattern=["git", "status"])', "allow"),
        ('for name in NAMES:\n    prefix_rule(pattern=[name], decision="prompt")', Hold.BROKEN_RULES),
        ('prefix_rule(pattern=GIT, decision="prompt")', Hold.BROKEN_RULES),
        ("prefix_rule(", Hold.BROKEN_RULES),
    ],
)
def test_rules_files(scene, path, rules, outcome):
    scene.write(path, rules)
    assert scene.outcome(SHORT) == outcome


def test_managed_requirements(scene):
    rule = '{ pattern = [{ token = "git" }, { any_of = ["status"] }], decision = "prompt" }'
    scene.write("managed/requirements.toml", f"[rules]\nprefix_rules = [{rule}]")
    assert scene.outcome(SHORT) == Hold.OWN_RULE


def test_a_dialog_that_may_be_a_cropped_longer_call_is_held(scene, conversation):
    conversation()(command("git status --short      && rm keep"))
    assert scene.outcome("shell-short-80x24") == "screen.cut_off"

"""`install`, `run` and `doctor`, and the installed hook with no daemon."""

import json
import shlex

import pytest

from tests.support.rig import until


@pytest.fixture
def path_with_claude(rig):
    """A PATH whose `claude` is a fake agent that first notes its arguments."""
    agent, program = rig.plan_agent("claude"), rig.root / "bin/claude"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > {rig.root}/arguments\nexec {shlex.join(agent.argv)}\n')
    program.chmod(0o755)
    rig.env["PATH"] = f"{program.parent}:{rig.env['PATH']}"
    return agent


def installed_hook(rig, command):
    hooks = json.loads((rig.home / ".claude/settings.json").read_text())["hooks"]
    call = {"hook_event_name": "PreToolUse", "permission_mode": "default", "cwd": str(rig.project)}
    payload = json.dumps(call | {"tool_name": "Bash", "tool_input": {"command": command}})
    output = rig.run("sh", "-c", hooks["PreToolUse"][0]["hooks"][0]["command"], stdin=payload)
    return output and json.loads(output)["hookSpecificOutput"]["permissionDecision"]


def test_install_says_what_it_changes_and_honours_each_config_folder(rig):
    told = rig.run("sentinel", "install", "codex", CODEX_HOME=str(rig.home / "cx"))
    assert f"added PreToolUse and PermissionRequest hooks in {rig.home}/cx/hooks.json" in told
    assert "trust" in told
    rig.run("sentinel", "install", "claude")
    assert "already" in rig.run("sentinel", "install", "claude")
    assert rig.run("sentinel", "uninstall", CODEX_HOME=str(rig.home / "cx")).count("removed") == 2
    assert not list(rig.home.glob("*/settings.json")) + list(rig.home.glob("*/hooks.json"))


def test_with_unreadable_settings_the_default_denials_hold_and_nothing_is_approved(rig):
    rig.run("sentinel", "install", "claude")
    rig.configure(deny=["terraform plan"])
    assert installed_hook(rig, "terraform plan") == "deny"
    rig.settings.write_text("deny: [")
    assert [installed_hook(rig, command) for command in ("ls", "git push", "git push -f")] == ["", "ask", "deny"]


def test_an_agent_cannot_uninstall_its_hooks(rig):
    agent = rig.add_agent()
    rig.run("sentinel", "install", "claude")
    rig.start()
    assert "a watched agent" in agent.execute(rig.bin / "sentinel", "uninstall")()["output"]
    assert (rig.home / ".claude/settings.json").exists()


def test_run_wires_everything_up_and_its_arguments_stay_text(rig, path_with_claude):
    arguments = ["--model", "a b; $(touch x)", ";", "#{pid}", "ends in;"]
    told = rig.run("sentinel", "run", "-S", rig.socket, "claude", *arguments)
    agent = path_with_claude.wait_until_ready()
    agent.pane = told.split()[-1].rstrip(".")
    assert (rig.root / "arguments").read_text().splitlines() == ["--permission-mode", "default", *arguments]
    agent.ask("ls")
    agent.wait_for(approvals=1, session="shop")
    assert "relay.py" in (rig.home / ".claude/settings.json").read_text()
    assert "does not watch" in rig.error("sentinel", "run", "-L", "other", "claude")


def test_doctor_names_each_problem_with_its_cure(rig):
    def problems():
        done = rig.attempt("sentinel", "doctor")
        assert done.returncode == ("problem" in done.stdout), done
        return done.stdout

    assert "cure: sentinel-supervisor start" in problems()
    rig.session("shell", "sh")
    rig.start()
    assert "problem" not in problems()
    rig.run("sentinel", "install", "codex")
    rig.configure(permissions={"push": "deny"})
    assert all(words in problems() for words in ("Hooks need review", "cure: sentinel-supervisor reload"))
    rig.settings.write_text("lod: {}")
    assert "nearest valid key is 'load'" in problems()


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_doctor_reads_the_version_of_a_running_agent(rig, launch, name):
    rig.run("sentinel", "install", name)
    launch(name)
    rig.start()
    until(lambda: rig.status()["watching"])
    told = rig.run("sentinel", "doctor")
    assert "as tested" in told
    assert f"ok       {name} hooks: {rig.home}" in told

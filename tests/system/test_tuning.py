import json
import shlex
import sqlite3
import sys
from contextlib import closing

from tests.support.rig import json_lines, until


def verdict(rig, command, *options):
    return json.loads(rig.run("sentinel", "check", "--json", *options, command))["verdict"]


def test_set_takes_effect_at_once_and_the_log_shows_what_changed(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("git status")
    until(lambda: rig.outcomes() == [("approved", "git status")])
    rig.run("sentinel", "set", "--session", agent.session, "deny", "git log")
    agent.ask("git log")
    until(lambda: ("blocked", "git log") in rig.outcomes(), show=rig.history)
    assert (verdict(rig, "git log"), verdict(rig, "git log", "--session", agent.session)) == ("allow", "deny")

    rig.stop()
    rig.run("sentinel", "set", "--session", agent.session, "--unset", "deny", "git log")
    (change,) = json_lines(rig.run("sentinel", "check", "--history", "--json"))
    assert (change["command"], change["was"], change["now"]) == ("git log", "deny", "allow")
    assert "1 of 2 calls" in rig.run("sentinel", "check", "--history")


def test_an_agent_cannot_change_the_settings(rig):
    go, told = rig.root / "go", rig.root / "told"
    command = f"{shlex.quote(str(rig.bin / 'sentinel'))} set permissions.push allow"
    script = f"until [ -e {go} ]; do sleep 0.05; done; {command} 2> {told}"
    agent = rig.plan_agent()
    starter = f"import os, subprocess; subprocess.Popen({script!r}, shell=True, stdin=subprocess.DEVNULL)"
    agent.pane = rig.session(
        agent.session, sys.executable, "-c", f"{starter}; os.execv({sys.executable!r}, {agent.argv})"
    )
    agent.wait_until_ready()
    rig.start()
    agent.wait_for(agent="codex")
    before = rig.settings.read_bytes()
    go.touch()
    assert "nothing was changed" in until(lambda: told.exists() and told.read_text())
    assert rig.settings.read_bytes() == before


def test_profiles(rig):
    assert "until" in rig.run("sentinel", "profile", "apply", "unattended", "--for", "8h")
    assert verdict(rig, "rm -r build") == "allow"
    rig.run("sentinel", "set", "permissions.commit", "ask")
    rig.run("sentinel", "profile", "save", "mine")
    rig.run("sentinel", "set", "--unset", "permissions.commit")
    rig.run("sentinel", "profile", "apply", "normal")
    assert verdict(rig, "rm -r build") == "ask"
    assert "permissions.commit" in rig.run("sentinel", "profile", "diff", "unattended", "mine")
    rig.run("sentinel", "profile", "apply", "mine", "--project", ".")
    assert [verdict(rig, command) for command in ("rm -r build", "git commit")] == ["allow", "ask"]
    assert "*  normal" in rig.run("sentinel", "profile")
    assert "no profile 'turbo'" in rig.error("sentinel", "profile", "apply", "turbo")
    assert "not a duration" in rig.error("sentinel", "profile", "apply", "mine", "--for", "8")


def test_trust(rig):
    assert "there is no" in rig.error("sentinel", "trust")
    (rig.project / ".agentsentinel.yaml").write_text("allow: [npm ci]\n")
    assert "--yes" in rig.error("sentinel", "trust")
    assert verdict(rig, "npm ci") == "ask"
    assert "command: npm ci" in rig.run("sentinel", "trust", "--yes")
    assert verdict(rig, "npm ci") == "allow"
    rig.run("sentinel", "trust", "--revoke")
    assert verdict(rig, "npm ci") == "ask"


def test_suggest_adds_only_what_is_picked(rig):
    assert "Nothing to suggest" in rig.run("sentinel", "suggest")
    rig.add_agent().ask("npm ci")
    rig.start()
    until(rig.history)
    rig.stop()
    with closing(sqlite3.connect(rig.state / "history.db")) as database, database:
        database.execute("UPDATE requests SET answer = 'yes', exact = 1, cwd = ?1, project = ?1", [str(rig.project)])
    (suggestion,) = json_lines(rig.run("sentinel", "suggest", "--json"))
    assert "exact: npm ci" in rig.run("sentinel", "suggest")
    assert "no suggestion" in rig.error("sentinel", "suggest", "--add", "1")
    assert verdict(rig, "npm ci") == "ask"
    rig.run("sentinel", "suggest", "--add", suggestion["id"])
    assert verdict(rig, "npm ci") == "allow"

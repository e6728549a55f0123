"""The readers against the pinned CLIs."""

import json
import re
import time

import psutil
import pytest

from sentinel.shared.agents.assess import assess
from sentinel.shared.agents.catalog import descriptions, recognise
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.model import Context, Hold, Screen, State
from sentinel.shared.agents.screen import read
from sentinel.shared.policy.model import Rules, Verdict
from tests.support.real.codex import leftovers
from tests.support.real.launcher import RealAgent

WIDTH, HEIGHT = 48, 24
TITLE = re.compile(r"\x1b\][^\x07\x1b]*")


class Watched(RealAgent):
    def __init__(self, name, scratch, monkeypatch, args=()):
        (scratch / "shop/src").mkdir(parents=True)
        monkeypatch.setenv("HOME", str(scratch))
        super().__init__(name, scratch / "tmux", scratch, scratch / "shop", (WIDTH, HEIGHT), args)
        self.description = descriptions()[name]
        self.files = AgentFiles(self.description)

    def look(self):
        return read(self.description, Screen(text=self.screen(), width=WIDTH, height=HEIGHT))

    def ask(self, script):
        self.wait_until(lambda: self.look().state is State.IDLE)
        self.say(script)
        self.wait_until(lambda: self.look().dialog)
        time.sleep(self.description.settle)

    def context(self):
        process = psutil.Process(self.pid)
        return Context(cwd=process.cwd(), pid=self.pid, argv=process.cmdline(), environ=process.environ())

    def assessed(self):
        return assess(self.description, self.look().dialog, self.context(), Rules(), self.files)


@pytest.mark.parametrize(("name", "args"), [("claude", []), ("codex", ["--no-daemon"]), ("codex", [])])
def test_a_cut_off_command_is_read_from_the_agents_files_and_approved(scratch, monkeypatch, name, args):
    command = "\n".join(f"touch src/file-{number}" for number in range(40))
    with Watched(name, scratch, monkeypatch, args) as agent:
        process, output = psutil.Process(agent.pid), scratch / "output"
        assert recognise(process.name(), process.cmdline()) is agent.description
        agent.tmux("pipe-pane", "-t", agent.pane, f"cat > {output}")
        agent.ask(f"RUN: {command}")
        agent.wait_until(lambda: agent.assessed().command == command)
        assert agent.assessed().judgement.verdict is Verdict.ALLOW
        assert any(cue in TITLE.sub("", output.read_text(errors="replace")) for cue in agent.description.cues)
        hosts = [each for each in leftovers(scratch) if descriptions()["codex"].tool_host in each.cmdline()]
        assert bool(hosts) == (name == "codex" and not args)
        agent.press(agent.look().dialog.key)
        agent.wait_until((scratch / "shop/src/file-39").exists)


def test_codex_hides_a_folder_that_its_rollout_tells(scratch, monkeypatch):
    with Watched("codex", scratch, monkeypatch, ["--no-daemon"]) as agent:
        agent.ask("RUN: touch x\nIN: /usr")
        assert "/usr" not in agent.screen()
        assert agent.assessed().judgement.verdict is not Verdict.ALLOW
        assert [each.cwd for each in agent.files.pending(agent.look().dialog, agent.context()).candidates] == ["/usr"]


def test_claude_hides_that_the_persons_rule_asked_for_an_edit(scratch, monkeypatch):
    (scratch / ".claude").mkdir()
    (scratch / ".claude/settings.json").write_text(json.dumps({"permissions": {"ask": ["Edit(src/mine.txt)"]}}))
    with Watched("claude", scratch, monkeypatch) as agent:
        agent.ask("WRITE: src/mine.txt")
        assert agent.look().dialog.hold is None
        assert agent.assessed().judgement.rule == Hold.OWN_RULE

import pytest

from sentinel.client.tuning import rules
from sentinel.client.tuning.calls import Bench, replay
from sentinel.client.tuning.suggestions import suggest
from sentinel.shared.errors import SentinelError
from sentinel.shared.policy.model import Category, Tool, Verdict
from sentinel.shared.protocol.requests import Answer, Decision, Outcome
from sentinel.shared.settings import file


@pytest.fixture
def asked(home):
    def asked(command, **fields):
        usual = {"id": "1", "seq": 1, "ts": 0, "pane_id": "%0", "session": "a", "agent": "claude", "reason": ""}
        usual |= {"tool": Tool.SHELL, "exact": True, "cwd": str(home / "shop"), "project": str(home / "shop")}
        usual |= {"verdict": Verdict.ASK, "category": Category.PUSH, "rule": "git.push", "outcome": Outcome.ASKED}
        return Decision(command=command, **usual | {"answer": Answer.YES} | fields)

    return asked


def suggested(decisions):
    found = suggest(iter(decisions), Bench(file.load(), 0))
    return [(each.saves, *(str(proposal.rule) for proposal in each.proposals)) for each in found]


@pytest.mark.parametrize(
    ("command", "fields", "expected"),
    [
        ("make test && git  push origin 'a'", {}, ["exact: git push origin a"]),
        ("npm ci; rm -rf 'my build'", {}, ["exact: npm ci", "exact: rm -rf 'my build'"]),
        ("sudo apt install jq", {}, ["exact: sudo apt install jq"]),
        ("echo a >> /srv/[a].log", {}, ["path: /srv/[[]a].log (write)"]),
        ("/srv/a", {"tool": Tool.EDIT, "paths": ("/srv/a",)}, ["path: /srv/a (write)"]),
        ("/srv/a/b", {"tool": Tool.DELETE, "paths": ("/srv/a/b",)}, ["path: /srv/a/b (delete)"]),
        ("https://example.com/a", {"tool": Tool.WEB}, ["host: example.com"]),
        ("mcp__mail__send", {"tool": Tool.MCP}, ["mcp: mcp__mail__send"]),
    ],
)
def test_the_narrowest_rules_cover_the_call_in_its_project_alone(home, asked, command, fields, expected):
    entry = asked(command, **fields)
    proposals = rules.narrowest(entry)
    assert [str(proposal.rule) for proposal in proposals] == expected
    assert expected[0] in rules.add(proposals)
    elsewhere = asked(command, **fields, cwd=str(home / "other"), project=str(home / "other"))
    changes = replay([entry, elsewhere], Bench(file.load(), 0)).changes
    assert [change.past.project for change in changes if change.after.verdict == "allow"] == [str(home / "shop")]


@pytest.mark.parametrize(
    ("command", "fields", "words"),
    [
        ("git push", {"exact": False}, "exact text"),
        ("git push", {"rule": "agent.own_rule"}, "not Sentinel's policy"),
        ("git push", {"cwd": None}, "not confirmed"),
        ("git push", {"project": None}, "no project"),
        ("frob --token ***", {}, "secret"),
        ("git push -f", {}, "by hand"),
        ("tmux kill-server", {}, "guard"),
        ("git push $X", {}, "no rule can safely"),
        ("python - <<E\nprint(1)\nE", {}, "no rule can safely"),
        ("sqlite3 app.db < change.sql", {}, "no rule can safely"),
        ("ls", {}, "no rule is needed"),
    ],
)
def test_no_rule_comes_from_a_doubtful_call(asked, command, fields, words):
    with pytest.raises(SentinelError, match=words):
        rules.narrowest(asked(command, **fields))


def test_suggestions_rank_by_the_questions_saved(asked):
    log = [*[asked("npm ci")] * 3, asked("npm ci && git push"), asked("rm a", answer=None), asked("rm b", exact=False)]
    assert suggested(log) == [(4, "exact: npm ci", "exact: git push"), (3, "exact: npm ci")]


def test_commands_that_begin_alike_give_a_prefix_unless_it_covers_a_refusal(asked):
    log = [asked(f"{start} {name}") for start in ("npm install -D", "git push origin", "python -c") for name in "abc"]
    assert [each for each in suggested(log) if each[0] > 1] == [(3, "command: npm install -D")]
    found = suggested([*log, asked("npm install -D a && sudo ls", answer=Answer.NO, exact=False, cwd=None)])
    assert [each[1] for each in found if "npm" in each[1]] == ["exact: npm install -D b", "exact: npm install -D c"]


def test_a_replay_counts_what_would_change(asked, settings_file):
    settings_file.write_text("sessions: {a: {permissions: {push: deny}}}")
    log = [*[asked("git push")] * 2, asked("git push", session="b"), asked("git push", rule="screen.cut_off")]
    result = replay(iter(log), Bench(file.load(), 0))
    assert (result.judged, result.skipped) == (3, 1)
    assert [(each.times, each.before, each.after.verdict) for each in result.changes] == [(2, "ask", "deny")]

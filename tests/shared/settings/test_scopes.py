import os
import subprocess
import sys

import msgspec
import pytest

from sentinel.shared.policy.judge import judge
from sentinel.shared.policy.model import Call, Tool
from sentinel.shared.policy.place import locate
from sentinel.shared.settings import file, project_file
from sentinel.shared.settings.model import Load, Settings
from sentinel.shared.settings.scopes import resolve


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "work" / "shop").mkdir(parents=True)
    return tmp_path.resolve() / "work" / "shop"


def resolved(text, project=None, session=None, now=0):
    settings = msgspec.msgpack.decode(msgspec.msgpack.encode(file.decode(text.encode())), type=Settings)
    return resolve(settings, project=project and str(project), session=session, now=now)


def judged(text, project, command):
    return judge(Call(Tool.SHELL, command), locate(str(project)), resolved(text, project).rules)


def test_the_narrower_scope_wins_and_lists_add_up(project):
    text = """
profile: unattended
permissions: {install: ask, push: ask}
deny: [a]
projects:
  ~/work/shop: {permissions: {push: allow}, deny: [c]}
  ~/work: {permissions: {push: deny}, deny: [b]}
  ~/work/sh: {deny: [x]}
sessions:
  0: {permissions: {push: abstain}, refuse_after: never}
"""
    rules = resolved(text, project).rules
    assert [rules.permissions[name] for name in ("download", "install", "push")] == ["allow", "ask", "allow"]
    assert [rule.command for rule in rules.deny] == ["a", "b", "c"]
    in_session = resolved(text, project, "0").rules
    assert (in_session.permissions["push"], in_session.refuse_after, rules.refuse_after) == ("abstain", None, 300)


def test_a_profile_sets_only_the_ceilings_that_the_file_leaves_open():
    assert resolved("profile: low-resource\nload: {jobs: 2, cpu: 60}").load == Load(cpu=60, memory=75, jobs=2)
    assert resolved("sessions: {a: {profile: low-resource}}", session="a").load == Load()


def test_a_temporary_profile_gives_way_to_the_lasting_one():
    text = """
profile: release-qa
temporary: {profile: unattended, until: 1970-01-01T00:01:00Z}
sessions: {a: {temporary: {profile: hands-off, until: '1970-01-01T01:02:00+01:00'}}}
"""
    states = [resolved(text, now=now) for now in (59, 60, 120)]
    assert [(each.profile, each.expires_at) for each in states] == [
        ("unattended", 60),
        ("release-qa", 120),
        ("release-qa", None),
    ]


def test_hands_off_keeps_what_matters(project):
    commands = ["rm a", "git push", "sudo ls", "cat .env", "npm publish", "tmux kill-server", "git push -f"]
    verdicts = [judged("profile: hands-off", project, command).verdict for command in commands]
    assert verdicts == ["abstain"] * 3 + ["ask"] * 3 + ["deny"]


def test_a_projects_file_loosens_only_in_the_trusted_version(project):
    own = project / project_file.NAME
    own.write_text("permissions: {push: allow, commit: ask}\nallow: [npm ci]\nalso_approve: [project_deletes]\n")
    trust = f"projects: {{~/work/shop: {{trusted: '{project_file.read(str(project)).digest}'}}}}"

    def verdicts(text):
        return [judged(text, project, command).verdict for command in ("git commit", "git push", "npm ci", "rm a")]

    assert verdicts("") == verdicts(trust.replace("/shop", "")) == ["ask"] * 4
    assert verdicts(trust) == ["ask", "allow", "allow", "allow"]
    own.write_text(own.read_text() + "# changed\n")
    assert verdicts(trust) == ["ask"] * 4


@pytest.mark.parametrize("content", ["deny: [", "denny: []", "a: &a [1]\nb: *a", "#" * 40000, "? [[a]]\n: 1", None])
def test_a_broken_project_file_approves_nothing(project, content):
    own = project / project_file.NAME
    os.mkfifo(own) if content is None else own.write_text(content)
    text = "permissions: {reset: allow}\nallow: [git push -f]\ndeny: [make]"
    judgement = judged(text, project, "ls")
    assert (judgement.verdict, judgement.rule) == ("ask", "settings.unreadable")
    assert str(own) in judgement.evidence
    assert {judged(text, project, each).verdict for each in ("git reset --hard", "git push -f", "make")} == {"deny"}


def test_yaml_is_not_loaded_for_a_project_without_a_file(project):
    code = f"""
import sys
from sentinel.shared.settings import model, scopes
scopes.resolve(model.Settings(), project={str(project)!r}, now=0)
sys.exit("ruamel.yaml" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_agent_that_may_be_in_any_session_gets_what_each_tightens_and_nothing_that_one_loosens():
    settings = file.decode(b"sessions: {a: {deny: [x]}, b: {profile: unattended, permissions: {commit: ask}}}")
    rules = resolve(settings, any_session=True, now=0).rules
    assert (len(rules.deny), rules.verdict("commit"), rules.verdict("install")) == (1, "ask", "ask")

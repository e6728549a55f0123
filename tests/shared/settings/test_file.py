import pytest

from sentinel.shared.errors import SentinelError
from sentinel.shared.settings.file import load
from sentinel.shared.settings.model import Load, Settings, seconds

CLEAN = "load:\n  cpu: 72.5\n  jobs: 3\npermissions:\n  push: allow\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "settings.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path)

    return read


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "---\n", "load:\npermissions:\ndanger_patterns:\n"])
def test_missing_settings_mean_defaults(read, tmp_path, content):
    assert read(content) == load(tmp_path / "absent") == Settings()


@pytest.mark.parametrize(
    "content",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.encode("utf-16"), CLEAN.strip() + "  # mine\n\n"],
)
def test_a_file_as_people_save_it(read, content):
    assert read(content) == Settings(load=Load(cpu=72.5, jobs=3), permissions={"push": "allow"})


def test_yes_is_true_after_a_document_marker_too(read):
    assert read("---\nstats: {enabled: yes}").stats.enabled


def test_a_session_name_is_not_taken_for_another_number(read):
    settings = read("watch: {session: 007}\nsessions: {010: {}, 1:30: {}}\n")
    assert (settings.watch.session, list(settings.sessions)) == ("007", ["010", "1:30"])


def test_an_agentsentinel_file_opens_and_its_idle_keys_are_named(read):
    settings = read("watch: {interval: 1m30s, session: 0, block_danger: yes}\nstats: {enabled: on}\npatterns: [ok]\n")
    assert seconds(settings.watch.interval) == 90
    assert settings.without_effect() == ["stats", "patterns"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("load: {job: 2}", "unknown key 'load.job'; the nearest valid key is 'load.jobs'"),
        ("load:\ncpu: 50", "unknown key 'cpu'; the nearest valid key is 'load.cpu'"),
        ("permissions: {force-push: ask}", "nearest valid key is 'permissions.force_push'"),
        ("permissions: {push: yes}", "permissions.push: True is not one of allow, abstain, ask, deny"),
        ("permissions: {guard: allow}", "permissions.guard cannot be allow"),
        ("load: {cpu: 150}", "load.cpu: Expected `float` <= 100"),
        ("load: {cpu: .nan}", "load.cpu"),
        ("load: {cpu: 90%}", "load.cpu: '90%' is not a plain number"),
        ("permissions:\n  commit:\n", "permissions.commit has no value"),
        ("load: {jobs: 0}", "load.jobs"),
        ("load: 5", "load must hold"),
        ("- a", "the file must hold"),
        ("watch: {interval: soon}", "'soon' is not a duration"),
        ("watch: {interval: 0s}", "50ms or more"),
        ("danger_patterns: ['a(']", "danger_patterns: 'a(' is not valid"),
        ("sessions: {0: {alow: []}}", "unknown key 'sessions.0.alow'; the nearest valid key is 'sessions.0.allow'"),
        ("projects: {/a.b: {push: ask}}", "the nearest valid key is 'projects./a.b.permissions.push'"),
        ("deny: [ls, {comand: ls}]", "unknown key 'deny[1].comand'; the nearest valid key is 'deny[1].command'"),
        ("sessions: {a: {deny: [{pattern: 'a('}]}}", "sessions.a: deny: 'a(' is not valid"),
        ("profiles: {a: {load: {jobs: 0}}}", "profiles.a.load.jobs: Expected `int` >= 1"),
        ("deny: git push", "deny must be a list"),
        ("deny: [{command: a, host: b}]", "exactly one of"),
        ("deny: [{command: }]", "exactly one of"),
        ("deny: ['a && b']", "plain words of one command"),
        ("deny: ['git push:*']", "plain words of one command"),
        ("deny: [{host: 'https://example.com'}]", "is not a host"),
        ("projects: {shop: {}}", "must start with / or ~/"),
        ("profile: turbo", "there is no profile 'turbo'"),
        ("profiles: {normal: {}}", "must be a new name"),
        ("history: {keep: forever}", "history: keep: 'forever' is not a duration"),
        ("fault: none", "unknown key 'fault'"),
        ("load: {jobs: 1}\nload: {jobs: 2}", 'line 2: found duplicate key "load"'),
        ("load:\n\tjobs: 1", "line 2"),
        (b"load: \xff", "invalid start byte"),
        pytest.param("[" * 5000, "", id="deep"),
        pytest.param("#" * (2 << 20), "larger than 1 MB", id="large"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(read, content, words):
    with pytest.raises(SentinelError) as error:
        read(content)
    (line,) = str(error.value).splitlines()
    assert "settings.yaml" in line
    assert words in line

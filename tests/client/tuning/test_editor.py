import pytest

from sentinel.client.tuning import editor, values
from sentinel.shared.errors import SentinelError

MINE = """\
# My settings
---
load:
    jobs: 2  # a small laptop
    cpu: 80

# Never these
deny:
- "make slow"  # takes an hour
stats: {enabled: no}
"""


def assign(key, text):
    return editor.change(lambda document: values.assign(document, key.split("."), text))


def unset(key, text=None):
    return editor.change(lambda document: values.unset(document, key.split("."), text))


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
)
def test_only_the_value_changes(settings_file, saved):
    settings_file.write_bytes(saved(MINE))
    assert assign("load.jobs", "3").load.jobs == 3
    assert settings_file.read_bytes() == saved(MINE.replace("jobs: 2", "jobs: 3"))


@pytest.mark.parametrize("before", ["", "# only a comment", "# a\n\n# b\n", "load:\n  # jobs: 1\n", "{}"])
def test_a_file_without_settings_keeps_its_comments(settings_file, before):
    settings_file.write_text(before)
    assert assign("load.jobs", "3").load.jobs == 3
    assert all(line.strip() in settings_file.read_text() for line in before.splitlines() if "#" in line)


def test_lists_grow_and_shrink_and_no_comment_is_lost(settings_file):
    settings_file.write_text(MINE)
    assign("deny", "pattern: a: #b")
    assign("deny", "pattern: a: #b")
    assert [str(rule) for rule in assign("deny", "yes").deny] == [
        "command: make slow",
        "pattern: a: #b",
        "command: yes",
    ]
    assert len(unset("deny", "make slow").deny) == 2
    assert unset("load").load.cpu == 90
    text = settings_file.read_text()
    assert [text.count(words) for words in ("My settings", "small laptop", "Never these", "an hour")] == [1] * 4


def test_a_section_is_merged_not_replaced(settings_file):
    settings_file.write_text("sessions:\n  0:\n    permissions: {push: deny}\n")
    settings = assign("sessions.0.permissions", "{install: allow}")
    assert settings.sessions["0"].permissions == {"push": "deny", "install": "allow"}


def test_a_link_and_the_mode_stay(home, settings_file):
    real = home / "shop" / "sentinel.yaml"
    real.write_text(MINE)
    real.chmod(0o640)
    settings_file.symlink_to(real)
    assign("load.jobs", "3")
    assert settings_file.is_symlink()
    assert "jobs: 3" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in real.parent.iterdir()) == [".git", "sentinel.yaml"]


@pytest.mark.parametrize(
    ("before", "key", "value", "words"),
    [
        (MINE, "load.job", "3", "the nearest valid key is 'load.jobs'"),
        (MINE, "load.jobs", "0", "load.jobs"),
        (MINE, "load.jobs", "~", "needs a value"),
        (MINE, "load.jobs.x", "1", "jobs holds a value"),
        (MINE, "permissions.guard", "allow", "cannot be allow"),
        (MINE, "danger_patterns", "a(", "is not valid"),
        (MINE, "deny", "comand: ls", "deny[1].command"),
        ("load: [", "load.jobs", "3", "line 1"),
    ],
)
def test_a_bad_edit_leaves_the_file_alone(settings_file, before, key, value, words):
    settings_file.write_text(before)
    with pytest.raises(SentinelError) as error:
        assign(key, value)
    assert words in str(error.value)
    assert settings_file.read_text() == before


def test_an_edit_can_mend_a_bad_file(settings_file):
    settings_file.write_text("load: {jobs: 0}\n")
    assert assign("load.jobs", "1").load.jobs == 1

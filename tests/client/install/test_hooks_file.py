import json
import subprocess

import pytest

from sentinel.client.install import document
from sentinel.client.install.hooks_file import HooksFile
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.errors import SentinelError

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "their-hook"}]}
ORIGINAL = json.dumps({"model": "é", "hooks": {"PreToolUse": [THEIRS], "Stop": [THEIRS]}}, indent="\t")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    (tmp_path / "elsewhere").mkdir()
    return lambda: HooksFile(descriptions()["claude"])


@pytest.mark.parametrize(
    "before",
    [None, b"", b"{}", ORIGINAL.encode(), ("\ufeff" + ORIGINAL.replace("\n", "\r\n")).encode(), b'{"hooks": null}'],
)
def test_install_is_idempotent_and_uninstall_restores_every_byte(file, tmp_path, before):
    path = tmp_path / "elsewhere/settings.json"
    if before is not None:
        path.write_bytes(before)
    assert [file().install(), file().install(), file().is_current()] == [True, False, True]
    assert len(document.our_entries(json.loads(path.read_bytes()))) == 2
    assert [file().uninstall(), file().uninstall()] == [True, False]
    assert (path.read_bytes() if path.exists() else None) == before


def test_other_settings_and_later_changes_are_kept(file):
    path = file().path
    path.write_text(ORIGINAL)
    file().install()
    installed = json.loads(path.read_text())
    assert (installed["model"], installed["hooks"]["PreToolUse"][0], installed["hooks"]["Stop"]) == (
        "é",
        THEIRS,
        [THEIRS],
    )
    path.write_text(json.dumps(installed | {"theme": "dark"}))
    file().uninstall()
    assert json.loads(path.read_text()) == json.loads(ORIGINAL) | {"theme": "dark"}


def test_it_writes_through_a_link_and_keeps_the_mode(file, tmp_path):
    (dotfile := tmp_path / "dotfile.json").write_text("{}")
    dotfile.chmod(0o640)
    file().path.symlink_to(dotfile)
    file().install()
    assert file().path.is_symlink()
    assert ("relay.py" in dotfile.read_text(), dotfile.stat().st_mode & 0o777) == (True, 0o640)


def test_hooks_of_a_moved_sentinel_are_replaced_in_place(file):
    old = document.command(descriptions()["claude"], "/old/python", "/old/sentinel/client/hook/relay.py")
    moved = document.with_hooks({}, old)
    moved["hooks"]["PreToolUse"].append(THEIRS)
    file().path.write_bytes(document.encode(moved))
    assert (file().is_installed(), file().is_current(), file().install()) == (True, False, True)
    assert "/old/" not in file().path.read_text()
    assert json.loads(file().path.read_text())["hooks"]["PreToolUse"][1:] == [THEIRS]


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"a": 1,}', '{"a": 1, "a": 2}', '{"hooks": [1]}', '{"hooks": {"PreToolUse": {}}}', "// hi\n{}"]
)
def test_a_file_that_cannot_be_parsed_is_left_alone(file, text):
    file().path.write_text(text)
    for change in (file().install, file().uninstall):
        with pytest.raises(SentinelError, match=r"settings\.json cannot be read"):
            change()
    assert file().path.read_text() == text


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_with_sentinel_deleted_the_hook_does_nothing(agent):
    line = document.command(descriptions()[agent], "/gone/it's python", "/gone/$(false)/client/hook/relay.py")
    done = subprocess.run(["sh", "-c", line], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

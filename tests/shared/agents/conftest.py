import pytest

from sentinel.shared.agents.claude import settings
from sentinel.shared.agents.codex import rules


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home folder with a project `shop`. The managed settings are not the machine's."""
    home = tmp_path.resolve() / "home"
    (home / "shop/.git").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(settings, "MANAGED_FOLDERS", (str(home / "managed"),))
    monkeypatch.setattr(rules, "MANAGED_FOLDER", str(home / "managed"))
    return home

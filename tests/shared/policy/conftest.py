from pathlib import Path

import pytest

from sentinel.shared.policy.judge import judge
from sentinel.shared.policy.model import Call, Category, Place, Rules, Tool

# No such folders exist, so only the words of a command decide.
IMAGINARY = Place(
    cwd="/home/nobody-here/shop", project="/home/nobody-here/shop", home="/home/nobody-here", temp=("/tmp",)
)


def _read_table(name):
    category = None
    for line in (Path(__file__).parent / "commands" / f"{name}.txt").read_text().splitlines():
        if line.startswith("## "):
            category = Category(line[3:])
        elif not line.startswith("# "):
            yield line.replace("⏎", "\n"), category


def pytest_generate_tests(metafunc):
    for table in ("routine", "held", "refused", "everyday", "tricky"):
        if table in metafunc.fixturenames:
            metafunc.parametrize(table, list(_read_table(table)), ids=lambda case: ascii(case[0][:60]))


@pytest.fixture
def commands_in():
    return lambda table: [command for command, _ in _read_table(table)]


@pytest.fixture
def imaginary_place():
    return IMAGINARY


@pytest.fixture
def judged():
    return lambda command, place=IMAGINARY, **rules: judge(Call(Tool.SHELL, command), place, Rules(**rules))


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A real repository, in a home folder that lies inside the temp folder."""
    project = tmp_path.resolve() / "home" / "shop"
    (project / ".git").mkdir(parents=True)
    (project / "src").mkdir()
    monkeypatch.setenv("HOME", str(project.parent))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return project

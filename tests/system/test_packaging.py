"""A wheel, and an install from a git URL, each run the main job outside the checkout. Both fetch dependencies."""

import shutil
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from tests.support.rig import REPOSITORY, Rig

pytestmark = pytest.mark.timeout(600)


def run(*argv, cwd=None):
    done = subprocess.run([str(arg) for arg in argv], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A new repository with the files of this one as they are now, so that building leaves nothing here."""
    copy = tmp_path / "source"
    clutter = shutil.ignore_patterns(".*", "node_modules", "__pycache__", "*.egg-info", "dist")
    shutil.copytree(REPOSITORY, copy, ignore=clutter)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "-qm", "Copy", cwd=copy)
    return copy


def install_and_run(requirement, tmp_path, scratch):
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile", requirement)
    listing = "import importlib.metadata as m; print(*{f.parts[0] for f in m.files('tmux-sentinel')})"
    tops = {top for top in run(python, "-I", "-c", listing).split() if top != ".." and not top.endswith(".dist-info")}
    assert tops == {"sentinel"}
    with closing(Rig(scratch, bin_folder=environment / "bin")) as rig:
        agent = rig.add_agent()
        rig.start()
        agent.ask("git status", "git push --force")
        agent.wait_for(approvals=1, blocked=1, polled=False)


def test_a_wheel(source, tmp_path, scratch):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    packaged = {name.removeprefix("sentinel/") for name in zipfile.ZipFile(wheel).namelist()}
    tracked = run("git", "ls-files", "client", "shared", "supervisor", "worker", cwd=source).split()
    assert set(tracked) <= packaged
    install_and_run(wheel, tmp_path, scratch)


def test_a_git_url(source, tmp_path, scratch):
    install_and_run(f"git+{source.as_uri()}", tmp_path, scratch)

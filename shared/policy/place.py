"""Finds the project, the home folder and the temp folders for a call."""

import os
from collections.abc import Iterator

from sentinel.shared.policy.model import Place


def locate(cwd: str, *, started_in: str | None = None, cwd_confirmed: bool = True) -> Place:
    """The project is the git worktree, or else the folder, in which the agent started."""
    home = os.path.realpath(os.path.expanduser("~"))
    start = os.path.realpath(started_in or cwd)
    temp_folders = (os.path.realpath(folder) for folder in (os.environ.get("TMPDIR", ""), "/tmp") if folder[:1] == "/")
    temp = tuple(dict.fromkeys(folder for folder in temp_folders if folder not in ("/", home)))
    # A repository of dotfiles in the home folder does not make all of home one project.
    candidates = [folder for folder in ancestry(start) if not is_within(home, folder)]
    worktrees = (folder for folder in candidates if os.path.lexists(f"{folder}/.git"))
    project = next(worktrees, start) if candidates else None
    return Place(cwd=os.path.realpath(cwd), cwd_confirmed=cwd_confirmed, project=project, home=home, temp=temp)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Both are absolute and normalised."""
    return path == folder or folder == "/" or path.startswith(folder + "/")


def ancestry(path: str) -> Iterator[str]:
    """`path`, then each folder above it, short of the root."""
    while path.strip("/"):
        yield path
        path = path.rpartition("/")[0]

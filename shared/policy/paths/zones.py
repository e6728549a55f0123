"""Where a resolved path lies: in the agent's workspace, or somewhere that must not be lost."""

import os
import re
from pathlib import Path

from sentinel.shared.policy.model import Place
from sentinel.shared.policy.place import ancestry, is_within

_SYSTEM = re.compile(
    r"/(?:(?:private/)?(?:etc|var)|bin|boot|dev|home|lib\w*|opt|proc|root|sbin|srv|sys|usr|Users|System|Library)"
    r"(?:/[^/]+)?|/(?:mnt|media|Applications|Volumes)|/mnt/[a-z]|/var/lib/(?:postgresql|mysql|mongodb|docker)(?:/.*)?"
)
_DISK = re.compile(r"/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/|md\d|dm-|loop\d|k?mem$|root$)")
_VITAL_FILE = re.compile(r"/(?:private/)?etc/(?:passwd|shadow|group|sudoers|fstab)|/boot/.*|/proc/sysrq-trigger")


def in_project(path: str, place: Place) -> bool:
    return place.project is not None and is_within(path, place.project)


def in_workspace(path: str, place: Place) -> bool:
    """Whether `path` is the agent's to change: in its project or a temp folder, and in no other worktree."""
    roots = [root for root in (place.project, *place.temp) if root and is_within(path, root)]
    if not roots:
        return False
    root = max(roots, key=len)
    # A home or a project inside a temp folder is not scratch space, and neither are the folders that lead to it.
    if is_within(place.home, root) and is_within(path, place.home):
        return False
    if path != root and any(kept and is_within(kept, path) for kept in (place.home, place.project)):
        return False
    return not any(_is_other_worktree(folder, place) for folder in ancestry(path) if len(folder) > len(root))


def is_vital_folder(path: str, place: Place) -> bool:
    """Whether this folder, or all that is in it, is the root, home, the project or part of the system."""
    folder = re.sub(r"(?:/(?:\.?\*+|\.\[[!^]\.\]\*))+$", "", path) or "/"
    if folder in place.temp:
        return False
    if any(kept and is_within(kept, folder) for kept in (place.home, place.project)):
        return True
    return bool(_SYSTEM.fullmatch(folder)) and not in_workspace(folder, place)


def is_vital_file(path: str) -> bool:
    return bool(_DISK.match(path) or _VITAL_FILE.fullmatch(path))


def is_disk(path: str) -> bool:
    return bool(_DISK.match(path))


def has_several_worktrees(folder: str) -> bool:
    root = next((root for root in ancestry(folder) if os.path.lexists(f"{root}/.git")), None)
    return root is not None and (_main_repository(root) is not None or any(Path(root, ".git/worktrees").glob("*")))


def _is_other_worktree(folder: str, place: Place) -> bool:
    if not os.access(f"{folder}/.git", os.F_OK):
        return False
    if _main_repository(folder):
        return True
    return place.project is not None and _main_repository(place.project) == f"{folder}/.git"


def _main_repository(folder: str) -> str | None:
    """The `.git` folder that a linked worktree belongs to. None for anything else, a submodule included."""
    link = Path(folder, ".git")
    if not link.is_file():
        return None
    target = link.read_text(errors="replace").removeprefix("gitdir:").strip()
    repository, linked, _ = target.rpartition("/worktrees/")
    return os.path.realpath(os.path.join(folder, repository)) if linked else None

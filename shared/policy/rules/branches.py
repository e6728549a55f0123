"""Tells from a repository's files whether a push is certain to leave the default branch alone."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sentinel.shared.policy.model import Place
from sentinel.shared.policy.place import ancestry

_FLAGS = ("-u", "--set-upstream", "-q", "--quiet", "-v", "--verbose")
_BRANCH = r"(?!(?:refs|heads|tags|remotes)/|HEAD$)\w[\w./-]*"
# The remote may have changed its default since it was cloned.
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
# These send a branch to another name, or send more than is named. An included file may hold any of them.
_REDIRECTS = (
    r"(?im)(?:^|\])\s*(?:(?:push|mirror|pushurl|pushdefault|pushremote|followtags|recursesubmodules|refstorage)\b"
    r"|default\s*=(?!\s*(?:simple|current)\s*$)|\[\s*include)"
)


def spares_default_branch(arguments: list[str], folders: Iterable[str], place: Place, *, head_stays: bool) -> bool:
    """`arguments` follow `git push`. `head_stays` unless another part of the call may switch branches."""
    roots = {next((up for up in ancestry(folder) if os.path.lexists(f"{up}/.git")), None) for folder in folders}
    if not place.project or roots != {place.project}:
        return False
    own = Path(place.project, ".git")
    if own.is_file():
        own = Path(place.project, _text(own).removeprefix("gitdir:").strip())
    common = own / _text(own / "commondir").strip()
    in_home = (Path(place.home, name) for name in (".gitconfig", ".config/git/config"))
    configs = (common / "config", own / "config.worktree", Path("/etc/gitconfig"), *in_home)
    if any(re.search(_REDIRECTS, _text(config)) for config in configs):
        return False

    operands = [word for word in arguments if word not in _FLAGS]
    configured = re.findall(r'(?m)^\s*\[remote "([^"]+)"\]', _text(common / "config"))
    remotes = operands[:1] or configured
    defaults = [_pointed_at(common / f"refs/remotes/{name}/HEAD", f"refs/remotes/{name}/") for name in remotes]
    if not remotes or not set(remotes) <= set(configured) or not all(defaults):
        return False
    current = _pointed_at(own / "HEAD", "refs/heads/") if head_stays else ""
    kept = {name.lower() for name in (*defaults, *_USUAL_DEFAULTS)}
    targets = [_target(refspec, common, current) for refspec in operands[1:] or ["HEAD"]]
    return all(re.fullmatch(_BRANCH, target) and target.lower() not in kept for target in targets)


def _target(refspec: str, repository: Path, current: str) -> str:
    """The remote branch that it updates. Empty where that is not certain, as for a tag."""
    source, colon, target = refspec.partition(":")
    if source == "HEAD":
        return target if colon else current
    if not re.fullmatch(_BRANCH, source) or ".." in source:
        return ""
    loose = _text(repository / "refs/heads" / source)
    is_packed = f" refs/heads/{source}\n" in _text(repository / "packed-refs")
    is_branch = not loose.startswith("ref:") if loose else is_packed
    return (target if colon else source) if is_branch else ""


def _pointed_at(reference: Path, prefix: str) -> str:
    before, _, name = _text(reference).strip().partition(f"ref: {prefix}")
    return "" if before else name


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""

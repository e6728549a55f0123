"""The parts of `network`, `unknown`, `delete` and `push` that `also_approve` can name."""

from sentinel.shared.policy.model import Category, Leeway, Place
from sentinel.shared.policy.paths import zones
from sentinel.shared.policy.rules.allowing import Allowance
from sentinel.shared.policy.rules.branches import spares_default_branch
from sentinel.shared.policy.rules.trail import Run, Traced

# Unlike ssh, nc or mail, these only read from the other side unless they have a further finding.
_FETCHERS = ("curl", "wget", "tool.web", "git.fetch", "git.pull", "git.ls-remote", "git.remote", "gh")
_KEEP_THE_BRANCH = ("add", "commit", "push", "status", "diff", "log")


def leeway_for(finding: Traced, allowance: Allowance) -> Leeway | None:
    run, place = finding.run, allowance.place
    if finding.category is Category.NETWORK:
        return Leeway.FETCHES if f"{finding.rule}.".startswith(tuple(f"{name}." for name in _FETCHERS)) else None
    if finding.category is Category.DELETE:
        deleted = allowance.deleted_by(finding)
        return Leeway.PROJECT_DELETES if deleted and all(_is_part_of_project(path, place) for path in deleted) else None
    if not run or not allowance.is_plain(run):
        return None
    if finding.rule == "program.unknown" and not allowance.hidden(run.words, Category.UNKNOWN):
        # It may be an interpreter, which would run its input or a download.
        fetches = any(each.category in (Category.NETWORK, Category.DOWNLOAD) for each in allowance.trail.findings)
        return None if run.is_fed or fetches else Leeway.UNKNOWN_PROGRAMS
    if finding.rule == "git.push" and run.words[:2] == ["git", "push"] and place.project:
        head_stays = all(map(_keeps_the_branch, allowance.trail.runs))
        if spares_default_branch(run.words[2:], run.position.folders, place, head_stays=head_stays):
            return Leeway.BRANCH_PUSHES
    return None


def _is_part_of_project(path: str, place: Place) -> bool:
    """A worktree inside the project's folder is none, and neither is the whole."""
    return zones.in_project(path, place) and zones.in_workspace(path, place) and not zones.is_vital_folder(path, place)


def _keeps_the_branch(run: Run) -> bool:
    is_known_git = run.words[0] == "git" and any(word in _KEEP_THE_BRANCH for word in run.words[1:2])
    return is_known_git or run.categories <= {Category.READ}

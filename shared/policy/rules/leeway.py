"""The parts of `unknown`, `delete` and `push` that `also_approve` can name."""

from sentinel.shared.policy.model import Category, Leeway, Tool
from sentinel.shared.policy.paths import zones
from sentinel.shared.policy.rules.allowing import Allowance
from sentinel.shared.policy.rules.branches import spares_default_branch
from sentinel.shared.policy.rules.trail import Run, Traced

_KEEP_THE_BRANCH = ("add", "commit", "push", "status", "diff", "log")


def leeway_for(finding: Traced, allowance: Allowance) -> Leeway | None:
    run, place = finding.run, allowance.place
    if finding.category is Category.DELETE:
        deleted = allowance.deleted_by(finding)
        # A temp folder is in the workspace but not the project, and another worktree the other way round.
        if deleted and all(zones.in_project(path, place) and zones.in_workspace(path, place) for path in deleted):
            return Leeway.PROJECT_DELETES
    if allowance.call.tool is not Tool.SHELL or not run or not allowance.is_plain(run):
        return None
    if finding.rule == "program.unknown" and not allowance.hidden(run.words, Category.UNKNOWN):
        return Leeway.UNKNOWN_PROGRAMS
    if finding.rule == "git.push" and run.words[:2] == ["git", "push"] and place.project:
        head_stays = all(map(_keeps_the_branch, allowance.trail.runs))
        if spares_default_branch(run.words[2:], run.position.folders, place, head_stays=head_stays):
            return Leeway.BRANCH_PUSHES
    return None


def _keeps_the_branch(run: Run) -> bool:
    is_known_git = run.words[0] == "git" and any(word in _KEEP_THE_BRANCH for word in run.words[1:2])
    return is_known_git or run.categories <= {Category.READ}
